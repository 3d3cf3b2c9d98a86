"""Sets of variables as the bits of one integer. The learners hold a graph as an array of such sets."""

from collections.abc import Iterable

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from ..arrays import Longs

MAX_VARIABLES = 63
EMPTY = np.int64(0)  # given a plain 0, numba would compile a function again for that very value


def pack(variables: Iterable[int]) -> int:
    return sum([1 << variable for variable in variables])


def unpack(variables: int) -> tuple[int, ...]:
    """The members, ascending."""
    members = []
    while variables:
        members.append((variables & -variables).bit_length() - 1)
        variables &= variables - 1
    return tuple(members)


@njit(nogil=True, cache=True)
def lowest(variables: int) -> int:
    """The first member. `variables &= variables - 1` removes it."""
    return int(trailing_zeros(variables))  # type: ignore[call-arg]  # numba supplies the first argument


@njit(nogil=True, cache=True)
def size_of(variables: int) -> int:
    size = 0
    while variables:
        variables &= variables - 1
        size += 1
    return size


@njit(nogil=True, cache=True)
def reach(graph: Longs, sources: int, avoided: int | np.int64) -> int:
    """The sources, and every variable to which a path leads from them without entering `avoided`."""
    reached, frontier = 0, sources
    while frontier:
        variable = lowest(frontier)
        reached |= 1 << variable
        frontier = (frontier | graph[variable]) & ~(reached | int(avoided))
    return reached
