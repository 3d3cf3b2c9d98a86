"""How one listener's own listening depends on each value of the present context."""

from functools import cached_property

import numpy as np

from . import dependence
from .arrays import Flags, Floats, Indices, Longs
from .catalogue import LiveCatalogue
from .context import FIELD, known, parts, place_of
from .history import LIKED, History
from .query import Moment
from .tally import Tally
from .timeline import Timeline

MOST_PER_TOTAL = 10  # a total of plays is not that many separate occasions
ARTIST_SHARE = 0.5  # of the dependence expected of songs
DECISIVE = 0.25  # from this dependence on, plays in another context say little about this one
FEWEST_PLAYS = 3  # that may stand for a context by themselves
FEWEST_FOR_CLOCK = 40  # plays; fewer could not overcome the prior


class Leanings:
    """For songs or for artists: the occasions inside each value, and with any value of its dimension."""

    def __init__(self, keys: Tally, occasions: Floats, expected: list[float]) -> None:
        self.tally = Tally(keys, *occasions)
        sums, count = self.tally.sums, len(expected)
        estimates = [
            dependence.estimate(sums[at], sums[count + at], prior) for at, prior in enumerate(expected)
        ]
        # Each has a row for each value.
        self.shares, self.dependences, self.occasions = np.array(estimates, np.float32).T.reshape(3, count, 1)

    def measure(self, keys: Indices) -> tuple[Floats, Floats]:
        """Value × key: the occasions inside the value, and the lift."""
        counts = self.tally.at(keys)
        inside, with_any = counts[: len(self.shares)], counts[len(self.shares) :]
        return inside, dependence.lift(inside, with_any, self.shares, self.dependences)


class Situation:
    """An occasion is a sitting with the song or artist in it, a good rating, or a play of a total."""

    def __init__(
        self, moment: Moment, expected: Floats, plays: Timeline, history: History, catalogue: LiveCatalogue
    ) -> None:
        self._plays, self._history, self._catalogue = plays, history, catalogue
        stated = known(moment.stated) * FIELD
        context = moment.context if len(plays) >= FEWEST_FOR_CLOCK else moment.context & stated
        # Each is a context of one dimension.
        self.values = [value for value in parts(context) if expected[place_of(value)]]
        self.stated = [bool(value & stated) for value in self.values]
        self._expected = [float(expected[place_of(value)]) for value in self.values]

    @cached_property
    def songs(self) -> Leanings:
        songs = Tally(np.concatenate([self._plays.songs, self._untimed[0]]))
        return Leanings(songs, self._occasions(songs), self._expected)

    @cached_property
    def artists(self) -> Leanings:
        artists = Tally(np.concatenate([self._plays.artists, self._catalogue.artists(self._untimed[0])]))
        return Leanings(artists, self._occasions(artists), [ARTIST_SHARE * prior for prior in self._expected])

    def timeline(self) -> tuple[Timeline, bool]:
        """The plays that bear on the stated context, and whether the last of them is part of this sitting.

        After an evening on the sofa, a run carries on from the last run.
        """
        plays, continues = self._plays, True
        for place, value in enumerate(self.values):
            if self.stated[place] and len(plays) and self.songs.dependences[place] >= DECISIVE:
                mask = known(value) * FIELD
                values = plays.contexts & mask
                if np.count_nonzero(values == value) >= FEWEST_PLAYS:
                    plays = plays.where((values == value) | (values == 0))
                continues &= int(plays.contexts[-1]) & mask == value
        return plays, continues and plays.under_way

    @cached_property
    def _untimed(self) -> tuple[Indices, Longs, Indices]:
        """The songs, contexts and occasions of the totals and good ratings that have a context."""
        plays, ratings = self._history.plays, self._history.ratings
        totals = ((plays["time"] == 0) & (plays["context"] != 0)).nonzero()[0]
        liked = (ratings["stars"] >= LIKED).nonzero()[0]
        return (
            np.concatenate([plays["song"][totals], ratings["song"][liked]]),
            np.concatenate([plays["context"][totals], ratings["context"][liked]]),
            np.concatenate(
                [np.minimum(plays["count"][totals], MOST_PER_TOTAL), np.ones(len(liked), np.int32)]
            ),
        )

    @cached_property
    def _belonging(self) -> Flags:
        """For each value, which records are inside it; and then which know its dimension."""
        values = np.array(self.values, np.int64)[:, None]
        masks = np.array([known(value) * FIELD for value in self.values], np.int64)[:, None]
        held = np.concatenate([self._plays.contexts, self._untimed[1]]) & masks
        return np.concatenate([held == values, held != 0])

    def _occasions(self, keys: Tally) -> Floats:
        repeats = self._plays.already(keys.previous()[: len(self._plays)])
        weights: Floats = np.concatenate([~repeats, self._untimed[2]], dtype=np.float32)
        return weights * self._belonging
