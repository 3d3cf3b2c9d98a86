"""The variable that a network is learned to predict, and how the searches protect its edges."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from ..arrays import Longs
from .bits import pack

# The structure prior: the log odds, before any data, that the target has an edge to a given attribute.
FAVOUR = 2.0
INSIST = 1e5  # more than any penalty


class Target(NamedTuple):
    """Two sets of variables, and the favour shown to an edge between them."""

    itself: int  # empty if there is no target
    attributes: int  # those that may say something about it
    favour: float

    @classmethod
    def of(cls, variable: int | None, seen: Longs, favour: float = FAVOUR) -> Self:
        everything = pack(range(len(seen)))
        if variable is None:
            return cls(0, everything, 0.0)
        # An edge to a variable that never varies would only look like a connection, so it is a last resort.
        itself, varied = 1 << int(variable), pack(np.flatnonzero(seen > 1).tolist())
        return cls(itself, varied & ~itself or everything & ~itself, float(favour))


@njit(nogil=True, cache=True)
def favour(target: Target, one: int, other: int) -> float:
    """What the structure prior adds to an edge's gain."""
    ends = 1 << one | 1 << other
    return target.favour if ends & target.itself and ends & target.attributes else 0.0


@njit(nogil=True, cache=True)
def is_last_edge(target: Target, graph: Longs, one: int, other: int) -> bool:
    """Whether the target would be unconnected without this edge, in a graph that is directed or not."""
    ends = 1 << one | 1 << other
    if not ends & target.itself:
        return False
    neighbours = 0
    for variable in range(len(graph)):
        if target.itself >> variable & 1:
            neighbours |= graph[variable]
        elif graph[variable] & target.itself:
            neighbours |= 1 << variable
    return not neighbours & ~ends
