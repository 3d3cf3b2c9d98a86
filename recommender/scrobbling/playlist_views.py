"""The user's mixes as ListenBrainz's "created for you" playlists, in JSPF. Jellyfin's plugin syncs them."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.models import User
from accounts.services import public_address
from recommender.engine.query import Mode
from recommender.integrations import values
from recommender.models import Mix, Song
from recommender.selectors import outlets
from recommender.selectors import scrobbles as stored
from recommender.selectors.songs import LARGEST_ID

from .parameters import parse_page
from .protocol import ProtocolError, endpoint, token_of

CREATOR = "musicrec"
PLAYLIST_EXTENSION = "https://musicbrainz.org/doc/jspf#playlist"
RECORDING_URL = "https://musicbrainz.org/recording/"


@endpoint("GET")
def list_created_for(request: HttpRequest, name: str) -> dict[str, Any]:
    """As on ListenBrainz, the playlists in a listing have no tracks."""
    return _build_listing(request, _filter_filled_mixes(token_of(request, name).user))


@endpoint("GET")
def list_authored(request: HttpRequest, name: str) -> dict[str, Any]:
    """Always empty: a user cannot author a playlist here, or collaborate on one."""
    token_of(request, name)
    return _build_listing(request, Mix.objects.none())


@endpoint("GET")
def get_playlist(request: HttpRequest, playlist_id: str) -> dict[str, Any]:
    mixes = _filter_filled_mixes(token_of(request).user)
    pk = UUID(uuid).int if (uuid := values.uuid(playlist_id)) else 0
    if pk > LARGEST_ID or not (mix := mixes.filter(pk=pk).first()):
        raise ProtocolError("None of your playlists has this id.", 404)
    return _serialize_playlist(request, mix, [outlet.song for outlet in outlets.of_mix(mix).all])


def _filter_filled_mixes(user: User) -> QuerySet[Mix]:
    return user.mix_set.exclude(refreshed_at=None)


def _build_listing(request: HttpRequest, mixes: QuerySet[Mix]) -> dict[str, Any]:
    page = parse_page(request)
    playlists = [_serialize_playlist(request, mix, []) for mix in mixes[page]]
    return {
        "playlists": playlists,
        "playlist_count": mixes.count(),
        "offset": page.start,
        "count": len(playlists),
    }


def _serialize_playlist(request: HttpRequest, mix: Mix, songs: Sequence[Song]) -> dict[str, Any]:
    # The plugin syncs only the `source_patch` values that it knows, and only after `date` has changed.
    source_patch = "weekly-exploration" if mix.mode == Mode.DISCOVER else "weekly-jams"
    extension = {
        "public": False,
        "creator": CREATOR,
        "created_for": mix.user.username,
        "last_modified_at": mix.refreshed_at,
        "additional_metadata": {"algorithm_metadata": {"source_patch": source_patch}},
    }
    mbids = stored.mbids([song.pk for song in songs])
    playlist = {
        "identifier": public_address(request, f"/1/playlist/{UUID(int=mix.pk)}"),
        "title": f"{mix.name} ({CREATOR})",
        "creator": CREATOR,
        "date": mix.refreshed_at,
        "extension": {PLAYLIST_EXTENSION: extension},
        "track": [_serialize_track(song, mbids.get(song.pk)) for song in songs],
    }
    return {"playlist": playlist}


def _serialize_track(song: Song, mbid: str | None) -> dict[str, Any]:
    track = {
        "identifier": [RECORDING_URL + mbid] if mbid else [],
        "creator": song.credit,
        "title": song.title,
    }
    optional = {"album": song.album, "duration": round(1_000 * (song.duration or 0))}
    return track | {key: value for key, value in optional.items() if value}
