"""Sums by song or by artist, at a cost that does not depend on the size of the catalogue."""

import numpy as np
from numba import njit

from .arrays import Flags, Floats, Indices, Ints, Longs, Reals, highest, look_up
from .hashing import number_keys, number_of

ALL_ALLOWED = np.empty(0, np.bool_)


class Tally:
    """For each distinct key, the sum of each kind of weight."""

    def __init__(self, keys: Indices | Tally, *weights: Reals | Flags) -> None:
        """Another tally stands for the keys that it was given, and spares sorting them out again."""
        self._grouping: tuple[Longs, Ints, Ints] = (
            keys._grouping if isinstance(keys, Tally) else number_keys(keys.astype(np.int64, copy=False))
        )
        self.keys, self._table, self._groups = self._grouping  # the distinct keys come first
        self._weights = np.array(weights, np.float32).reshape(len(weights), len(self._groups))
        self.sums: Floats = _sum(self._groups, self._weights, len(self.keys))  # kind × key

    def at(self, keys: Indices) -> Floats:
        """Kind × wanted key, with 0 for a key that was not counted."""
        found: Floats = _at(self.keys, self._table, self.sums, keys.astype(np.int64, copy=False))
        return found

    def top(self, kind: int, count: int, allowed: Flags = ALL_ALLOWED) -> Longs:
        """Up to `count` keys with the greatest positive sums, greatest first. `allowed` is indexed by key."""
        top: Longs = _top(self.keys, self.sums, kind, count, allowed)
        return top

    def mainly(self, kind: int, labels: Longs, keys: Longs) -> Longs:
        """For each wanted key, the label of the entry that added most to its sum; -1 if none added any."""
        entries = self._heaviest(kind, keys)
        return np.where(entries < 0, -1, look_up(labels, entries))

    def greatest(self, kind: int, keys: Longs) -> Floats:
        """For each wanted key, the most that one entry added to its sum."""
        return look_up(self._weights[kind], self._heaviest(kind, keys))

    def _heaviest(self, kind: int, keys: Longs) -> Longs:
        entries: Longs = _heaviest(self.keys, self._table, self._groups, self._weights[kind], keys)
        return entries

    def previous(self) -> Longs:
        """For each entry, the last one before it with the same key, or -1."""
        found: Longs = _previous(self._groups, len(self.keys))
        return found


def is_among(keys: Indices, others: Indices) -> Flags:
    """As `np.isin`, without its fixed cost or any sorting."""
    found: Flags = Tally(others, np.ones(len(others), np.float32)).at(keys)[0] > 0
    return found


@njit(nogil=True, cache=True)
def _sum(groups: Ints, weights: Floats, count: int) -> Floats:
    sums = np.zeros((len(weights), count), np.float32)
    for kind in range(len(weights)):
        for entry in range(len(groups)):
            sums[kind, np.uint32(groups[entry])] += weights[kind, entry]
    return sums


@njit(nogil=True, cache=True)
def _at(keys: Longs, table: Ints, sums: Floats, wanted: Longs) -> Floats:
    found = np.zeros((len(sums), len(wanted)), np.float32)
    for place, key in enumerate(wanted):
        group = number_of(keys, table, key)
        if group >= 0:
            for kind in range(len(sums)):
                found[kind, place] = sums[kind, group]
    return found


@njit(nogil=True, cache=True)
def _top(keys: Longs, sums: Floats, kind: int, count: int, allowed: Flags) -> Longs:
    kept, scores, size = np.empty(len(keys), np.int64), np.empty(len(keys)), 0
    for group in range(len(keys) - 1, -1, -1):  # later keys tend to have more, which spares the heap
        kept[size], scores[size] = keys[group], sums[kind, group]
        size += sums[kind, group] > 0 and (not len(allowed) or allowed[keys[group]])
    top: Longs = highest(scores[:size], count)
    for place in range(len(top)):
        top[place] = kept[top[place]]
    return top


@njit(nogil=True, cache=True)
def _heaviest(keys: Longs, table: Ints, groups: Ints, weights: Floats, wanted: Longs) -> Longs:
    chosen, most = np.full(len(keys) + 1, -1), np.zeros(len(keys), np.float32)
    for entry, group in enumerate(groups):
        if weights[entry] > most[group]:
            chosen[group], most[group] = entry, weights[entry]
    found = np.empty(len(wanted), np.int64)
    for place, key in enumerate(wanted):
        found[place] = chosen[number_of(keys, table, key)]
    return found


@njit(nogil=True, cache=True)
def _previous(groups: Ints, count: int) -> Longs:
    found, last = np.empty(len(groups), np.int64), np.full(count, -1)
    for entry, group in enumerate(groups):
        found[entry], last[group] = last[group], entry
    return found
