"""What the blend asks of every signal."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Flags, Floats, Indices, Longs, Reals
from ..listener import Listener
from ..query import Cause


class Term(NamedTuple):
    """One number that a signal gives each song. The blend weighs log(1 + value / knee), keeping the sign."""

    name: str
    knee: float
    prior: float  # its weight until some data set says otherwise, and its sign for good; 0 leaves that open


class Source(IntEnum):
    """Whose behaviour a signal's evidence comes from, which decides the songs that it counts for."""

    OWN = 0  # the user's, a friend's, or the song's features: every song
    CO_LISTENING = 1  # other users' links between songs: as far as shared taste supports the song
    POPULARITY = 2  # other users' counts: only songs that the user knows, or that enough others like


class Pool(NamedTuple):
    """Songs, with what most signals need to know of them."""

    songs: Longs
    artists: Longs
    own: Longs  # the place of each among the listener's own songs, or -1
    support: Floats  # `Source` × song: the factor, from 0 to 1, for the features from that source

    def take(self, places: Indices) -> Self:
        return type(self)(self.songs[places], self.artists[places], self.own[places], self.support[:, places])


class Signal(ABC):
    """Made anew for each request. It must cope with any listener, and any song of the live catalogue."""

    terms: ClassVar[tuple[Term, ...]]
    source: ClassVar[Source] = Source.OWN
    is_personal: ClassVar[bool] = True  # otherwise it gives a reason only for a song that has no other

    def __init__(self, listener: Listener) -> None:
        self.listener = listener

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        """False where all its terms would be 0, so that it costs nothing."""
        return True

    def suggest(self, allowed: Flags, depth: int) -> Iterable[Indices]:
        """Allowed songs that are worth scoring: some small multiple of `depth`, which is 10 or more."""
        return ()

    @abstractmethod
    def measure(self, pool: Pool) -> Sequence[Reals | Flags] | Reals:
        """Term × song, with 0 for no opinion. A song's values do not depend on the rest of the pool."""

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        """For each song, something true that speaks for it, if there is anything."""
        return [None] * len(pool.songs)

    def rarity(self, pool: Pool) -> Reals:
        """A factor for evidence of co-listening, of which a well-known song gathers some by chance."""
        return (self.listener.fans(pool.songs) + 1) ** np.float32(-0.5)

    def anchors(self, songs: Indices, told: Flags) -> list[int]:
        ids: list[int] = self.listener.catalogue.ids(np.where(told, songs, -1)).tolist()
        return ids
