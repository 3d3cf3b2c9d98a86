"""All that training reads."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .arrays import Indices, Longs, Reals, Rows, locate, offsets
from .catalogue import Catalogue
from .context import CLOCK, FIELD, SCHEMA, Schema
from .features import RawFeatures
from .history import PLAY, RATING, Events
from .umender.timbre import TimbreSource


class Links(NamedTuple):
    """Directed links between things of one kind, by id."""

    sources: Longs = np.empty(0, np.int64)
    targets: Longs = np.empty(0, np.int64)
    weights: Reals = np.empty(0)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def among(self, ids: Longs) -> Rows:
        """Source × target, by their places in `ids`; the heaviest first."""
        sources, targets = locate(ids, self.sources), locate(ids, self.targets)
        kept = np.flatnonzero((sources >= 0) & (targets >= 0) & (sources != targets))
        kept = kept[np.lexsort((-self.weights[kept], sources[kept]))]
        kept = kept[np.sort(np.unique(sources[kept] << 32 | targets[kept], return_index=True)[1])]
        return Rows(
            offsets(sources[kept], len(ids)),
            targets[kept].astype(np.int32),
            self.weights[kept].astype(np.float32),
        )


class Dataset(NamedTuple):
    """Listeners and songs are named by id. Events that name an unlisted one are ignored."""

    listener_ids: Longs  # ascending
    catalogue: Catalogue
    ratings: Events
    plays: Events
    features: RawFeatures | None = None
    reference_ids: Sequence[int] = ()  # listeners who inform lists and never ask for one
    timbre: TimbreSource | None = None
    friendships: Links = Links()
    similars: Links = Links()  # between songs, by Last.fm's score
    private_ids: Sequence[int] = ()  # listeners whose listening shapes only their own lists
    schema: Schema = SCHEMA

    def public(self) -> Self:
        return self._of(private=False)

    def private(self) -> Self:
        return self._of(private=True)

    def _of(self, *, private: bool) -> Self:
        if not (private or self.private_ids):
            return self
        ratings, plays = (
            events.where(np.isin(events.listeners, self.private_ids, invert=not private))
            for events in (self.ratings, self.plays)
        )
        return self._replace(ratings=ratings, plays=plays, private_ids=())

    def with_songs(self, places: Indices) -> Self:
        features = self.features and self.features._replace(measures=self.features.measures[:, places])
        return self._replace(catalogue=self.catalogue.take(places), features=features)

    @property
    def event_count(self) -> int:
        return len(self.ratings.records) + len(self.plays.records)

    @property
    def stated_mask(self) -> int:
        """The bits of a context that do not come from the clock."""
        return sum(FIELD << self.schema.shift(name) for name in self.schema.dimensions if name not in CLOCK)


NO_DATA = Dataset(
    np.empty(0, np.int64),
    Catalogue.union(),
    Events(np.empty(0, np.int64), np.empty(0, RATING)),
    Events(np.empty(0, np.int64), np.empty(0, PLAY)),
)
