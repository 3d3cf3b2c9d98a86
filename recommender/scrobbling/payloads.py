"""Reads and writes the protocol's listens."""

import json
from typing import Any

from recommender.importers import listen_documents
from recommender.importers.listen_documents import Scrobble
from recommender.importers.records import MAX_NAME_LENGTH, Spelling
from recommender.integrations import values
from recommender.services import history

from .protocol import ProtocolError

LARGEST_EXTRAS = 6_000  # bytes of `additional_info` to relay; ListenBrainz takes 10 KB a listen in all


def _extras(listen: Any) -> dict[str, Any]:
    metadata = values.mapping(values.mapping(listen).get("track_metadata"))
    return values.mapping(metadata.get("additional_info"))


def _as_sent(listen: Any) -> Spelling:
    names = listen_documents.names(listen)
    if not (spelling := values.spelling(*names, _extras(listen).get("recording_mbid"))):
        raise ProtocolError(
            f"artist_name or track_name missing, a placeholder, or over {MAX_NAME_LENGTH} characters"
        )
    return spelling


def spelling_of(listen: Any) -> Spelling:
    sent = _as_sent(listen)
    return sent._replace(artist=listen_documents.credit(listen) or sent.artist)


def scrobble_of(listen: Any) -> Scrobble:
    spelling, extras = spelling_of(listen), _extras(listen)
    if (stamp := values.number(listen.get("listened_at"), -1e15, 1e15)) is None:
        raise ProtocolError("listened_at missing, or not in seconds since 1970")
    if reason := history.implausible(stamp):
        raise ProtocolError(reason)
    metadata = track_metadata(_as_sent(listen), _relayable(extras))
    document = {"listened_at": int(stamp), "track_metadata": metadata}
    artist_mbids = extras.get("artist_mbids")
    return Scrobble(
        spelling=spelling,
        artist_name=metadata["artist_name"],
        has_artist_list=bool(listen_documents.credit(listen)),
        artist_mbid_count=len(set(map(values.uuid, artist_mbids)) - {""})
        if isinstance(artist_mbids, list)
        else 0,
        listened_at=int(stamp),
        duration=listen_documents.seconds(listen),
        played_seconds=listen_documents.get_played_seconds(listen),
        client=values.text(listen_documents.get_client(listen)),
        document=document,
    )


def track_metadata(spelling: Spelling, extras: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "artist_name": spelling.artist,
        "track_name": spelling.title,
        **({"release_name": spelling.album} if spelling.album else {}),
        "additional_info": (extras or {}) | ({"recording_mbid": spelling.mbid} if spelling.mbid else {}),
    }


def _relayable(extras: dict[str, Any]) -> dict[str, Any]:
    """Without malformed ids, for which ListenBrainz would refuse the play."""
    kept = {}
    for name, value in extras.items():
        if name.endswith("_mbid"):
            value = values.uuid(value)
        elif name.endswith("_mbids"):
            value = list(filter(values.uuid, value)) if isinstance(value, list) else None
        if value:
            kept[name] = value
    identifying = {name: kept[name] for name in listen_documents.IDENTIFYING if name in kept}
    return next(filter(_fits, (kept, identifying)), {})


def _fits(extras: dict[str, Any]) -> bool:
    try:
        return len(json.dumps(extras, allow_nan=False)) <= LARGEST_EXTRAS
    except ValueError:
        return False
