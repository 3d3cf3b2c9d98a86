from collections.abc import Collection

from django.db import DEFAULT_DB_ALIAS
from django.http import Http404

from accounts.models import User
from recommender.bulk import among
from recommender.models import Song, SongAlias
from recommender.prepared import Ids, Prepared, Slot

from .visibility import build_visibility_filter

LARGEST_ID = 2**31 - 1
TAGS = "songtag_set__tag"  # prefetch this for `Song.tag_names`

_COLUMNS = [field.attname for field in Song._meta.concrete_fields]
_BY_ID = Song.objects.filter(pk__in=Ids("ids")).values_list(*_COLUMNS)
_SONGS, _VISIBLE_SONGS = Prepared(_BY_ID), Prepared(_BY_ID.filter(build_visibility_filter(Slot("user"))))


def ids_by_key(keys: Collection[str]) -> dict[str, int]:
    """The songs that have, or once had, these identity keys."""
    found = dict(Song.objects.filter(key__in=among(keys)).values_list("key", "id"))
    aliases = SongAlias.objects.filter(key__in=among([key for key in keys if key not in found]))
    return found | dict(aliases.values_list("key", "song"))


def get_successor_ids(song_ids: Collection[int]) -> dict[int, int]:
    """Map each of `song_ids` that has been merged to the id of the song that was kept."""
    rows = SongAlias.objects.filter(former_id__in=among(song_ids)).values_list("former_id", "song")
    return {former_id: song_id for former_id, song_id in rows if former_id}


def by_id(ids: Collection[int], user: User | None = None) -> dict[int, Song]:
    """The song of each id, unless it is hidden from `user`. A merged song's id gives its successor."""
    wanted = {int(pk) for pk in ids if 0 < pk <= LARGEST_ID}
    if not wanted:
        return {}
    rows = _VISIBLE_SONGS(ids=wanted, user=user.pk) if user else _SONGS(ids=wanted)
    found = {row[0]: Song.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row) for row in rows}
    if missing := wanted - set(found):
        aliases = SongAlias.objects.filter(former_id__in=missing).select_related("song")
        if user:
            aliases = aliases.filter(build_visibility_filter(user, "song"))
        found |= {alias.former_id: alias.song for alias in aliases if alias.former_id}
    return found


def get_or_404(pk: int, user: User) -> Song:
    if song := by_id([pk], user).get(pk):
        return song
    raise Http404(f"No song has id {pk}.")
