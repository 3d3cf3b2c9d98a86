"""Exact answers to a query on any subset of the variables, by local computation (sections 2.2 and 5)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .bayesian import BayesianNetwork
from .factors import Doubles
from .markov import MarkovNetwork
from .propagation import MISSING, Schedule, propagate


class ImpossibleEvidenceError(ValueError):
    """The network gives the evidence a probability of 0, so nothing follows from it."""


class JunctionTree:
    """A network in its Markov form, through which evidence flows to the variable in question."""

    def __init__(self, network: BayesianNetwork) -> None:
        self._cardinalities = np.array(network.cardinalities, np.int64)
        self._markov = MarkovNetwork.of(network)
        self._schedules: dict[int, Schedule] = {}

    def posterior(self, variable: int, evidence: Mapping[int, int]) -> Doubles:
        """P(variable | evidence), where the evidence gives the states of any variables."""
        row = np.full(len(self._cardinalities), MISSING)
        for observed, state in evidence.items():
            self._check_variable(observed)
            row[observed] = state
        answer: Doubles = self.posteriors(variable, row[np.newaxis])[0]
        return answer

    def posteriors(self, variable: int, evidence: NDArray[np.int8]) -> Doubles:
        """P(variable | row) for each row: rows × variables in, rows × states out. -1 is a missing value."""
        self._check_variable(variable)
        if evidence.shape[1:] != self._cardinalities.shape:
            raise ValueError(f"The evidence needs a column for each of {len(self._cardinalities)} variables.")
        if evidence.size and (evidence.min() < MISSING or (evidence.max(0) >= self._cardinalities).any()):
            raise ValueError("The evidence has a state that its variable does not.")
        if variable not in self._schedules:
            self._schedules[variable] = self._schedule(variable)
        answers = np.empty((len(evidence), self._cardinalities[variable]))
        impossible = propagate(self._schedules[variable], np.require(evidence, np.int8, ("C", "W")), answers)
        if impossible >= 0:
            states = {v: state for v, state in enumerate(evidence[impossible].tolist()) if state != MISSING}
            raise ImpossibleEvidenceError(f"The evidence {states} in row {impossible} has probability 0.")
        return answers

    def _check_variable(self, variable: int) -> None:
        if not 0 <= variable < len(self._cardinalities):
            raise ValueError(f"The network has no variable {variable}.")

    def _schedule(self, variable: int) -> Schedule:
        """Send everything to a clique that holds the variable, dividing by each separator on the way."""
        cliques, separators, links = self._markov
        root = next(index for index, clique in enumerate(cliques) if variable in clique.scope)
        path = [root]  # from the new root to the old, along which the links turn round
        while path[-1]:
            path.append(links[path[-1]])
        # For every other clique, leaves first: the next on its way, and the separator between them.
        ways = {c: (links[c], separators[c]) for c in reversed(range(len(cliques))) if c not in path}
        ways |= {links[c]: (c, separators[c]) for c in reversed(path[:-1])}

        steps = {clique: step for step, clique in enumerate([*ways, root])}
        return Schedule.of(
            self._cardinalities,
            factors=[*(cliques[c] / separator for c, (_, separator) in ways.items()), cliques[root]],
            kept=[*(separator.scope for _, separator in ways.values()), (variable,)],
            receivers=[steps[receiver] for receiver, _ in ways.values()],
        )
