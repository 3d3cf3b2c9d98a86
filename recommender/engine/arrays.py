"""The array types that the engine passes around."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]
Reals = NDArray[np.floating[Any]]
Records = NDArray[np.void]


def offsets(sorted_rows: Indices, row_count: int) -> Longs:
    """Where each row starts, and the last one ends, among entries sorted by row."""
    starts = np.zeros(row_count + 1, np.int64)
    np.cumsum(np.bincount(sorted_rows, minlength=row_count), out=starts[1:])
    return starts


def owners(starts: Longs) -> Ints:
    """The row of each entry: the inverse of `offsets`."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), starts[1:] - starts[:-1])


def spans(starts: Longs, rows: Indices) -> tuple[Longs, Longs]:
    """For some rows put end to end: where each starts, and the place that each entry comes from."""
    lengths = starts[rows + 1] - starts[rows]
    taken = np.concatenate([[0], np.cumsum(lengths)])
    return taken, np.arange(taken[-1]) + np.repeat(starts[rows] - taken[:-1], lengths)


def chained(starts: Sequence[Longs]) -> Longs:
    """Where each row starts, with several sets of rows put end to end."""
    return np.cumsum(np.concatenate([[0], *map(np.diff, starts)]))


def replaced(kept_rows: Longs, kept_count: int, rows: Longs) -> Longs:
    """For an empty row, `kept_count` old ones and new ones for `rows`, end to end: which each subject takes.

    `kept_rows` has the old row of each subject, or -1.
    """
    taken = kept_rows + 1
    taken[rows] = 1 + kept_count + np.arange(len(rows))
    return taken


def locate(sorted_ids: Indices, wanted: Indices) -> Longs:
    """The place of each wanted id among `sorted_ids`, or -1."""
    if not len(sorted_ids):
        return np.full(len(wanted), -1)
    # NumPy would rather widen all the sorted ids. An id that narrowing garbles fails the comparison below.
    places = sorted_ids.searchsorted(wanted.astype(sorted_ids.dtype, copy=False))
    places[sorted_ids.take(places, mode="clip") != wanted] = -1
    return places


def look_up[Number: np.number[Any]](values: NDArray[Number], places: Indices) -> NDArray[Number]:
    """The values at `places`, and 0 for a place outside them."""
    found: NDArray[Number] = _look_up(values, places.astype(np.int64, copy=False))
    return found


def sum_by(groups: Indices, values: Reals, group_count: int = 0) -> Reals:
    return np.bincount(groups, values, group_count).astype(np.float64, copy=False)  # whole numbers if empty


def best(scores: Reals, count: int) -> Longs:
    """The places of the `count` highest scores, highest first. Of equals, the earlier comes first."""
    places: Longs = highest(scores.astype(np.float64, copy=False), count)
    return places


def latest(times: Longs, places: Longs, count: int) -> Longs:
    """Without the places that are too old to be among the last `count`. It is quicker than a sort."""
    if len(places) <= count:
        return places
    times = times[places]
    kept: Longs = places[times >= np.partition(times, -count)[-count]]
    return kept


def scatter(songs: Indices, seed: int) -> Reals:
    """A number in (0, 1) for each song that depends on nothing but the song and the seed."""
    mixed = (songs.astype(np.uint64) + np.uint64(seed * 0x632BE59BD9B4E019 % 2**64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    fractions: Reals = ((mixed >> np.uint64(40)) + 0.5) / 2**24
    return fractions


class Rows(NamedTuple):
    """Compressed sparse rows. Unlike SciPy's, they cost nothing to make and pass into numba as they are."""

    starts: Longs
    columns: Ints
    values: Floats

    @classmethod
    def single(cls, columns: Indices, values: Reals) -> Self:
        return cls(np.array([0, len(columns)], np.int64), columns.astype(np.int32), values.astype(np.float32))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(
            chained([part.starts for part in parts]),
            np.concatenate([np.empty(0, np.int32), *(part.columns for part in parts)]),
            np.concatenate([np.empty(0, np.float32), *(part.values for part in parts)]),
        )

    @property
    def row_count(self) -> int:
        return len(self.starts) - 1

    def row(self, index: int) -> tuple[Ints, Floats]:
        span = slice(self.starts[index], self.starts[index + 1])
        return self.columns[span], self.values[span]

    def take(self, rows: Indices) -> Self:
        starts, entries = spans(self.starts, rows)
        return type(self)(starts, self.columns[entries], self.values[entries])

    def padded(self, row_count: int) -> Self:
        """With empty rows added, up to this many."""
        return self._replace(starts=np.pad(self.starts, (0, row_count - self.row_count), "edge"))

    def spread(self, rows: Indices, weights: Reals, most: int = 2**31 - 1) -> tuple[Longs, Floats, Longs]:
        """The first `most` entries of each row: column, value times the row's weight, and row.

        A row that does not exist is empty.
        """
        entries: tuple[Longs, Floats, Longs] = _spread(
            *self, rows.astype(np.int64, copy=False), weights.astype(np.float32, copy=False), most
        )
        return entries

    def first_allowed(self, rows: Indices, most: int, allowed: Flags) -> Longs:
        """The first `most` columns of each row among those allowed. A row that does not exist is empty."""
        columns: Longs = _first_allowed(
            self.starts, self.columns, rows.astype(np.int64, copy=False), most, allowed
        )
        return columns

    def where(self, keep: Flags) -> Self:
        """The same rows with only the entries in `keep`."""
        kept = np.flatnonzero(keep)
        return type(self)(np.searchsorted(kept, self.starts), self.columns[kept], self.values[kept])


@njit(nogil=True, cache=True)
def _spread(
    starts: Longs, columns: Ints, values: Floats, rows: Longs, weights: Floats, most: int
) -> tuple[Longs, Floats, Longs]:
    size = 0
    for row in rows:
        if 0 <= row < len(starts) - 1:
            size += min(starts[row + 1] - starts[row], most)
    found, weighted, sources = np.empty(size, np.int64), np.empty(size, np.float32), np.empty(size, np.int64)
    size = 0
    for place, row in enumerate(rows):
        if 0 <= row < len(starts) - 1:
            for entry in range(starts[row], min(starts[row + 1], starts[row] + most)):
                found[size], weighted[size], sources[size] = (
                    columns[entry],
                    values[entry] * weights[place],
                    row,
                )
                size += 1
    return found, weighted, sources


@njit(nogil=True, cache=True)
def _first_allowed(starts: Longs, columns: Ints, rows: Longs, most: int, allowed: Flags) -> Longs:
    found, size = np.empty(len(rows) * most, np.int64), 0
    for row in rows:
        if 0 <= row < len(starts) - 1:
            entry, full = starts[row], size + most
            while entry < starts[row + 1] and size < full:
                found[size] = columns[entry]
                size += allowed[columns[entry]]
                entry += 1
    return found[:size]


@njit(nogil=True, cache=True)
def _look_up(values: NDArray[Any], places: Longs) -> NDArray[Any]:
    found = np.zeros(len(places), values.dtype)
    for at, place in enumerate(places):
        if 0 <= place < len(values):
            found[at] = values[place]
    return found


@njit(nogil=True, cache=True)
def highest(scores: NDArray[np.float64], count: int) -> Longs:
    """`best`, for compiled code. A heap keeps the chosen places, with the worst of them at its root."""
    size = min(count, len(scores))
    heap = np.arange(size)
    for node in range(size // 2 - 1, -1, -1):
        _sink(scores, heap, node, heap[node], size)
    for place in range(size, len(scores) if size else 0):
        if scores[place] > scores[heap[0]]:
            _sink(scores, heap, 0, place, size)
    for end in range(size - 1, 0, -1):
        last, heap[end] = heap[end], heap[0]
        _sink(scores, heap, 0, last, end)
    return heap


@njit(nogil=True, inline="always")
def _sink(scores: NDArray[np.float64], heap: Longs, node: int, place: int, end: int) -> None:
    """Put `place` at `node`, and move it down past all that are worse."""
    while 2 * node + 1 < end:
        child = 2 * node + 1
        if child + 1 < end and (scores[heap[child + 1]], heap[child]) < (
            scores[heap[child]],
            heap[child + 1],
        ):
            child += 1
        if (scores[place], heap[child]) < (scores[heap[child]], place):
            break
        heap[node], node = heap[child], child
    heap[node] = place
