"""What the engine knows about songs. Inside it, a song is its place in the catalogue."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Indices, Longs, Records, locate


class Catalogue(NamedTuple):
    ids: Longs  # ascending
    artists: Longs
    works: Longs  # equal for the album, live and remixed versions of a song

    @classmethod
    def union(cls, *catalogues: Self) -> Self:
        columns = np.concatenate([np.empty((3, 0), np.int64), *catalogues], axis=1)
        return cls(*columns.take(np.unique(columns[0], return_index=True)[1], axis=1))

    def take(self, places: Indices) -> Self:
        return type(self)(*(column[places] for column in self))

    def without(self, other: Self) -> Self:
        return self.take(np.flatnonzero(locate(other.ids, self.ids) < 0))


class LiveCatalogue:
    """A snapshot's catalogue, followed by songs that have been added since."""

    def __init__(self, trained: Catalogue, *mentioned: Catalogue) -> None:
        self._trained = trained
        self._added: list[tuple[int, Catalogue]] = []  # each after the place of its first song
        self._length = len(trained.ids)
        for songs in mentioned:
            if len(songs.ids) and len(new := np.flatnonzero(self.locate(songs.ids) < 0)):
                self._added.append((self._length, songs.take(new)))
                self._length += len(new)

    def __len__(self) -> int:
        return self._length

    def locate(self, ids: Indices) -> Longs:
        """The place of each song id, or -1."""
        places = locate(self._trained.ids, ids)
        for first, songs in self._added:
            added = locate(songs.ids, ids)
            places = np.where(added < 0, places, added + first)
        return places

    def renumber(self, records: Records) -> Records:
        """The records with places where they had song ids."""
        places = self.locate(records["song"])
        known = places >= 0
        renumbered = records.compress(known)
        renumbered["song"] = places[known]
        return renumbered

    def take(self, places: Indices) -> tuple[Longs, Longs, Longs]:
        """The ids, artists and works of the songs at `places`."""
        return self._column(0, places), self._column(1, places), self._column(2, places)

    def ids(self, places: Indices) -> Longs:
        """0, which no song has, for a place of -1."""
        return np.where(places < 0, 0, self._column(0, places))

    def artists(self, places: Indices) -> Longs:
        return self._column(1, places)

    def _column(self, column: int, places: Indices) -> Longs:
        trained = self._trained[column]
        values = trained.take(places, mode="clip") if len(trained) else np.zeros(len(places), np.int64)
        for first, songs in self._added:
            later = (places >= first).nonzero()[0]
            values[later] = songs[column].take(places[later] - first, mode="clip")
        return values
