"""Behaviourally similar listeners: the nearest rows of a listener × song matrix (section III.E)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints, Longs, Rows, replaced
from .similarity import SimilarityIndex


class Neighbourhood(NamedTuple):
    search: SimilarityIndex
    matrix: Rows  # listener × listener: each one's k nearest, nearest first
    k: int

    @classmethod
    def assemble(
        cls,
        search: SimilarityIndex,
        k: int,
        rows: Longs,
        blocks: Sequence[Rows],
        kept: Self | None,
        kept_rows: Longs,
    ) -> Self:
        """`blocks` have the neighbours of `rows`. Others have their `kept_rows` of `kept`, or none."""
        old = kept.matrix if kept else Rows.stack([])
        old = old._replace(columns=np.flatnonzero(kept_rows >= 0).astype(np.int32)[old.columns])
        joined = Rows.stack([Rows.stack([]).padded(1), old, *blocks])
        return cls(search, joined.take(replaced(kept_rows, old.row_count, rows)), k)

    def around(self, listener: int, live_row: Rows | None) -> tuple[Ints, Floats]:
        """The listener's neighbours and their similarity, from their live row if they have changed."""
        if live_row is None:
            return self.matrix.row(listener)
        return self.search.nearest(live_row, self.k, exclude=np.array([listener], np.int32)).row(0)
