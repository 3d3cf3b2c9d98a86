"""Weighted samples, and the counting on which both scores and fitting rest."""

from math import prod
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..arrays import Longs
from .bits import MAX_VARIABLES, lowest
from .factors import Doubles

# No learned table or clique has more cells than this, unless three variables alone need more.
MAX_CELLS = 4096
# An addition to a count waits for the one before. So rows take turns among this many copies of a small table.
_COPIES = 8


class Samples(NamedTuple):
    values: NDArray[np.int8]  # row × variable, with none missing
    cardinalities: tuple[int, ...]
    weights: Doubles  # how many observations each row stands for


class Columns(NamedTuple):
    """Samples that have been checked, laid out for counting."""

    states: NDArray[np.uint8]  # variable × row
    cardinalities: Longs
    weights: Doubles
    cells: NDArray[np.uint32]  # scratch: the cell that each row falls in
    counts: Doubles  # the table last counted. It is as long as the largest that is allowed

    @classmethod
    def of(cls, samples: Samples) -> Self:
        cardinalities, weights = np.array(samples.cardinalities, np.int64), np.array(samples.weights, float)
        if not 1 <= len(cardinalities) <= MAX_VARIABLES or cardinalities.min() < 1:
            raise ValueError(f"Learning takes 1 to {MAX_VARIABLES} variables, each with at least one state.")
        if samples.values.shape != (*weights.shape, len(cardinalities)):
            raise ValueError("The values need a row for each weight and a column for each variable.")
        if not (weights.min(initial=0) >= 0 and weights.sum() < np.inf):
            raise ValueError("Weights must be finite, and not negative.")
        states = samples.values.T.copy()
        if not (states.min(initial=0) >= 0 and (states.max(axis=1, initial=0) < cardinalities).all()):
            raise ValueError("A value is missing, or is not a state of its variable.")
        counts = np.empty(max(MAX_CELLS, prod(sorted(cardinalities.tolist())[-3:])))
        return cls(states.astype(np.uint8), cardinalities, weights, np.empty(len(weights), np.uint32), counts)


@njit(nogil=True, cache=True)
def table_size(variables: int, cardinalities: Longs) -> int:
    size = 1
    while variables:
        size *= cardinalities[lowest(variables)]
        variables &= variables - 1
    return size


@njit(nogil=True, cache=True)
def count(columns: Columns, variables: int) -> int:
    """Put the flat table of counts over a set of variables in `columns.counts`, and return its size."""
    states, cardinalities, weights, cells, counts = columns
    size = table_size(variables, cardinalities)
    copies = _COPIES if _COPIES * size <= min(len(cells), len(counts)) else 1
    for row in range(len(cells)):
        cells[row] = row & copies - 1
    while variables:
        variable = lowest(variables)
        cardinality = np.uint32(cardinalities[variable])
        variables &= variables - 1
        for row in range(len(cells)):
            cells[row] = cells[row] * cardinality + states[variable, row]
    for cell in range(copies * size):
        counts[cell] = 0
    for row in range(len(cells)):
        counts[cells[row]] += weights[row]
    for copy in range(1, copies):
        for cell in range(size):
            counts[cell] += counts[copy * size + cell]
    return size
