"""The second paper's opinion: the odds that the listener's network gives a song in this context."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Reals
from ..listener import Listener
from ..profiles.profile import Profile
from ..query import Cause, Why
from .contract import Pool, Signal, Term

LIKELY = 0.6


class TasteProfile(Signal):
    terms = (Term("log odds", 3, 0.5),)

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.snapshot.features.described) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        # Learning one takes as long as all the other signals together, so a trained one will do.
        trained = listener.trained_profile()
        self._profile: Profile | None = trained or (None if listener.nearly_as_trained else listener.profile)

    def _chances(self, pool: Pool) -> Reals:
        features, chances = self.listener.snapshot.features, np.full(len(pool.songs), 0.5)
        described = np.flatnonzero(features.describes(pool.songs))
        if self._profile and len(described):
            chances[described] = self._profile.chances_of(
                features, pool.songs[described], self.listener.moment.context
            )
        return chances.clip(0.001, 0.999)

    def measure(self, pool: Pool) -> Sequence[Reals]:
        chances = self._chances(pool)
        return [np.log(chances / (1 - chances))]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        return [Cause(Why.PROFILE) if likely else None for likely in (self._chances(pool) > LIKELY).tolist()]
