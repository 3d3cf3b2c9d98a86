"""What belongs to this context whoever listens: by everyone's plays, and by the songs' tags and tempo."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals, best, locate, look_up
from ..context import known, parts
from ..listener import Listener
from ..query import SMALLEST_CROWD, Cause, Why
from .contract import Pool, Signal, Source, Term

TELLING = 0.3  # a lift, or a suitability
OUTGROWN = 10  # occasions: with this many of their own in a context, the cues count half for a listener


class SharedContext(Signal):
    source = Source.POPULARITY
    terms = (Term("stated", 3, 2.0), Term("by the clock", 3, 1.0))

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.snapshot.popularity.lifts.columns) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._popularity, moment = listener.snapshot.popularity, listener.moment
        values = parts(moment.context)
        rows = locate(self._popularity.segments, np.array(values, np.int64)).tolist()
        self._rows = {value: row for value, row in zip(values, rows, strict=True) if row >= 0}
        self._stated = [value for value in self._rows if known(value) & known(moment.stated)]

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        if self._stated:
            rows = np.array([self._rows[value] for value in self._stated])
            yield self._popularity.charts.first_allowed(rows, 2 * depth, allowed)

    def _lift(self, value: int, pool: Pool) -> Reals:
        songs, lifts = self._popularity.lifts.row(self._rows[value])
        return look_up(lifts, locate(songs, pool.songs.astype(np.int32)))

    def measure(self, pool: Pool) -> Reals:
        sums = np.zeros((2, len(pool.songs)), np.float32)
        for value in self._rows:
            sums[int(value not in self._stated)] += self._lift(value, pool)
        return sums

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        causes: list[Cause | None] = [None] * len(pool.songs)
        for value, row in self._rows.items():
            if (telling := self._lift(value, pool) >= TELLING).any():
                # Naming the situation of one or two others would tell what they do and feel.
                songs, tallies = self._popularity.charts.row(row)
                crowded = tallies[:, None] - 1.25 * (pool.own >= 0) >= SMALLEST_CROWD
                for place in np.flatnonzero(
                    telling & (crowded & (songs[:, None] == pool.songs)).any(axis=0)
                ).tolist():
                    causes[place] = Cause(Why.POPULAR_IN_CONTEXT, context=value)
        return causes


class Suitability(Signal):
    terms = (Term("tags and tempo", 3, 8.0), Term("mismatch", 1, -20.0))

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return not set(parts(listener.moment.stated)).isdisjoint(listener.snapshot.cues.values.tolist())

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._cues = listener.snapshot.cues
        situation = listener.situation
        occasions = dict(zip(situation.values, situation.songs.occasions[:, 0].tolist(), strict=True))
        self._weights = {
            row: OUTGROWN / (OUTGROWN + occasions.get(value, 0))
            for row, value in enumerate(self._cues.values.tolist())
            if value in parts(listener.moment.stated)
        }

    def _suitability(self, songs: Indices) -> Reals:
        return np.array(
            [weight * look_up(self._cues.suitability[row], songs) for row, weight in self._weights.items()]
        )

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield self._cues.charts.first_allowed(np.array(list(self._weights)), 4 * depth, allowed)
        songs, points = self.listener.own.songs, self.listener.points
        scores = self._suitability(songs).sum(axis=0) * np.maximum(points, 0) * allowed[songs]
        top = best(scores, 3 * depth)
        yield songs[top[scores[top] > 0]]

    def measure(self, pool: Pool) -> Sequence[Reals]:
        return [self._suitability(pool.songs).sum(axis=0), self._compute_mismatch(pool)]

    def _compute_mismatch(self, pool: Pool) -> Reals:
        """Return Σ weight · strictness · max(TELLING − suitability, 0) over the stated values.

        It is weighted to outrank familiarity, so it applies only to songs and artists that the user knows.
        It is 0 for a song of which the cues know nothing, and for one played or rated well under that value.
        """
        cues, situation, mismatch = self._cues, self.listener.situation, np.zeros(len(pool.songs), np.float32)
        own_occasions = dict(zip(situation.values, situation.songs.measure(pool.songs)[0], strict=True))
        for row, weight in self._weights.items():
            shortfall = np.maximum(TELLING - look_up(cues.suitability[row], pool.songs), 0)
            mismatch += (
                weight * cues.strictness[row] * shortfall * (own_occasions[int(cues.values[row])] == 0)
            )
        trained = np.flatnonzero(pool.songs < len(cues.is_assessed))
        is_assessed = np.zeros(len(pool.songs), np.bool_)
        is_assessed[trained] = cues.is_assessed[pool.songs[trained]]
        is_familiar = (pool.own >= 0) | (self.listener.artist_points.at(pool.artists)[0] > 0)
        mismatch *= is_assessed & is_familiar
        return mismatch

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        suitability, values = self._suitability(pool.songs), self._cues.values[list(self._weights)]
        suited = values[suitability.argmax(axis=0)] * (suitability.max(axis=0) >= TELLING)
        return [Cause(Why.SUITS_CONTEXT, context=value) if value else None for value in suited.tolist()]
