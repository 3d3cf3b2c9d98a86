"""What a ListenBrainz listen says, whether a player sends it or an export holds it."""

from typing import Any, NamedTuple

from .exports import values
from .exports.values import get
from .records import SHORTEST_PLAY, Spelling

JELLYFIN = "listenbrainz plugin for jellyfin"  # its `listened_at` is always the stop
# Their `listened_at` is the start if the app gave the server one, and otherwise the time of the app's call.
SUBSONIC_SERVERS = ("navidrome", "gonic")
COMPLETE_PLAY_SHARE = 0.8
# The parts of `additional_info` without which a listen would be read as another play.
IDENTIFYING = ("artist_names", "submission_client", "duration_ms", "duration", "duration_played")


class Scrobble(NamedTuple):
    """A validated listen that a player has sent."""

    spelling: Spelling
    artist_name: str  # as sent; `spelling.artist` is built from `artist_names` if `has_artist_list`
    has_artist_list: bool
    artist_mbid_count: int
    listened_at: int
    duration: int | None
    played_seconds: int | None
    client: str  # in lower case
    document: dict[str, Any]  # as the relay passes it on


def _extra(listen: Any, name: str) -> Any:
    return get(listen, "track_metadata", "additional_info", name)


def names(listen: Any) -> tuple[Any, Any, Any]:
    """The artist, title and album as given, still to be checked."""
    track = get(listen, "track_metadata")
    return get(track, "artist_name"), get(track, "track_name"), get(track, "release_name")


def credit(listen: Any) -> str:
    return values.listed_credit(_extra(listen, "artist_names"), names(listen)[0])


def seconds(listen: Any) -> int | None:
    """The song's length."""
    return values.seconds(_extra(listen, "duration_ms"), 1000) or values.seconds(_extra(listen, "duration"))


def get_client(listen: Any) -> str:
    """Return `submission_client` in lower case."""
    return values.text(_extra(listen, "submission_client")).strip().lower()


def get_played_seconds(listen: Any) -> int | None:
    """Return `duration_played`, or None if it is missing or 0, or would make a complete short song a skip."""
    played, duration = values.seconds(_extra(listen, "duration_played")), seconds(listen)
    if played and duration and COMPLETE_PLAY_SHARE * duration <= played < SHORTEST_PLAY:
        return None
    return played or None


def estimate_elapsed_seconds(listen: Any) -> int | None:
    """Return the seconds from the start of the play to `listened_at`, or None unless that is the stop."""
    return (seconds(listen) or 0) if get_client(listen) == JELLYFIN else None
