"""What songs sound like: their tags, and the bands that their year, tempo and loudness fall in."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .arrays import Flags, Indices, Ints, Longs, Reals, Rows, owners
from .sparse import as_rows

States = NDArray[np.int8]  # -1 for unknown


class Banding(NamedTuple):
    name: str
    thresholds: tuple[float, ...]
    labels: tuple[str, ...]


BANDINGS = (
    Banding(
        "decade", tuple(range(1960, 2030, 10)), ("pre-1960", *(f"{year}s" for year in range(1960, 2030, 10)))
    ),
    Banding("tempo", (95, 125), ("slow", "medium", "fast")),
    Banding("loudness", (-12, -7), ("quiet", "moderate", "loud")),
)
FAINTEST_TAG = 0.1  # as a share of the strongest
FAINTEST_BORROWED_TAG = 0.5


class Tagging(NamedTuple):
    """Tags on songs or on artists, all by id."""

    subjects: Longs
    tags: Longs
    weights: Reals


class RawFeatures(NamedTuple):
    measures: Reals  # a row for each banding and a column for each song; NaN for unknown
    song_tags: Tagging
    artist_tags: Tagging
    tag_ids: Mapping[str, int] = {}  # by key; those of `trained.cues` are enough

    @classmethod
    def none(cls, song_count: int) -> Self:
        untagged = Tagging(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(np.full((len(BANDINGS), song_count), np.nan), untagged, untagged)


class SongFeatures(NamedTuple):
    bands: States  # banding × song
    tags: Rows  # song × tag id: its weight, as a share of the song's greatest
    described: Ints  # the songs of which anything is known
    is_described: Flags  # by song; lastly false, for a song that is not listed

    @classmethod
    def build(cls, raw: RawFeatures, song_ids: Longs, artist_ids: Longs) -> Self:
        """A song without tags borrows its artist's, or else those that the artist's other songs share."""
        bands = np.array(
            [
                np.where(np.isnan(values), -1, np.digitize(values, banding.thresholds))
                for banding, values in zip(BANDINGS, raw.measures, strict=True)
            ],
            np.int8,
        )
        artists, artist_of = np.unique(artist_ids, return_inverse=True)
        width = 1 + int(max(raw.song_tags.tags.max(initial=0), raw.artist_tags.tags.max(initial=0)))
        songs = np.arange(len(song_ids))
        by_artist = csr_array((np.ones(len(songs)), (artist_of, songs)), (len(artists), len(songs)))

        own = _strong(_matrix(raw.song_tags, song_ids, width), FAINTEST_TAG)
        given = _strong(_matrix(raw.artist_tags, artists, width), FAINTEST_TAG)
        lent = _or_else(given, _strong(by_artist @ own.sign(), FAINTEST_BORROWED_TAG))
        tags = _or_else(own, lent[artist_of])
        is_described = np.append((np.diff(tags.indptr) > 0) | (bands >= 0).any(axis=0), False)
        return cls(bands, as_rows(tags), np.flatnonzero(is_described).astype(np.int32), is_described)

    def describes(self, songs: Indices) -> Flags:
        return self.is_described.take(songs, mode="clip")

    def tagged(self, tag: int, state: int) -> Flags:
        """By song: whether it is in this one of the `tag_states`."""
        starts, marked = self.tags.starts, np.zeros(self.tags.row_count, np.bool_)
        marked[starts.searchsorted(np.flatnonzero(self.tags.columns == tag), "right") - 1] = True
        return marked if state else ~marked & (starts[1:] > starts[:-1])

    def tag_states(self, tags: Indices, songs: Indices) -> States:
        """Song × tag: 1 or 0, and unknown for a song with no tags at all."""
        places = np.full(tags.max(initial=0) + 2, len(tags), np.int32)
        places[tags] = np.arange(len(tags))
        return _tag_states(self.tags, places, songs.astype(np.int64))[:, :-1]


@njit(nogil=True, cache=True)
def _tag_states(tags: Rows, places: Ints, songs: Longs) -> States:
    """The last of `places` stands for all later tags, and names a spare column that takes the unwanted."""
    states = np.zeros((len(songs), places[-1] + 1), np.int8)
    for row, song in enumerate(songs):
        if tags.starts[song] == tags.starts[song + 1]:
            states[row] = -1
        for entry in range(tags.starts[song], tags.starts[song + 1]):
            states[row, places[min(int(tags.columns[entry]), len(places) - 1)]] = 1
    return states


def _matrix(tagging: Tagging, ids: Longs, width: int) -> csr_array:
    listed = np.isin(tagging.subjects, ids)
    cells = np.searchsorted(ids, tagging.subjects[listed]), tagging.tags[listed]
    return csr_array((tagging.weights[listed], cells), (len(ids), width))


def _strong(matrix: csr_array, share: float) -> csr_array:
    """Each weight as a share of the greatest in its row, if it is at least this share."""
    rows = owners(matrix.indptr.astype(np.int64))
    greatest = np.zeros(matrix.shape[0])
    np.maximum.at(greatest, rows, matrix.data)
    shares = np.divide(matrix.data, greatest[rows], out=np.ones(len(rows)), where=greatest[rows] > 0)
    keep = shares >= share
    return csr_array((shares[keep], (rows[keep], matrix.indices[keep])), matrix.shape)


def _or_else(first: csr_array, second: csr_array) -> csr_array:
    """The rows of `first`, and of `second` where those are empty."""
    return csr_array(first + second.multiply((np.diff(first.indptr) == 0)[:, None]))
