"""The tables of a network whose structure is known.

Each is the posterior mean under the uniform Dirichlet prior of Heckerman, Geiger and Chickering (1995). That
prior is the same joint distribution for every table, so equivalent graphs are fitted to equal distributions.
"""

import numpy as np

from .bayesian import BayesianNetwork, Parents
from .bits import pack
from .samples import Columns, count


def fit(
    columns: Columns, parents: Parents, prior: float, target: int | None = None, backoff: float = 0
) -> BayesianNetwork:
    """`prior` imagined observations are spread evenly over the cells of each table.

    Where a child of the target has other parents too, each row of its table gets `backoff` more, spread as
    naive Bayes would spread them. So a row with little data says what the target alone says, not nothing.
    """
    cardinalities = tuple(columns.cardinalities.tolist())
    tables = []
    for variable, own in enumerate(parents):
        family = (*own, variable)
        scope = sorted(family)
        size = count(columns, pack(scope))
        counts = columns.counts[:size].reshape([cardinalities[member] for member in scope])
        table = np.add(counts.transpose([scope.index(member) for member in family]), prior / size, order="C")
        if backoff and target in own:
            others = tuple(axis for axis, parent in enumerate(own) if parent != target)
            naive = table.sum(axis=others, keepdims=True)
            table += backoff * naive / naive.sum(axis=-1, keepdims=True)
        table /= table.sum(axis=-1, keepdims=True)
        tables.append(table)
    return BayesianNetwork(cardinalities, parents, tuple(tables))
