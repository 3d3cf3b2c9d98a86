"""The listener's whole taste, folded into the factor model."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals, best, look_up
from ..listener import Listener
from ..query import Cause, Why
from .contract import Pool, Signal, Source, Term

# Only the best-liked songs are searched; others are scored when another signal suggests them. Without timed
# plays, this is the main signal, and it searches further.
SEARCHED, UNTIMED_REACH = 1_500, 3
TELLING = 0.1


class Taste(Signal):
    source = Source.CO_LISTENING
    terms = (Term("affinity", 0.03, 0.5), Term("strong affinity", 0.5, 0.5))

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.snapshot.factors.songs) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._factors = listener.snapshot.factors
        circle = np.append(listener.friends, listener.row) if len(listener.friends) else listener.friends
        self._vector = self._factors.fold_in(*listener.taste, circle, listener.snapshot.parameters.confidence)

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        songs, reach = self._factors.songs, 1 if len(self.listener.timeline) else UNTIMED_REACH
        places = allowed[songs[: reach * SEARCHED]].nonzero()[0]
        affinities = self._factors.affinities(self._vector, places)
        top = best(affinities, 3 * reach * depth)
        yield songs[places[top[affinities[top] > 0]]]

    def measure(self, pool: Pool) -> Sequence[Reals]:
        places = look_up(self._factors.song_places, pool.songs) - 1
        return [np.maximum(self._factors.affinities(self._vector, places), 0)] * 2

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        telling = (self.measure(pool)[0] > TELLING) & (pool.own < 0)
        return [Cause(Why.TASTE) if told else None for told in telling.tolist()]
