"""Where a listener can hear a song: in their library, or through a search."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import F, QuerySet

from accounts.models import User
from recommender import bulk
from recommender.engine.arrays import Longs
from recommender.models import Connection, LibraryTrack, Mix, OutsideService, SearchChoice, Song
from recommender.search_links import DEFAULT_SERVICE, SearchService, search_link

from . import songs


def music_server(user: User) -> QuerySet[Connection]:
    """The listener's account, unless it was given for an address that the admin has since replaced."""
    return Connection.objects.filter(
        user=user, service__kind=OutsideService.Kind.SUBSONIC, address=F("service__address")
    )


def library(user: User) -> QuerySet[LibraryTrack]:
    return LibraryTrack.objects.filter(connection__in=music_server(user))


def playable_ids(user: User) -> Longs | None:
    """For `Query.among`. None for a listener without a library."""
    ids = np.fromiter(library(user).values_list("song", flat=True).iterator(bulk.CHUNK), np.int64)
    return np.unique(ids) if len(ids) else None


def tracks_of(user: User, song_ids: Collection[int]) -> dict[int, LibraryTrack]:
    """Of several files of one song, the one that the server listed most recently."""
    tracks = library(user).filter(song__in=bulk.among(song_ids)).order_by("seen_at", "-id")
    return {track.song_id: track for track in tracks}


def search_service(user: User) -> SearchService:
    chosen = SearchChoice.objects.filter(user=user).values_list("service", flat=True).first()
    return SearchService(chosen or DEFAULT_SERVICE)


def in_order(song_ids: Collection[int], user: User | None = None) -> list[Song]:
    """Without those that have been deleted, merged into an earlier one, or hidden from `user`."""
    found = songs.by_id(song_ids, user)
    return list(dict.fromkeys(found[pk] for pk in song_ids if pk in found))


class Outlet(NamedTuple):
    song: Song
    track: LibraryTrack | None
    link: str


@dataclass(frozen=True)
class Outlets:
    by_song: dict[int, Outlet]  # in the order of the list
    service: SearchService

    @property
    def all(self) -> list[Outlet]:
        return list(self.by_song.values())

    @property
    def missing(self) -> list[Song]:
        return [outlet.song for outlet in self.all if not outlet.track]


def of(user: User, listed: Iterable[Song]) -> Outlets:
    by_id = {song.pk: song for song in listed}
    tracks, service = tracks_of(user, by_id), search_service(user)
    return Outlets(
        {
            pk: Outlet(song, tracks.get(pk), search_link(service, song.credit, song.title))
            for pk, song in by_id.items()
        },
        service,
    )


def of_mix(mix: Mix) -> Outlets:
    """Without what the listener has blocked since it was filled."""
    blocked = set(mix.user.block_set.filter(until=None).values_list("song", "artist"))
    listed = in_order(mix.song_ids, mix.user)
    return of(
        mix.user, (song for song in listed if blocked.isdisjoint({(song.pk, None), (None, song.artist_id)}))
    )
