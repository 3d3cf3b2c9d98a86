"""When a reason or a profile may say that a user likes a song, or a kind of song."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Flags, Floats, Indices, Ints, locate
from .history import LIKED
from .neighbours.reduction import Matrix

MIN_LIKED_PLAYS = 2  # of an unrated song
MIN_SONGS_PER_KIND = 2
MIN_PLAY_SHARE = 0.02  # a kind with less of the plays is incidental, unless ratings say otherwise


class LikedSongs(NamedTuple):
    """The songs rated LIKED or higher, and the unrated ones played at least MIN_LIKED_PLAYS times."""

    songs: Ints  # ascending
    is_rated: Flags
    play_counts: Floats
    total_play_count: float  # of all the user's songs

    @classmethod
    def from_matrix(cls, own: Matrix, blocked_songs: Flags) -> Self:
        """`blocked_songs` flags the entries of `own` that are left out whatever their ratings and plays."""
        is_liked = np.where(own.nearest > 0, own.nearest >= LIKED, own.plays >= MIN_LIKED_PLAYS)
        kept = np.flatnonzero(is_liked & ~blocked_songs)
        return cls(own.songs[kept], own.nearest[kept] > 0, own.plays[kept], float(own.plays.sum()))

    def contains(self, songs: Indices) -> Flags:
        return locate(self.songs, songs) >= 0

    def supports_kind(self, is_of_kind: Flags, total_play_count: float | None = None) -> bool:
        """Whether the user can be said to like the kind that `is_of_kind` flags among `songs`.

        `total_play_count` replaces the count of all plays, for a statement about one context.
        """
        total = self.total_play_count if total_play_count is None else total_play_count
        has_share = self.play_counts[is_of_kind].sum() >= MIN_PLAY_SHARE * total
        return bool(np.count_nonzero(is_of_kind & (self.is_rated | has_share)) >= MIN_SONGS_PER_KIND)
