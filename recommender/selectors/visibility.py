"""Which songs and artists a listener may see.

A song is hidden from a listener if it has contributions, all of them are private, and none is the listener's.
"""

from functools import lru_cache

import numpy as np
from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet
from django.http import Http404

from accounts.models import User
from recommender import bulk
from recommender.engine.arrays import Longs, locate
from recommender.engine.dataset import NO_DATA
from recommender.engine.query import HiddenSongs
from recommender.engine.remembering import remembered
from recommender.engine.snapshot import Snapshot
from recommender.models import (
    Artist,
    ArtistTag,
    ArtistTotal,
    Block,
    Song,
    SongContribution,
    VisibilityVersion,
)
from recommender.prepared import Prepared, Slot

MAX_CACHED_ID_SETS = 32
NO_USER_ID = 0

VERSION = VisibilityVersion.objects.values_list(Func("nonce", function="SUM", output_field=BigIntegerField()))
_VERSION = Prepared(VERSION)


def build_visibility_filter(user: User | Slot | int, song_field: str = "pk") -> Q:
    """Return a filter for rows whose song `user` may see. `song_field` is the column with the song's id."""
    contributions = SongContribution.objects.filter(song=OuterRef(song_field))
    revealing = contributions.filter(Q(user=user) | Q(user__keeps_listening_private=False))
    return Q(~Exists(contributions)) | Q(Exists(revealing))


def get_visible_songs(user: User) -> QuerySet[Song]:
    return Song.objects.filter(build_visibility_filter(user))


def get_visible_artists(user: User) -> QuerySet[Artist]:
    """Return the artists that have a song visible to `user`, come from a data set, or `user` has blocked."""
    sources = (
        get_visible_songs(user),
        ArtistTag.objects,
        ArtistTotal.objects,
        Block.objects.filter(user=user),
    )
    conditions = [Exists(rows.filter(artist=OuterRef("pk"))) for rows in sources]
    return Artist.objects.filter(Q(*conditions, _connector=Q.OR))


def get_artist_or_404(artist_id: int, user: User) -> Artist:
    if artist := get_visible_artists(user).filter(pk=artist_id).first():
        return artist
    raise Http404(f"No artist has id {artist_id}.")


def get_version() -> int:
    """Return a number that changes whenever any listener's hidden songs do; 0 if none was ever hidden."""
    [(version,)] = _VERSION()
    return int(version or 0)


def get_hidden_song_ids(user: User, version: int | None = None) -> Longs:
    """Return the ids of the songs hidden from `user`, ascending. Pass `version` to save its query."""
    if not (version := get_version() if version is None else version):
        return NO_DATA.catalogue.ids
    return _read_hidden_song_ids(version, _get_cache_user_id(user))


def get_hidden_songs(user: User, snapshot: Snapshot, version: int) -> HiddenSongs | None:
    """Return the songs hidden from `user` as the engine takes them, or None if there are none."""
    if not len(song_ids := get_hidden_song_ids(user, version)):
        return None
    # One cache entry for each set of ids, whatever its version, so that outdated arrays are freed.
    cached: dict[int, HiddenSongs] = remembered(snapshot, ("hidden songs", _get_cache_user_id(user)), dict)
    if not (hidden := cached.get(version)):
        indexes = locate(snapshot.catalogue.ids, song_ids)
        cached.clear()
        hidden = cached[version] = HiddenSongs(indexes[indexes >= 0], song_ids[indexes < 0])
    return hidden


def _get_cache_user_id(user: User) -> int:
    """The same songs are hidden from every listener who is not private, so they share a cache entry."""
    return user.pk if user.keeps_listening_private else NO_USER_ID


@lru_cache(maxsize=MAX_CACHED_ID_SETS)
def _read_hidden_song_ids(version: int, user_id: int) -> Longs:
    other_private_users = User.objects.filter(keeps_listening_private=True).exclude(pk=user_id)
    candidates = SongContribution.objects.filter(Q(user__in=other_private_users) | Q(user=None))
    hidden = candidates.exclude(build_visibility_filter(user_id, "song"))
    return np.unique(bulk.columns(hidden, ["song"], np.int64))
