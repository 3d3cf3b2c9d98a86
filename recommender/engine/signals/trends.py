"""What everyone plays, and has been playing lately."""

from collections.abc import Iterator, Sequence
from math import exp

from ..arrays import Flags, Indices, Reals, look_up
from ..query import SMALLEST_CROWD, Cause, Why
from ..trained.airplay import TREND_LIFE
from .contract import Pool, Signal, Source, Term

NEWCOMER = 3  # songs


class Trends(Signal):
    source = Source.POPULARITY
    is_personal = False
    terms = (
        Term("trend", 0.3, 0.3),
        Term("fans", 1, 0.1),
        Term("fans, for a newcomer", 1, 0.5),
    )

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        # With little else to go on, these must fill the list.
        count = depth * (1 if len(self.listener.own.songs) > 2 * depth else 5)
        for part in self.listener.airplay:
            yield part.chart[allowed[part.chart]][:count]

    def _trend(self, pool: Pool, now: int = 0) -> Reals:
        """As of the latest play on the instance, or of `now` if that is later."""
        parts = self.listener.airplay
        latest = max(now, *(part.log.latest for part in parts))
        trends = [
            look_up(part.trend, pool.songs) * exp((part.log.latest - latest) / TREND_LIFE) for part in parts
        ]
        return sum(trends[1:], trends[0])

    def measure(self, pool: Pool) -> Sequence[Reals | Flags]:
        fans = self.listener.fans(pool.songs)
        return [self._trend(pool), fans, fans * (len(self.listener.own.songs) < NEWCOMER)]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        trending = self._trend(pool, self.listener.moment.at) - (pool.own >= 0) >= SMALLEST_CROWD
        return [
            Cause(Why.TRENDING if lately else Why.POPULAR) if crowd else None
            for lately, crowd in zip(
                trending.tolist(), self.listener.crowds(pool.songs).tolist(), strict=True
            )
        ]
