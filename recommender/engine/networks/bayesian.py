"""Bayesian networks: a directed acyclic graph and its conditional probability tables (section 2.1)."""

from typing import NamedTuple

from .factors import Doubles, Factor

Parents = tuple[tuple[int, ...], ...]  # a directed acyclic graph, as each variable's parents


class BayesianNetwork(NamedTuple):
    cardinalities: tuple[int, ...]
    parents: Parents
    tables: tuple[Doubles, ...]  # P(variable | parents): the axes are the parents in order, then the variable

    def factors(self) -> list[Factor]:
        """The factors whose product is the joint distribution, as in equation 6."""
        return [
            Factor.over((*parents, variable), table)
            for variable, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True))
        ]
