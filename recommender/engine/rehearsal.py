"""The questions that the blend's weights are learned from, and the data that is left to answer them with."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from .arrays import Longs
from .dataset import Dataset
from .holdout import HiddenLikes, LaterSittings, Question, split_at_random, split_by_time
from .plan import Block

HELD_OUT, MOST_HELD_OUT = 0.15, 40_000
MOST_SITTINGS, MOST_LISTENERS = 2_000, 1_500


class Rehearsal(NamedTuple):
    known: Dataset
    sittings: LaterSittings
    cuts: Longs
    likes: HiddenLikes

    @classmethod
    def of(cls, data: Dataset, seed: int) -> Self:
        earlier, sittings = split_by_time(data.public(), HELD_OUT, MOST_HELD_OUT)
        known, likes = split_at_random(earlier, HELD_OUT, MOST_LISTENERS, seed)
        return cls(known, sittings, sittings.cuts(MOST_SITTINGS, seed), likes)

    @property
    def askers(self) -> Longs:
        return np.intersect1d(
            np.append(self.sittings.askers(self.cuts), self.likes.askers), self.known.listener_ids
        )

    def questions(self, block: Block) -> Iterator[Question]:
        """One at a time, since the recent plays that they carry have arrays as long as the catalogue."""
        share = block.of(len(self.cuts) + len(hidden := list(self.likes.questions())))
        yield from self.sittings.questions(self.cuts[share])
        yield from hidden[max(share.start - len(self.cuts), 0) : max(share.stop - len(self.cuts), 0)]
