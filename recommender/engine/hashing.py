"""Numbers the distinct keys of an array, in compiled code, through an open-addressed hash table."""

import numpy as np
from numba import njit

from .arrays import Ints, Longs


@njit(nogil=True, cache=True)
def number_keys(entries: Longs) -> tuple[Longs, Ints, Ints]:
    """The distinct keys as they first come, the table that finds them, and each entry's place among them."""
    size = 2
    while size < 2 * len(entries):
        size *= 2
    table, groups = np.full(size, -1, np.int32), np.empty(len(entries), np.int32)
    keys, count = np.empty(len(entries), np.int64), 0
    for entry, key in enumerate(entries):
        slot = _slot(keys, table, key)
        if table[slot] < 0:
            table[slot], keys[count] = count, key
            count += 1
        groups[entry] = table[slot]
    return keys[:count], table, groups


@njit(nogil=True, inline="always")
def number_of(keys: Longs, table: Ints, key: int) -> int:
    """The key's place among the distinct ones, or -1."""
    return int(table[_slot(keys, table, key)])


@njit(nogil=True, inline="always")
def _slot(keys: Longs, table: Ints, key: int) -> int:
    """Where the key is in the table, or the empty slot where it belongs."""
    mask = len(table) - 1
    slot = key * 0x9E3779B97F4A7C1 >> 32 & mask
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = slot + 1 & mask
    return slot
