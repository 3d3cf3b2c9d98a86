"""From a directed graph to an acyclic hypergraph, by moralisation and triangulation (section 2.2).

The procedure is Lauritzen and Spiegelhalter's (1988).
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

from .bayesian import Parents
from .factors import Scope

Graph = list[set[int]]  # undirected, as each variable's neighbours


class Hypergraph(NamedTuple):
    """The maximal cliques of a chordal graph, joined in a tree whose root is the first."""

    cliques: tuple[Scope, ...]
    # For each clique, an earlier one that holds all it shares with earlier ones. The root's is -1.
    links: tuple[int, ...]

    @classmethod
    def of(cls, parents: Parents, cardinalities: Sequence[int]) -> Self:
        """An acyclic hypergraph in which some clique holds each variable together with its parents."""
        cliques: list[set[int]] = []
        links: list[int] = []
        homes: dict[int, int] = {}  # the first clique to hold each variable
        for variable, earlier in triangulate(moralise(parents), cardinalities).items():
            home = max([homes[neighbour] for neighbour in earlier], default=len(cliques) - 1)
            if not cliques or cliques[home] != earlier:
                cliques.append(earlier)
                links.append(home)
                home = len(cliques) - 1
            cliques[home].add(variable)
            homes[variable] = home
        return cls(tuple(tuple(sorted(clique)) for clique in cliques), tuple(links))


def moralise(parents: Parents) -> Graph:
    """Join the parents of each variable to one another, and drop the directions."""
    graph: Graph = [set(own) for own in parents]
    for variable, own in enumerate(parents):
        for parent in own:
            graph[parent].update(own, (variable,))
            graph[parent].remove(parent)
    return graph


def triangulate(graph: Graph, cardinalities: Sequence[int]) -> dict[int, set[int]]:
    """A chordal graph that contains this one, as each variable's earlier neighbours, which form a clique.

    That order is a perfect elimination order, reversed. The next variable to be eliminated is the one that
    adds the fewest edges, so a chordal graph gains none; then the one with the smallest table; then the last.
    """
    graph = [set(neighbours) for neighbours in graph]

    def cost(variable: int) -> tuple[int, int, int]:
        neighbours = graph[variable]
        missing, cells = 0, cardinalities[variable]
        for neighbour in neighbours:
            missing += len(neighbours - graph[neighbour]) - 1
            cells *= cardinalities[neighbour]
        return missing, cells, -variable

    costs = {variable: cost(variable) for variable in range(len(graph))}
    eliminated = []
    while costs:
        variable = min(costs, key=costs.__getitem__)
        missing, _, _ = costs.pop(variable)
        eliminated.append(variable)
        affected = neighbours = graph[variable]
        for neighbour in neighbours:
            graph[neighbour] |= neighbours
            graph[neighbour] -= {neighbour, variable}
        if missing:  # a new edge also changes the cost of whatever is next to both its ends
            affected = neighbours.union(*[graph[neighbour] for neighbour in neighbours])
        for other in affected:
            costs[other] = cost(other)
    return {variable: graph[variable] for variable in reversed(eliminated)}
