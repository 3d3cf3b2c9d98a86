"""Axes of taste that no tag names, from what the other effects leave unexplained.

It is matrix factorisation by variational Bayes, one axis at a time. An axis is kept only if it predicts
ratings that were held back from it, so data with no such structure gets none, and pays for one try.
"""

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Flags, Reals, owners

MOST_AXES = 8
FIRST_STEPS, LATER_STEPS, PASSES = 20, 3, 3
HELD_BACK, FEWEST_HELD_BACK = 0.15, 30
STANDARD_ERRORS = 2  # by which an axis must help


def find_axes(residuals: csr_array) -> tuple[Reals, float]:
    """From listener × song: song × axis, and the share of the variance that is still unexplained.

    The axes are in stars, for listeners whose weights on them have a variance of 1.
    """
    random, song_count = np.random.default_rng(0), residuals.shape[1]
    held = random.random(residuals.nnz) < HELD_BACK
    search = _Search(residuals)
    axes: list[tuple[Reals, Reals]] = []
    while len(axes) < MOST_AXES and held.sum() >= FEWEST_HELD_BACK and search.left[held].any():
        before = search.left[held] ** 2
        start = random.normal(0, np.sqrt(before.mean() / MOST_AXES), song_count)
        axis = search.improve(start, ~held, float(before.mean()), FIRST_STEPS)
        left = search.left - search.product(*axis)
        gains = before - left[held] ** 2
        if gains.mean() <= STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
            break
        search.left = left
        axes.append(axis)
    if not axes:
        return np.empty((song_count, 0)), 1.0

    noise = float(np.mean(search.left[held] ** 2))
    for number in list(range(len(axes))) * PASSES:
        search.left = search.left + search.product(*axes[number])
        axes[number] = search.improve(axes[number][1], np.ones_like(held), noise, LATER_STEPS)
        search.left -= search.product(*axes[number])
    return np.column_stack([loadings for _, loadings in axes]), noise / np.mean(residuals.data[held] ** 2)


class _Search:
    def __init__(self, residuals: csr_array) -> None:
        self.left: Reals = residuals.data
        self._matrix, self._listeners = residuals, owners(residuals.indptr.astype(np.int64))

    def product(self, weights: Reals, loadings: Reals) -> Reals:
        products: Reals = weights[self._listeners] * loadings[self._matrix.indices]
        return products

    def improve(self, loadings: Reals, seen: Flags, noise: float, steps: int) -> tuple[Reals, Reals]:
        """The listeners' weights and the songs' loadings for one axis, fitted to what is left and `seen`."""
        layout = self._matrix.indices, self._matrix.indptr
        precisions: csr_array = csr_array((seen / noise, *layout), self._matrix.shape)
        evidence = csr_array((precisions.data * self.left, *layout), self._matrix.shape)
        squares: Reals = loadings**2
        doubts: Reals  # the variances that are left
        for _ in range(steps):
            doubts = 1 / (1 + precisions @ squares)
            weights = doubts * (evidence @ loadings)
            doubts = 1 / (MOST_AXES / noise + precisions.T @ (weights**2 + doubts))
            loadings = doubts * (evidence.T @ weights)
            squares = loadings**2 + doubts
        return weights, loadings
