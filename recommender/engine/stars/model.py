"""Training: from everyone's ratings to the shared effects, and the pulls that hold the personal ones."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Indices, Ints, Longs, Reals, Records, locate, owners, sum_by
from ..catalogue import Catalogue
from ..features import SongFeatures
from ..history import History
from ..neighbours.prediction import MIDDLING_STARS
from .effects import CELLS, Shared, count_cells, personal, sweep
from .tastes import find_axes
from .traits import ARTIST, SONG, Traits
from .variances import PERSONAL, SHARED, Variances

IMAGINED_LISTENERS = 2  # who rate everything as middling, so that the mean is never one listener's
BUSY = 1_000  # ratings, from which summing a listener's effects on every request would take too long
MOST_SWEEPS = 60
TOLERANCE = 0.02  # stars, as the root mean square of what a sweep had to correct


class StarModel(NamedTuple):
    shared: Shared
    pulls: Floats  # of each rating in the history
    artist_ids: Longs  # of the artists with a row of shared effects, which follow those of the traits
    sway: Floats  # by row: how far one listener's pull moves its effect, given all other listeners
    shares: Reals  # of the ratings that have each cell of context
    busy: Longs  # listeners, ascending
    summaries: Floats  # for each of them, the traits' rows of their personal table

    @classmethod
    def fit(cls, history: History, catalogue: Catalogue, features: SongFeatures) -> Self:
        ratings, starts = history.ratings, history.rating_starts
        if not len(ratings):
            return cls._unrated()
        listeners, songs = owners(starts), ratings["song"]
        artists, raters = catalogue.artists[songs], np.flatnonzero(np.diff(starts))
        means = sum_by(listeners, ratings["stars"])[raters] / np.diff(starts)[raters]
        mean = float(means.sum() + IMAGINED_LISTENERS * MIDDLING_STARS) / (len(means) + IMAGINED_LISTENERS)
        traits = Traits.build(history, features)
        variances = Variances.learn(ratings, listeners, artists, mean, traits)

        model = cls._solve(history, catalogue, mean, traits, variances)
        loadings, unexplained = find_axes(model._residuals(history))
        if not loadings.size:
            return model
        return cls._solve(
            history, catalogue, mean, traits.with_tastes(loadings), variances.after_tastes(unexplained)
        )

    @classmethod
    def _solve(
        cls, history: History, catalogue: Catalogue, mean: float, traits: Traits, variances: Variances
    ) -> Self:
        ratings, starts = history.ratings, history.rating_starts
        listeners, songs = owners(starts), ratings["song"]
        artists, raters = catalogue.artists[songs], np.flatnonzero(np.diff(starts))
        artist_ids, artist_crowds = _crowds(artists, listeners)
        places, song_crowds = _crowds(songs, listeners)
        first_artist, first_song = len(traits.kinds), len(traits.kinds) + len(artist_ids)
        rows = np.full((len(catalogue.ids) + 1, 2), -1, np.int32)
        rows[:-1, 0] = _rows_of(artist_ids, catalogue.artists, first_artist)
        rows[places, 1] = first_song + np.arange(len(places))
        counts = count_cells(np.ascontiguousarray(ratings["context"]))
        table = np.zeros((first_song + len(places), 1 + np.count_nonzero(counts)), np.float32)
        shared = Shared(mean, traits, variances, table, np.where(counts, np.cumsum(counts > 0), 0), rows)

        pulls, random = np.zeros(len(ratings), np.float32), np.random.default_rng(0)
        for _ in range(MOST_SWEEPS):
            order, draws = random.permutation(raters), random.random(len(ratings))
            if sweep(shared, starts, ratings, artists, pulls, order, draws) < len(ratings) * TOLERANCE**2:
                break

        apart = variances.effects[PERSONAL, ARTIST:, 0].sum() + variances.noise
        spreads = variances.effects[SHARED, ARTIST:, 0].repeat([len(artist_ids), len(places)])
        others = np.concatenate([artist_crowds, song_crowds]) - 1
        sway = np.pad(spreads / (1 + spreads * others / apart), (first_artist, 0)).astype(np.float32)

        busy = np.flatnonzero(np.diff(starts) >= BUSY)
        summaries = np.empty((len(busy), first_artist, table.shape[1]), np.float32)
        for summary, listener in zip(summaries, busy, strict=True):
            own = slice(starts[listener], starts[listener + 1])
            summary[:] = summarise(shared, ratings[own], pulls[own])
        return cls(shared, pulls, artist_ids, sway, counts / len(ratings), busy, summaries)

    def _residuals(self, history: History) -> csr_array:
        """Listener × song: the mean of what is put down to noise and to that pair alone."""
        variances, shape = self.shared.variances, (history.listener_count, len(self.shared.rows))
        cells = owners(history.rating_starts), history.ratings["song"]
        sums, counts = (
            csr_array((values, cells), shape)
            for values in (self.pulls.astype(float), np.ones(len(self.pulls)))
        )
        sums.data *= variances.effects[PERSONAL, SONG, 0] + variances.noise / counts.data
        return sums

    @classmethod
    def _unrated(cls) -> Self:
        table, rows = np.zeros((1, 1), np.float32), np.full((1, 2), -1, np.int32)
        shared = Shared(
            MIDDLING_STARS, Traits.none(), Variances.prior(), table, np.zeros(CELLS, np.int64), rows
        )
        nobody = np.empty(0, np.int64)
        return cls(
            shared, np.empty(0, np.float32), nobody, table[0], np.zeros(CELLS), nobody, table[None][:0]
        )

    def rows(self, songs: Indices, artists: Longs) -> Ints:
        """Song × its artist's row of shared effects and its own. A new song may have a known artist."""
        unlisted = len(self.shared.rows) - 1
        rows = self.shared.rows.take(np.minimum(songs, unlisted), axis=0)
        if (new := songs >= unlisted).any():
            rows[new, 0] = _rows_of(self.artist_ids, artists[new], len(self.shared.traits.kinds))
        return rows


def summarise(shared: Shared, ratings: Records, pulls: Floats) -> Floats:
    """What these ratings of one listener add to their effects on traits."""
    no_artists = np.zeros(len(ratings), np.int64)
    table = personal(shared, shared.columns, ratings, no_artists, pulls, True).table
    return table[: len(shared.traits.kinds)]


def _crowds(subjects: Indices, listeners: Ints) -> tuple[Longs, Longs]:
    """The subjects that several listeners rated, and how many did. `listeners` ascend."""
    order = np.argsort(subjects, kind="stable")
    subjects, listeners = subjects[order].astype(np.int64), listeners[order]
    firsts = np.append(True, (np.diff(subjects) != 0) | (np.diff(listeners) != 0))
    distinct, crowds = np.unique(subjects[firsts], return_counts=True)
    return distinct[crowds > 1], crowds[crowds > 1]


def _rows_of(artist_ids: Longs, artists: Longs, first: int) -> Longs:
    places = locate(artist_ids, artists)
    return np.where(places < 0, -1, first + places)
