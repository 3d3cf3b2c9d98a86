"""The sample that a profile is learned from: songs in contexts, each relevant to the listener or not."""

from typing import NamedTuple, Self

import numpy as np

from ..arrays import Flags, Ints, Longs, Reals, latest, locate
from ..features import SongFeatures
from ..history import History
from ..liking import MIN_LIKED_PLAYS

UNDECIDED = 3  # stars
MOST_ROWS = 3_000
FEWEST_SONGS = 5
CONTRAST_ROWS = 400


class Judgements(NamedTuple):
    songs: Ints
    contexts: Longs
    relevant: Flags
    weights: Reals

    @classmethod
    def of(cls, history: History, features: SongFeatures) -> Self:
        """A listener's latest judgements of songs that have features.

        A rating is one judgement. An unrated song that was played repeatedly, or only ever skipped, is
        one too, shared among the contexts in which that happened.
        """
        ratings, plays = history.ratings, history.plays
        # The plays are in order of song, so what holds for a song is worked out once and repeated.
        firsts = np.flatnonzero(np.diff(plays["song"], prepend=-1))
        songs, records = plays["song"][firsts], np.diff(firsts, append=len(plays))
        totals = np.add.reduceat(plays["count"], firsts, dtype=np.int64)
        judged = features.describes(songs) & (locate(ratings["song"], songs) < 0)
        judged &= (totals >= MIN_LIKED_PLAYS) | (totals == 0)
        counted = judged.repeat(records) & ((plays["count"] > 0) | (totals == 0).repeat(records))
        places = latest(plays["time"], np.flatnonzero(counted), MOST_ROWS)
        plays, song_of = plays.take(places), firsts.searchsorted(places, "right") - 1
        totals = totals[song_of]
        shares = np.where(totals, plays["count"] / np.maximum(totals, 1), 1 / records[song_of])
        ratings = ratings.compress(features.describes(ratings["song"]) & (ratings["stars"] != UNDECIDED))

        def both(field: str) -> Longs:
            return np.concatenate([ratings[field], plays[field]])

        weights = np.concatenate([np.ones(len(ratings)), shares])
        relevant = np.concatenate([ratings["stars"] > UNDECIDED, totals > 0])
        rows = np.argsort(both("time"), kind="stable")[-MOST_ROWS:]
        return cls(both("song")[rows].astype(np.int32), both("context")[rows], relevant[rows], weights[rows])

    @property
    def song_count(self) -> int:
        return len(np.unique(self.songs))

    @property
    def suffice(self) -> bool:
        return bool(self.relevant.any()) and self.song_count >= FEWEST_SONGS

    def with_contrast(self, features: SongFeatures, weight: float) -> Self:
        """These, and a sample of the catalogue as not relevant, in the contexts of the relevant rows.

        The sample stands in for missing negatives. It is added even where there are plenty, so that kinds
        of songs never judged rank below kinds that are liked. `weight` is against that of the relevant rows.
        """
        random = np.random.default_rng(0)
        pool = features.described
        songs = pool[random.choice(len(pool), min(CONTRAST_ROWS, len(pool)), replace=False)]
        liked = np.flatnonzero(self.relevant)
        liking = self.weights[liked].sum()
        # A small catalogue is gone through several times, to meet every context.
        songs = np.resize(songs, CONTRAST_ROWS)
        steps = (random.permutation(CONTRAST_ROWS) + 0.5) * liking / CONTRAST_ROWS
        contexts = self.contexts[liked[np.searchsorted(np.cumsum(self.weights[liked]), steps)]]
        return type(self)(
            np.concatenate([self.songs, songs]),
            np.concatenate([self.contexts, contexts]),
            np.concatenate([self.relevant, np.zeros(CONTRAST_ROWS, bool)]),
            np.concatenate([self.weights, np.full(CONTRAST_ROWS, weight * liking / CONTRAST_ROWS)]),
        )
