"""Which songs go together: a sparse song × song matrix."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy.sparse import csr_array, diags_array, vstack

from ..arrays import Floats, Ints, Longs, Rows
from ..log import Log
from ..neighbours.kernel import Scoring, top_scores
from ..plan import Block
from ..sparse import as_matrix, as_rows, charts

BASKET = 40  # plays: a longer sitting is cut into pieces
LINKS, REGRESSORS = 50, 100
DOUBT = 1.0  # the weight of imagined sittings that have a song alone
RIDGE, SWEEPS = 1.0, 8


class Baskets(NamedTuple):
    """Sittings, and each listener's favourites, weighted so that each song has a length of nearly 1."""

    songs: Rows  # basket × song
    by_song: Rows

    @classmethod
    def of(cls, log: Log, favourites: Rows, song_count: int) -> Self:
        heard = log.songs >= 0
        songs, sittings = log.songs[heard], log.sittings[heard]
        pieces = np.cumsum((np.arange(len(songs)) - np.searchsorted(sittings, sittings)) % BASKET == 0)
        shape = int(pieces.max(initial=0)) + 1, song_count
        played = csr_array((np.ones(len(songs), np.float32), (pieces, songs)), shape)
        baskets = csr_array(vstack([played, as_matrix(favourites, song_count)], format="csr").sign())
        baskets = baskets[np.flatnonzero(np.diff(baskets.indptr) > 1)]
        weighted = diags_array((np.diff(baskets.indptr) + 2.0) ** -0.25) @ baskets
        lengths = np.sqrt(weighted.power(2).sum(axis=0) + DOUBT)
        units = csr_array(weighted @ diags_array(1 / lengths))
        return cls(as_rows(units), as_rows(csr_array(units.T)))


def nearest(block: Block, baskets: Baskets, threads: int) -> Rows:
    """For each song of the block, those with the greatest cosines."""
    song_count = baskets.by_song.row_count
    own = baskets.by_song.take(block.places(song_count))
    return top_scores(own, baskets.songs, song_count, REGRESSORS, Scoring(), None, threads)


def regress(block: Block, cosines: Rows) -> Rows:
    """Each song of the block on its nearest, as EASE does on all songs, with weights above 0."""
    targets = block.of(cosines.row_count)
    weights = _regress(*cosines, targets.start, targets.stop)
    return cosines.take(block.places(cosines.row_count))._replace(values=weights).where(weights > 0)


def links(regressions: Sequence[Rows]) -> Rows:
    """Song × song: its weight in predicting the other in a sitting, or among favourites; greatest first."""
    by_target = Rows.stack(regressions)
    return charts(as_matrix(by_target, by_target.row_count), LINKS)


@njit(nogil=True, cache=True, fastmath=True)
def _regress(starts: Longs, columns: Ints, cosines: Floats, first: int, stop: int) -> Floats:
    """Coordinate descent for each row. Two neighbours that are not each other's count as unrelated."""
    offset = starts[first]
    weights = np.zeros(starts[stop] - offset, np.float32)
    explained = np.zeros(len(starts) - 1, np.float32)  # of each song's cosine with the target
    for target in range(first, stop):
        entries = range(starts[target], starts[target + 1])
        for entry in entries:
            explained[columns[entry]] = 0
        for _ in range(SWEEPS):
            for entry in entries:
                song, weight = columns[entry], weights[entry - offset]
                change = max((cosines[entry] - explained[song] - RIDGE * weight) / (1 + RIDGE), -weight)
                if song != target and abs(change) > 1e-4:
                    weights[entry - offset] += change
                    for link in range(starts[song], starts[song + 1]):
                        explained[np.uint32(columns[link])] += change * cosines[link]
    return weights
