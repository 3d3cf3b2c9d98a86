"""One vector for each song, by alternating least squares on implicit feedback (Hu, Koren and Volinsky).

Tags join the matrix as listeners who like what they are put on, and listeners join it as songs that their
friends like. So a song that few have played lands near its kind, and a listener near their friends.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from scipy.sparse import block_array, csr_array, diags_array

from ..arrays import Floats, Indices, Ints, Longs, Reals, Rows, best, look_up
from ..parameters import Parameters
from ..sparse import as_matrix, as_rows

MOST_VECTORS = 200_000
FEWEST_TAGGED = 5  # songs
TAG_POINTS, FRIEND_POINTS = 2.5, 2.0
MOST_POINTS = 2.5
ROUNDS, STEPS, FOLD_IN_STEPS = 8, 3, 8


class Factors(NamedTuple):
    vectors: Floats  # the best-liked songs come first
    songs: Ints  # the song of each of the first vectors; the rest are listeners'
    song_places: Ints  # 1 + the place of each song's vector; 0 for none
    listener_places: Ints  # the same for each listener who has friends
    gram: Floats  # VᵀV + λI

    @classmethod
    def train(
        cls, points: Rows, song_count: int, tags: Rows, friends: Rows, parameters: Parameters, threads: int
    ) -> Self:
        liking = as_matrix(points._replace(values=_certainty(points.values)), song_count)
        tagging = csr_array(as_matrix(tags, int(tags.columns.max(initial=0)) + 1).T)
        tagging = tagging[np.flatnonzero(np.diff(tagging.indptr) >= FEWEST_TAGGED)]
        tagging.data = TAG_POINTS * (0.5 + tagging.data)
        support = np.bincount(points.columns[points.values > 0], minlength=song_count) + np.minimum(
            np.bincount(tagging.indices, minlength=song_count), 1
        )
        songs = best(support.astype(np.float32), MOST_VECTORS)
        songs = songs[support[songs] > 1]
        sociable = np.flatnonzero(np.diff(friends.starts))
        circles = csr_array(
            as_matrix(friends, points.row_count).sign() + diags_array(np.ones(points.row_count))
        )
        blocks: Any = [[liking[:, songs], FRIEND_POINTS * circles[:, sociable]], [tagging[:, songs], None]]
        matrix = csr_array(parameters.confidence * block_array(blocks, format="csr"))
        vectors, gram = _factorise(matrix, parameters, threads)

        song_places, listener_places = np.zeros(song_count, np.int32), np.zeros(points.row_count, np.int32)
        song_places[songs] = 1 + np.arange(len(songs))
        listener_places[sociable] = 1 + len(songs) + np.arange(len(sociable))
        return cls(vectors, songs.astype(np.int32), song_places, listener_places, gram)

    def renumbered(self, kept_rows: Longs) -> Self:
        """For other listeners, each of whom had the given row here, or -1."""
        return self._replace(listener_places=look_up(self.listener_places, kept_rows))

    def fold_in(self, songs: Indices, points: Reals, circle: Indices, confidence: float) -> Floats:
        """The vector of a listener with these points. `circle` is they and their friends."""
        places = np.append(look_up(self.song_places, songs), look_up(self.listener_places, circle)) - 1
        weights = confidence * np.append(_certainty(points), np.full(len(circle), FRIEND_POINTS))
        vector = np.zeros((1, len(self.gram)), np.float32)
        row = Rows.single(places[places >= 0], weights[places >= 0])
        _improve(*row, self.vectors, self.gram, vector, FOLD_IN_STEPS)
        folded: Floats = vector[0]
        return folded

    def affinities(self, vector: Floats, places: Indices) -> Floats:
        """The product with the vector at each place; 0 for -1."""
        products: Floats = _products(self.vectors, places.astype(np.int32, copy=False), vector)
        return products


def _certainty(points: Reals) -> Floats:
    """One play says much, and only a listener's very favourites say more: up to four times as much."""
    certainty: Floats = (np.sign(points) + 3 * (points / MOST_POINTS) ** 5).astype(np.float32)
    return certainty


def _factorise(matrix: csr_array, parameters: Parameters, threads: int) -> tuple[Floats, Floats]:
    """The columns' vectors, and their Gram matrix."""
    random, size = np.random.default_rng(0), parameters.factors
    sides = as_rows(matrix), as_rows(csr_array(matrix.T))
    vectors = [
        np.float32(0.01) * random.standard_normal((side.row_count, size), np.float32) for side in sides
    ]

    def gram(of: Floats) -> Floats:
        return of.T @ of + parameters.penalty * np.eye(size, dtype=np.float32)

    with ThreadPoolExecutor(threads) as pool:
        for turn in range(2 * ROUNDS if matrix.nnz else 0):
            (starts, columns, values), own, others = sides[turn % 2], vectors[turn % 2], vectors[1 - turn % 2]
            shared = others, gram(others)
            jobs = [
                pool.submit(
                    _improve, starts[first : stop + 1], columns, values, *shared, own[first:stop], STEPS
                )
                for first, stop in pairwise(np.linspace(0, len(own), 8 * threads + 1).astype(int))
            ]
            for job in jobs:
                job.result()
    return vectors[1], gram(vectors[1])


@njit(nogil=True, cache=True, fastmath=True)
def _improve(
    starts: Indices, columns: Ints, weights: Floats, others: Floats, gram: Floats, vectors: Floats, steps: int
) -> None:
    """Conjugate-gradient steps on each row's (G + Σ |w| y yᵀ) x = Σ (1 + w) y, the last sum over w > 0."""
    size = len(gram)
    residual, direction = np.empty(size, np.float32), np.empty(size, np.float32)
    product = np.empty(size, np.float32)
    for row in range(len(vectors)):
        for j in range(size):  # assigning slices takes seconds to compile
            direction[j] = vectors[row, j]
        norm = np.float32(0)
        for step in range(steps + 1):  # the first finds the residual
            for i in range(size):
                total = np.float32(0)
                for j in range(size):
                    total += gram[i, j] * direction[j]
                product[i] = total
            for entry in range(starts[row], starts[row + 1]):
                other, weight, total = columns[entry], weights[entry], np.float32(0)
                for j in range(size):
                    total += others[other, j] * direction[j]
                total = abs(weight) * total - (
                    np.float32(1) + weight if step == 0 and weight > 0 else np.float32(0)
                )
                for j in range(size):
                    product[j] += total * others[other, j]
            if step:
                curvature = np.float32(0)
                for j in range(size):
                    curvature += direction[j] * product[j]
                for j in range(size):
                    vectors[row, j] += norm / curvature * direction[j]
                    residual[j] -= norm / curvature * product[j]
            else:
                for j in range(size):
                    residual[j] = -product[j]
            before, norm = norm, np.float32(0)
            for j in range(size):
                norm += residual[j] * residual[j]
            if norm < 1e-14:
                break
            kept = norm / before if step else np.float32(0)
            for j in range(size):
                direction[j] = residual[j] + kept * direction[j]


@njit(nogil=True, cache=True, fastmath=True)
def _products(vectors: Floats, places: Ints, vector: Floats) -> Floats:
    products = np.zeros(len(places), np.float32)
    for at, place in enumerate(places):
        if place >= 0:
            total = np.float32(0)
            for j in range(len(vector)):
                total += vectors[place, j] * vector[j]
            products[at] = total
    return products
