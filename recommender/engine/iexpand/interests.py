"""The interests, the songs in each, and where a walk from each one leads."""

from math import isqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Reals, Rows
from ..sparse import as_matrix, as_rows, charts
from .sampling import allocate

MOST_INTERESTS = 1_024
ROOM = 8  # below that, there are √(ROOM × likes) interests
MOST_LIKES = 2_000_000  # beyond this, the interests are learned from a sample of the listeners
RESTART = 0.5  # c: the chance, at each step, of going back to the listener's own interests
CHART_LENGTH = 500


class Interests(NamedTuple):
    fans: Rows  # song × interest: how many listeners like the song for that interest
    sizes: Floats  # by interest: the sum of those
    expansion: Floats  # interest × interest: the share of its time that a walk from one spends at the other
    charts: Rows  # interest × song: P(song | interest) × fondness, for its best songs

    @classmethod
    def train(cls, points: Rows, song_count: int) -> Self:
        liked = points.where(points.values > 0)
        lengths = np.diff(liked.starts)
        listeners = np.random.default_rng(0).permutation(np.flatnonzero(lengths))
        likes = liked.take(listeners[: np.searchsorted(np.cumsum(lengths[listeners]), MOST_LIKES) + 1])
        if likes.row_count < 2:  # an interest shows only in how listeners differ
            return cls.of(csr_array(np.empty((song_count, 0), np.float32)))
        count = min(MOST_INTERESTS, isqrt(ROOM * len(likes.columns)))
        by_song = csr_array(as_matrix(likes, song_count).T)
        return cls.of(allocate(by_song, count), by_song.sum(axis=1) / np.maximum(np.diff(by_song.indptr), 1))

    @classmethod
    def of(cls, fans: csr_array, fondness: Reals | float = 1.0) -> Self:
        """`fondness` is the mean points of each song's likes, which the sampler takes to be all alike."""
        fans = fans[:, np.flatnonzero(fans.sum(axis=0))]
        sizes = fans.sum(axis=0)
        song_given_interest = csr_array(fans.multiply(1 / sizes))
        interest_given_song = fans.multiply(1 / np.maximum(fans.sum(axis=1), 1e-9)[:, None])
        # A step leads from an interest to one of its songs, and on to one of that song's interests.
        graph = (song_given_interest.T @ interest_given_song).toarray()
        return cls(
            as_rows(fans),
            sizes.astype(np.float32),
            _walk(graph).astype(np.float32, order="C"),
            charts(csr_array(song_given_interest.multiply(np.reshape(fondness, (-1, 1)))), CHART_LENGTH),
        )

    def grown(self, song_count: int) -> Self:
        """For a catalogue that has had songs added."""
        return self._replace(fans=self.fans.padded(song_count))


def _walk(graph: Reals) -> Reals:
    """The limit of θ ← (1 − c) θ G + c θ₀ is θ₀ c (I − (1 − c) G)⁻¹, so one matrix serves every listener."""
    limit: Reals = np.maximum(RESTART * np.linalg.inv(np.eye(len(graph)) - (1 - RESTART) * graph), 0)
    return limit
