"""Which rows of a sparse matrix are most like a given row: the three measures of Pagare et al."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from recommender.engine.arrays import Floats, Ints, Longs, Rows
from recommender.engine.neighbours.kernel import Scoring, top_scores

# float32 holds seven digits, so anything this small beside its terms is rounding error.
_NOISE = 1e-6
# Adding a full column with vector instructions is as quick as scattering one this many times shorter.
_VECTOR_GAIN = 8


class Measure(IntEnum):
    """Each is Σxy / √(Σx² Σy²). They differ in what x and y are, and in which columns the norms cover."""

    COSINE = 0  # norms over whole rows
    CORATED_COSINE = 1  # norms over the shared columns
    PEARSON = 2  # the same, after taking from each row the mean of all its values


_SCORING: dict[int, Scoring] = {
    Measure.COSINE: Scoring(_NOISE, right_is_sorted=True),
    Measure.CORATED_COSINE: Scoring(_NOISE, min_shared=1),
    Measure.PEARSON: Scoring(_NOISE, min_shared=2),
}


class SimilarityIndex(NamedTuple):
    """A matrix arranged for neighbour search. It is never written to, so threads can share it."""

    by_column: Rows
    row_count: int
    measure: int

    @classmethod
    def build(cls, matrix: Rows, column_count: int, measure: Measure) -> Self:
        # Zeros change no product, but the other measures would count them as shared ratings.
        longest_sparse = matrix.row_count // _VECTOR_GAIN if measure == Measure.COSINE else matrix.row_count
        by_column = Rows(*_transposed(_standardised(matrix, measure), int(column_count), longest_sparse))
        return cls(by_column, matrix.row_count, int(measure))

    def nearest(self, queries: Rows, k: int, *, exclude: Ints | None = None, threads: int = 1) -> Rows:
        """For each query, up to k rows of positive similarity: best first, ties by lower index.

        Queries are on the scale of the indexed matrix. A column that the index does not know counts in the
        query's norm and mean, and matches nobody. `exclude[i]` is a row to leave out for query i, or -1.

        Negating a query negates its similarities, so that is the way to ask for the most opposed rows. A row
        found neither way has a similarity that is zero or undefined.
        """
        queries = _standardised(queries, self.measure)
        return top_scores(
            queries, self.by_column, self.row_count, k, _SCORING[self.measure], exclude, threads
        )


def _standardised(rows: Rows, measure: int) -> Rows:
    """The part of a measure that concerns one row alone."""
    if measure == Measure.COSINE:
        return Rows(rows.starts, rows.columns, _unit_length(rows.starts, rows.values))
    if measure == Measure.PEARSON:
        return Rows(rows.starts, rows.columns, _centred(rows.starts, rows.values))
    return rows


@njit(nogil=True, cache=True)
def _unit_length(starts: Longs, values: Floats) -> Floats:
    scaled = np.empty_like(values)
    for row in range(len(starts) - 1):
        entries = range(starts[row], starts[row + 1])
        squares = 0.0
        for entry in entries:
            squares += np.float64(values[entry]) ** 2
        scale = 1 / np.sqrt(squares) if squares else 0.0
        for entry in entries:
            scaled[entry] = values[entry] * scale
    return scaled


@njit(nogil=True, cache=True)
def _centred(starts: Longs, values: Floats) -> Floats:
    deviations = np.empty_like(values)
    for row in range(len(starts) - 1):
        entries = range(starts[row], starts[row + 1])
        total = 0.0
        for entry in entries:
            total += values[entry]
        for entry in entries:
            deviation = values[entry] - total / len(entries)
            # The mean of 4.1, 4.2 and 4.3 misses 4.2 by a rounding error, which must not pass for variance.
            deviations[entry] = deviation if abs(deviation) > _NOISE * abs(values[entry]) else 0.0
    return deviations


@njit(nogil=True, cache=True)
def _transposed(matrix: Rows, column_count: int, longest_sparse: int) -> tuple[Longs, Ints, Floats]:
    """A counting sort by column. A column longer than `longest_sparse` is filled out with zeros."""
    row_count = len(matrix.starts) - 1
    lengths = np.zeros(column_count, np.int64)
    for column in matrix.columns:
        if not 0 <= column < column_count:
            raise ValueError("The matrix has a column outside column_count.")
        lengths[column] += 1
    starts = np.zeros(column_count + 1, np.int64)
    for column in range(column_count):
        length = row_count if lengths[column] > longest_sparse else lengths[column]
        starts[column + 1] = starts[column] + length

    rows, values = np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
    for column in range(column_count):
        if lengths[column] > longest_sparse:
            for row in range(row_count):
                rows[starts[column] + row] = row
    filled = np.zeros(column_count, np.int64)
    for row in range(row_count):
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            column = matrix.columns[entry]
            place = starts[column] + (row if lengths[column] > longest_sparse else filled[column])
            rows[place], values[place] = row, matrix.values[entry]
            filled[column] += 1
    return starts, rows, values
