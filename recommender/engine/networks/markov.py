"""Decomposable Markov networks: clique marginals over separator marginals (section 2.2)."""

from typing import NamedTuple, Self

import numpy as np

from .bayesian import BayesianNetwork
from .factors import Factor
from .graphs import Hypergraph


class MarkovNetwork(NamedTuple):
    """The distribution Π cliques / Π separators, as in equation 7."""

    cliques: tuple[Factor, ...]
    separators: tuple[Factor, ...]  # of each clique and its link. The first clique's is over no variables
    links: tuple[int, ...]  # as in `Hypergraph`

    @classmethod
    def of(cls, network: BayesianNetwork) -> Self:
        """The same distribution, by the two passes of Jensen, Lauritzen and Olesen (1990)."""
        scopes, links = Hypergraph.of(network.parents, network.cardinalities)
        cliques = [Factor(scope, np.ones([network.cardinalities[v] for v in scope])) for scope in scopes]
        homes = {variable: home for home in reversed(range(len(scopes))) for variable in scopes[home]}
        for factor in network.factors():
            # Of the cliques that first hold each member of a family, the last holds them all.
            cliques[max([homes[variable] for variable in factor.scope])] *= factor

        # Inwards, each clique becomes conditional on its separator, and hands the rest to its link.
        for clique in reversed(range(1, len(cliques))):
            message = cliques[clique].marginal(scopes[links[clique]])
            cliques[clique] /= message
            cliques[links[clique]] *= message

        # Outwards, the link is a marginal by now, so it knows the separator's.
        separators = [cliques[0].marginal(())]
        for clique in range(1, len(cliques)):
            separators.append(cliques[links[clique]].marginal(scopes[clique]))
            cliques[clique] *= separators[clique]
        return cls(tuple(cliques), tuple(separators), links)
