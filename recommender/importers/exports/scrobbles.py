"""The JSON of the scrobbling services: Last.fm, ListenBrainz and Maloja."""

from collections.abc import Iterator
from datetime import MINYEAR, timedelta
from functools import partial
from itertools import count
from typing import Any, BinaryIO

from .. import listen_documents
from ..records import FEEDBACK, Pending, Record, Records, Rejected
from ..table import cells
from ..table.cells import CellError
from . import json_stream, values
from .values import each, get


def lastfm(stream: BinaryIO) -> Records:
    return each(_lastfm_tracks(stream), _lastfm)


def read_pylast_scrobbles(stream: BinaryIO) -> Records:
    return each(json_stream.items(stream), _parse_pylast_entry)


def read_pylast_loves(stream: BinaryIO) -> Records:
    return each(json_stream.items(stream), partial(_parse_pylast_entry, stars=values.LOVED))


def listenbrainz(stream: BinaryIO) -> Records:
    return each(json_stream.items(stream), _listen)


def listenbrainz_feedback(stream: BinaryIO) -> Records:
    return each(json_stream.items(stream), _feedback)


def maloja(stream: BinaryIO) -> Records:
    return each(json_stream.members(stream, "scrobbles"), _maloja)


def _lastfm_tracks(stream: BinaryIO) -> Iterator[tuple[int, Any] | Rejected]:
    numbers = count(1)
    for entry in json_stream.items(stream):
        if isinstance(entry, Rejected):
            yield entry
            continue
        page = get(entry[1], "recenttracks") or entry[1]
        tracks = page.get("track", page) if isinstance(page, dict) else page
        for track in tracks if isinstance(tracks, list) else [tracks]:  # a lone track comes without a list
            yield next(numbers), track


def _lastfm(row: int, track: Any) -> Record:
    artist = get(track, "artist", "#text") or get(track, "artist", "name")
    song = values.spelling(artist, get(track, "name"), get(track, "album", "#text"), get(track, "mbid"))
    return Record(row, song, at=values.instant(get(track, "date", "uts")))


def _parse_pylast_entry(row: int, entry: Any, stars: int | None = None) -> Record:
    song = values.spelling(*(get(entry, key) for key in ("artist", "title", "album", "track_mbid")))
    return Record(row, song, stars=stars, at=values.instant(get(entry, "timestamp")))


def _listen(row: int, listen: Any) -> Record:
    track = get(listen, "track_metadata")
    info = get(track, "additional_info")
    mbids = _ids(get(track, "mbid_mapping", "recording_mbid"), get(info, "recording_mbid"))
    msids = _ids(*(get(holder, "recording_msid") for holder in (listen, track, info)))
    artist, *names = listen_documents.names(listen)
    song = values.spelling(listen_documents.credit(listen) or artist, *names, *mbids[:1])
    at = values.instant(get(listen, "listened_at"))
    elapsed, played = (
        listen_documents.estimate_elapsed_seconds(listen),
        listen_documents.get_played_seconds(listen),
    )
    if elapsed and at.year > MINYEAR:  # nothing comes before it
        at -= timedelta(seconds=elapsed)
    return Record(row, song, at=at, played_seconds=played, lasted_seconds=elapsed, known_as=mbids + msids)


def _ids(*given: Any) -> tuple[str, ...]:
    return tuple(filter(None, (cells.mbid(value) for value in given if isinstance(value, str))))


def _feedback(row: int, entry: Any) -> Pending:
    score = values.number(get(entry, "score"))
    if score not in (1, -1):
        raise CellError("no verdict", "The score is neither 1 (loved) nor -1 (hated).")
    created = get(entry, "created")
    found = {name: "".join(_ids(get(entry, f"recording_{name}"))) for name in ("mbid", "msid")}
    found["stars"] = str(values.LOVED if score == 1 else values.DISLIKED)
    found["at"] = values.instant(created).isoformat() if created else ""
    return Pending(row, FEEDBACK, found)


def _maloja(row: int, member: tuple[str, Any]) -> Record:
    _, scrobble = member
    track = get(scrobble, "track")
    artists = get(track, "artists")
    artist = values.credit(list(map(values.text, artists))) if isinstance(artists, list) else artists
    album = get(track, "album", "albumtitle") or get(track, "album")
    return Record(
        row,
        values.spelling(artist, get(track, "title"), album),
        at=values.instant(get(scrobble, "time")),
        played_seconds=values.seconds(get(scrobble, "duration")) or None,
    )
