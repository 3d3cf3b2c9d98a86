"""The listener's own ratings, and the stars that they are expected to give in this context."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Reals, look_up
from ..listener import Listener
from ..query import Cause, Why
from .contract import Pool, Signal, Term

TELLING, TELLING_LIFT = 0.3, 0.15  # stars
GOOD = 3.8


class Stars(Signal):
    terms = (Term("own", 3, 2.0), Term("expected", 3, 3.0), Term("context's part", 3, 1.0))

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return listener.snapshot.baseline.rating_count > 0 or len(listener.ratings) > 0

    def _expect(self, pool: Pool) -> tuple[Reals, Reals, Reals]:
        """The stars; their excess over those of a song of which nothing is known; and the context's part."""
        stars, lift = self.listener.rater.expect(np.append(pool.songs, -1))
        return stars[:-1], stars[:-1] - stars[-1], lift[:-1] - lift[-1]

    def measure(self, pool: Pool) -> Sequence[Reals]:
        own = look_up(self.listener.own.nearest, pool.own)
        return [np.where(own > 0, own - 3, 0), *self._expect(pool)[1:]]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        stars, excess, lift = self._expect(pool)
        stated = self.listener.moment.stated
        good = (stars >= GOOD) & (excess >= TELLING) & (look_up(self.listener.own.nearest, pool.own) == 0)
        return [
            Cause(Why.STARS_IN_CONTEXT, context=stated)
            if lifted and stated
            else Cause(Why.STARS)
            if is_good
            else None
            for is_good, lifted in zip(good.tolist(), (good & (lift >= TELLING_LIFT)).tolist(), strict=True)
        ]
