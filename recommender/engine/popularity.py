"""What many listeners like, overall and under each value of each dimension."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from . import dependence
from .arrays import Flags, Floats, Indices, Ints, Longs, Reals, Rows, best, owners, scatter
from .context import dimensions_in, place_of
from .history import History
from .neighbours.reduction import reduce

CHART_LENGTH = 1_000
SHORTLIST = 20_000
ENTHUSIASM = 0.1  # heads count first; points only part songs with as many, and never make two into three
POOLED = 0.3  # of the dependence expected within one listener, the share expected among them all
FAINTEST_LIFT = 0.02


class Popularity(NamedTuple):
    overall: Floats  # by song
    user_counts: Ints  # by song: the users with any record of it, dislikes and skips included
    ranking: Ints  # every song, by `appeal`, greatest first
    segments: Longs  # every context value in the log, ascending
    charts: Rows  # segment × song: the most popular there, best first
    lifts: Rows  # segment × song, ascending: as `dependence.lift` gives it, counting listeners

    @classmethod
    def build(cls, history: History, song_count: int, expected: Floats) -> Self:
        everyone = np.arange(history.listener_count)

        def tally(segment: int) -> tuple[Floats, Floats]:
            _, songs, points = reduce(history, everyone, segment=segment).points()
            scores = np.bincount(songs, np.sign(points) + ENTHUSIASM * points, song_count)
            return scores.astype(np.float32), np.bincount(songs, points > 0, song_count).astype(np.float32)

        contexts, _ = history.contexts()
        segments, charts, lifts = [], [], []
        for mask in dimensions_in(contexts):
            tallies = {value: tally(value) for value in np.unique(contexts & mask).tolist() if value}
            known = np.sum([fans for _, fans in tallies.values()], axis=0)
            prior = POOLED * float(expected[place_of(mask)])
            for value, (scores, fans) in tallies.items():
                liked = np.flatnonzero(scores > 0)
                top = liked[best(scores[liked], CHART_LENGTH)]
                found = dependence.lift(fans, known, *dependence.estimate(fans, known, prior)[:2])
                telling = np.flatnonzero((np.abs(found) >= FAINTEST_LIFT) & (prior > 0))
                segments.append(value)
                charts.append(Rows.single(top, scores[top]))
                lifts.append(Rows.single(telling, found[telling]))
        overall = tally(0)[0]
        ranking = np.argsort(-appeal(overall, np.arange(song_count)), kind="stable").astype(np.int32)
        user_counts, values = _count_users(history, song_count), np.array(segments, np.int64)
        return cls(overall, user_counts, ranking, values, Rows.stack(charts), Rows.stack(lifts))

    def shortlists(self, wanted: Flags, also: Indices) -> Iterator[Longs]:
        """The wanted songs, ascending. Of very many, the most appealing and `also` come first, by themselves.

        Those are nearly always enough to fill a list, so a huge catalogue is seldom scored in full.
        """
        if np.count_nonzero(wanted) > SHORTLIST:
            leading = self.ranking[: 4 * SHORTLIST]
            if np.count_nonzero(wanted.take(leading)) < SHORTLIST:
                leading = self.ranking
            shortlisted = np.zeros_like(wanted)
            shortlisted[leading[wanted.take(leading)][:SHORTLIST]] = shortlisted[also] = True
            yield np.flatnonzero(wanted & shortlisted)
            wanted = wanted & ~shortlisted
        yield np.flatnonzero(wanted)


def _count_users(history: History, song_count: int) -> Ints:
    parts = (history.rating_starts, history.ratings), (history.play_starts, history.plays)
    pairs = np.concatenate([owners(starts).astype(np.int64) << 32 | rows["song"] for starts, rows in parts])
    return np.bincount(np.unique(pairs) & 0xFFFFFFFF, minlength=song_count).astype(np.int32)


def appeal(overall: Floats, songs: Indices) -> Reals:
    """Parts songs that are otherwise equal: the more popular come first, and the rest in a fixed shuffle."""
    appeal: Reals = np.log1p(np.maximum(overall[songs], 0)) + scatter(songs, 1) / 10
    return appeal
