"""The listener's own recency and frequency."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals, look_up
from ..listener import Listener
from ..log import DAY
from ..query import Cause, Why
from ..tally import Tally
from .contract import Pool, Signal, Term

RECENCY, WEEK, OPENINGS, CURRENT, LAST, OPENED = range(6)
OFTEN = 3
LATELY = 14 * DAY


class Habits(Signal):
    terms = (
        Term("recency", 0.3, 1.0),
        Term("this week", 0.5, 0.2),
        Term("opens sittings", 0.05, 0.2),
        Term("this sitting", 1, 0.0),
        Term("last played", 1, 0.0),
        Term("plays", 1, 0.7),
        Term("familiar", 1, 0.0),
    )

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.own.songs) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        plays = listener.timeline
        self._tally = Tally(
            plays.by_song,
            plays.recency,
            np.exp(np.minimum(plays.ages, 400) / -7),
            plays.openings,
            plays.current,
            plays.back == 0,
            plays.openings == plays.freshness,
        )

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        for kind, share in ((RECENCY, 4), (WEEK, 4), (OPENINGS, 3)):
            yield self._tally.top(kind, share * depth, allowed)
        songs, points = self.listener.taste
        yield Tally(songs, points).top(0, 3 * depth, allowed)

    def measure(self, pool: Pool) -> Sequence[Reals | Flags]:
        return [
            *self._tally.at(pool.songs)[:OPENED],
            look_up(self.listener.own.plays, pool.own),
            pool.own >= 0,
        ]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        sums = self._tally.at(pool.songs)
        opens = (sums[OPENED] >= OFTEN) & (not self.listener.in_sitting)
        is_current = self.listener.moment.at - self.listener.timeline.times.max(initial=0) < LATELY
        return [
            Cause(Why.OPENER) if opener else Cause(Why.HABIT) if lately >= OFTEN - 1 else None
            for opener, lately in zip(opens.tolist(), (sums[WEEK] * is_current).tolist(), strict=True)
        ]
