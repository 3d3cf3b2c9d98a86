"""Dependence trees (section 3): the spanning tree of greatest mutual information, after Chow and Liu (1968).

Conditioned on a target, it is the tree-augmented naive Bayes of Friedman, Geiger and Goldszmidt (1997).
The tree is found in its directed form. `moralise` gives the undirected one, and `Hypergraph.of` the third.
"""

import numpy as np
from numba import njit

from ..arrays import Longs
from .bayesian import Parents
from .bits import lowest, unpack
from .factors import Doubles
from .scores import TOLERANCE, Scorer, gain
from .target import Target


def dependence_tree(scorer: Scorer, target: Target) -> Parents:
    """Each attribute's parents are the target, if there is one, and at most one other attribute.

    An edge between attributes must gain something, so under a penalty the tree may be a forest.
    """
    parents = np.zeros_like(scorer.seen)
    _grow(scorer, target, parents, np.zeros(len(parents)))
    return tuple(map(unpack, parents.tolist()))


@njit(nogil=True, cache=True)
def _grow(scorer: Scorer, target: Target, parents: Longs, offers: Doubles) -> None:
    """Prim's algorithm. `offers` holds the gain of each variable's best edge from the tree so far."""
    outside = target.attributes
    while outside:
        newest = lowest(outside)
        for variable in range(len(parents)):
            if outside >> variable & 1 and offers[variable] > offers[newest] + TOLERANCE:
                newest = variable
        outside ^= 1 << newest
        parents[newest] |= target.itself
        for variable in range(len(parents)):
            if outside >> variable & 1:
                offer = gain(scorer, variable, newest, target.itself)
                if offer > offers[variable] + TOLERANCE:
                    offers[variable], parents[variable] = offer, 1 << newest
