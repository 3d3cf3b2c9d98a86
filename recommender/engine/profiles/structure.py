"""Learns a profile's network so that a taste which changes with context changes for every feature.

Left to itself, a learner links a context to the one tag that shows it best. Tags that go with that one then
count as liked in every context. So relevance and the context are learned as one joint variable, which every
feature depends on, and parted again afterwards.
"""

from math import prod

import numpy as np

from ..networks.bayesian import BayesianNetwork
from ..networks.learning import Learner, Samples, learn
from ..networks.target import INSIST
from ..parameters import Parameters

MOST_JOINT_STATES = 12  # further dimensions are linked like any other attribute


def learn_network(
    samples: Samples, dimensions: int, learner: Learner, parameters: Parameters
) -> BayesianNetwork:
    """Variable 0 is relevance, and the next `dimensions` are the context, the most telling first."""
    if not dimensions:
        return learn(samples, learner, target=0, prior=parameters.prior, backoff=parameters.backoff)
    values, cardinalities, weights = samples
    joined = 2
    while joined <= dimensions and prod(cardinalities[: joined + 1]) <= MOST_JOINT_STATES:
        joined += 1
    shape = cardinalities[:joined]
    joint = np.ravel_multi_index(tuple(values[:, :joined].T), shape).astype(np.int8)
    samples = Samples(
        np.column_stack([joint, values[:, joined:]]), (prod(shape), *cardinalities[joined:]), weights
    )
    return _parted(learn(samples, learner, target=0, prior=parameters.prior, favour=INSIST), shape)


def _parted(network: BayesianNetwork, shape: tuple[int, ...]) -> BayesianNetwork:
    """The same distribution, with variable 0 as several variables of these cardinalities."""
    parts = tuple(range(len(shape)))
    cardinalities = (*shape, *network.cardinalities[1:])
    families = [
        tuple(new for old in own for new in ((old + parts[-1],) if old else parts)) for own in network.parents
    ]

    def axes(variables: tuple[int, ...]) -> list[int]:
        return [cardinalities[variable] for variable in variables]

    parents, tables = [], []
    for part in parts:  # the chain rule
        parents.append((*families[0], *parts[:part]))
        table = network.tables[0].reshape(*axes(parents[-1]), shape[part], -1).sum(axis=-1)
        tables.append(table / table.sum(axis=-1, keepdims=True))
    for own, table in zip(families[1:], network.tables[1:], strict=True):
        parents.append(own)
        tables.append(table.reshape(*axes(own), -1))
    return BayesianNetwork(cardinalities, tuple(parents), tuple(tables))
