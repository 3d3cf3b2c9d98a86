"""Networks and samples whose truth is known, for the tests and the benchmark."""

import re
from collections.abc import Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from recommender.engine.networks.bayesian import BayesianNetwork, Parents
from recommender.engine.networks.learning import Samples


def read_bif(path: Path) -> BayesianNetwork:
    """A network from the bnlearn repository. pyAgrum's reader rounds to float32, and rejects Child."""
    text = path.read_text()
    declared = re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{ (.*?) \};", text)
    states = {name: listed.split(", ") for name, listed in declared}
    parents, tables = {}, {}
    for family, body in re.findall(r"probability \( (.*?) \) \{(.*?)\}", text, re.DOTALL):
        name, *given = re.split(r" \| |, ", family)
        table = np.zeros([len(states[member]) for member in (*given, name)])
        for condition, numbers in re.findall(r"(?:table|\((.*?)\)) (.*?);", body):
            row = tuple(
                map(list.index, [states[parent] for parent in given], condition.split(", "), strict=False)
            )
            table[row] = numbers.split(", ")
        parents[name] = tuple(map(list(states).index, given))
        tables[name] = table / table.sum(axis=-1, keepdims=True)  # the files have thirds as 0.3333333
    return BayesianNetwork(
        tuple(map(len, states.values())),
        tuple(parents[name] for name in states),
        tuple(tables[name] for name in states),
    )


def to_pyagrum(network: BayesianNetwork) -> Any:
    """The same network, with the same numbers for its variables."""
    import pyagrum

    twin = pyagrum.BayesNet()
    for variable, cardinality in enumerate(network.cardinalities):
        twin.add(f"v{variable}", cardinality)
    for variable, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        for parent in reversed(parents):  # its axes run the other way
            twin.addArc(parent, variable)
        twin.cpt(variable).fillWith(table.ravel().tolist())
    return twin


def with_random_tables(rng: Generator, cardinalities: Sequence[int], parents: Parents) -> BayesianNetwork:
    tables = [
        rng.dirichlet(np.full(cardinality, 0.7), [cardinalities[parent] for parent in own])
        for cardinality, own in zip(cardinalities, parents, strict=True)
    ]
    return BayesianNetwork(tuple(cardinalities), parents, tuple(tables))


def random_network(rng: Generator, cardinalities: Sequence[int], max_parents: int) -> BayesianNetwork:
    """Neither its variables nor any variable's parents are in a helpful order."""
    order = rng.permutation(len(cardinalities))
    parents = [
        tuple(rng.permutation(order[:place])[: rng.integers(max_parents + 1)].tolist())
        for place in np.argsort(order)
    ]
    return with_random_tables(rng, cardinalities, tuple(parents))


def draw(rng: Generator, network: BayesianNetwork, rows: int) -> Samples:
    values = np.zeros((rows, len(network.parents)), np.int8)
    for variable in TopologicalSorter(dict(enumerate(network.parents))).static_order():
        chances = network.tables[variable][tuple(values[:, network.parents[variable]].T)]
        values[:, variable] = (rng.random((rows, 1)) > chances.cumsum(axis=-1)[..., :-1]).sum(axis=1)
    return Samples(values, network.cardinalities, np.ones(rows))


def bic(samples: Samples, parents: Parents) -> float:
    """Straight from the definition, as a judge that shares nothing with the learners."""
    total = 0.0
    for variable, own in enumerate(parents):
        family = [*own, variable]
        counts = np.zeros([samples.cardinalities[member] for member in family])
        np.add.at(counts, tuple(samples.values[:, family].T), samples.weights)
        totals = np.broadcast_to(counts.sum(axis=-1, keepdims=True), counts.shape)
        seen = counts > 0
        total += counts[seen] @ np.log(counts[seen] / totals[seen])
        total -= np.log(samples.weights.sum()) / 2 * (counts.size - counts[..., 0].size)
    return float(total)
