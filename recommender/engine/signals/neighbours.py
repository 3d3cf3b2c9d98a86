"""The first paper's opinion: what listeners with the same taste like, if they listen at such moments."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals
from ..listener import Listener
from ..neighbours.contextual import context_similarity
from ..query import SMALLEST_CROWD, Cause, Why
from ..tally import Tally
from .contract import Pool, Signal, Source, Term

NEAREST, SONGS_EACH = 50, 100
AMPLIFICATION = 3


class Neighbours(Signal):
    source = Source.CO_LISTENING
    terms = (Term("points", 0.03, 0.3),)

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.own.songs) > 0 and len(listener.snapshot.listener_ids) > (listener.row >= 0)

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        snapshot, stated = listener.snapshot, listener.moment.stated
        found = listener.trained_neighbours() if listener.nearly_as_trained else listener.neighbours()
        neighbours, weights = found[0][:NEAREST], found[1][:NEAREST] ** AMPLIFICATION
        if stated:  # nearly everyone has listened at every time of day
            weights = weights * (0.25 + context_similarity(snapshot.history, neighbours, stated))
        songs, points, _ = snapshot.favourites.spread(
            neighbours, weights / (weights.sum() + 1e-4), SONGS_EACH
        )
        self._tally = Tally(songs, points, np.ones(len(songs), np.float32))

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield self._tally.top(0, 2 * depth, allowed)

    def measure(self, pool: Pool) -> Reals:
        return self._tally.at(pool.songs)[:1]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        return [
            Cause(Why.TASTE, crowd=int(crowd) if crowd >= SMALLEST_CROWD else 0) if crowd else None
            for crowd in self._tally.at(pool.songs)[1].tolist()
        ]
