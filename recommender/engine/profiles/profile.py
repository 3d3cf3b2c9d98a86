"""One listener's network: learning it, and asking it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from ..arrays import Indices, Reals
from ..features import SongFeatures, States
from ..networks.bayesian import BayesianNetwork
from ..networks.inference import JunctionTree
from ..networks.learning import Learner, Samples
from ..parameters import Parameters
from .attributes import OTHER, RELEVANCE, Attribute, Kind, Trait, observe
from .judgements import Judgements
from .selection import select_attributes
from .structure import learn_network

VALUE_SLOTS = OTHER + 2  # every value of any attribute, and unknown


class Profile:
    """Relevance is variable 0. A variable's states are the values of its attribute that the sample had.

    In learning, unknown is a state like the others, so every row counts. In a question it is never
    evidence: an unknown value is summed out, and so is one that the sample lacked, unless it is `OTHER`.
    """

    def __init__(
        self, attributes: list[Attribute], values: list[list[int]], network: BayesianNetwork
    ) -> None:
        self.attributes, self.values, self.network = attributes, values, network

    @classmethod
    def learn(
        cls, judged: Judgements, features: SongFeatures, parameters: Parameters, learner: Learner
    ) -> Self | None:
        """None where there is too little to learn from."""
        if not judged.suffice:
            return None
        attributes, values, samples = tabulate(judged, features, parameters)
        if len(attributes) == 1:  # nothing tells any song from another
            return None
        dimensions = sum(kind == Kind.CONTEXT for kind, _ in attributes)
        network = learn_network(samples, dimensions, learner, parameters)
        # The contrast shapes the tables, but beside real dislikes it must not make liking seem rarer.
        disliked, liked = np.bincount(judged.relevant, judged.weights)
        contrast, relevance = parameters.contrast * liked, network.tables[0]
        relevance[..., 1] *= (disliked + contrast) / max(disliked, contrast)
        relevance /= relevance.sum(axis=-1, keepdims=True)
        return cls(attributes, values, network)

    def chances(self, values: States) -> Reals:
        """P(relevant | values) for each row of a table like that of `observe`."""
        states = self._states(values)
        # Many songs are alike in these attributes, and one of each kind will do.
        strides = np.cumprod([1, *(len(taken) + 1 for taken in self.values[:-1])])
        _, firsts, kinds = np.unique(np.einsum("ra,a->r", states, strides), True, True)
        chances: Reals = self._tree.posteriors(0, states[firsts])[kinds, 1]
        return chances

    def chances_of(self, features: SongFeatures, songs: Indices, context: int) -> Reals:
        return self.chances(observe(self.attributes, features, songs, context))

    def distribution(self, attribute: Attribute, given: Iterable[Trait]) -> dict[int, float]:
        """The probability of each known value of an attribute, given any others."""
        variable = self.attributes.index(attribute)
        posterior = self._tree.posteriors(variable, self._states(self.table([given])))[0]
        known = {
            value: float(p) for value, p in zip(self.values[variable], posterior, strict=True) if value >= 0
        }
        return {value: p / sum(known.values()) for value, p in known.items()}

    def traits(self) -> list[Trait]:
        """Every value that the profile tells apart."""
        return [
            Trait(attribute, value)
            for attribute, values in zip(self.attributes, self.values, strict=True)
            for value in values
            if 0 <= value < OTHER
        ]

    def table(self, questions: Iterable[Iterable[Trait]]) -> States:
        """A row of values for each set of traits."""
        columns = {attribute: column for column, attribute in enumerate(self.attributes)}
        rows = []
        for traits in questions:
            rows.append([-1] * len(columns))
            for attribute, value in traits:
                rows[-1][columns[attribute]] = value
        return np.array(rows, np.int8).reshape(-1, len(columns))

    @cached_property
    def _tree(self) -> JunctionTree:
        return JunctionTree(self.network)

    def _states(self, values: States) -> States:
        states = _numbering(self.values)
        states[:, -1] = -1
        return _translate(states, values)


def tabulate(
    judged: Judgements, features: SongFeatures, parameters: Parameters
) -> tuple[list[Attribute], list[list[int]], Samples]:
    """The attributes to learn over, the values that each takes, and the sample in those states."""
    sample = judged.with_contrast(features, parameters.contrast)
    attributes, observed = select_attributes(judged, sample, features, parameters.profile_tags)
    observed = np.column_stack([sample.relevant.astype(np.int8), observed])
    columns = np.arange(observed.shape[1])
    seen = np.zeros((len(columns), VALUE_SLOTS), bool)
    seen[columns, observed + 1] = True
    values = [(np.flatnonzero(slots) - 1).tolist() for slots in seen]
    states = _translate(_numbering(values), np.ascontiguousarray(observed))
    return (
        [RELEVANCE, *attributes],
        values,
        Samples(states, tuple(map(len, values)), sample.weights.astype(np.float64)),
    )


def _numbering(values: list[list[int]]) -> States:
    """Attribute × value: the value's state, or -1. Unknown, being -1, has the last column."""
    states = np.full((len(values), VALUE_SLOTS), -1, np.int8)
    for row, taken in zip(states, values, strict=True):
        if OTHER in taken:
            row[:] = taken.index(OTHER)
        row[taken] = np.arange(len(taken))
    return states


@njit(nogil=True, cache=True)
def _translate(numbering: States, values: States) -> States:
    states = np.empty_like(values)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            states[row, column] = numbering[column, values[row, column]]
    return states
