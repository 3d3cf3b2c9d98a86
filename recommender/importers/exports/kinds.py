"""Tells whose export a file is, by its first bytes or by the header of its table."""

import re
from collections.abc import Callable, Sequence
from typing import BinaryIO

from ..records import Records, UnreadableFileError
from ..table.cells import clean
from ..table.columns import Header, Table
from . import apple, exportify, itunes, lastfm_csv, own, rockbox, scrobbles, spotify, youtube

HEAD_BYTES = 2**19  # Takeout's HTML starts with a long style sheet

LISTENBRAINZ, SPOTIFY_LIBRARY = "listenbrainz-export", "spotify-library"
NAMES = {
    "spotify": "Spotify extended history",
    "spotify-account": "Spotify account data",
    SPOTIFY_LIBRARY: "Spotify library",
    lastfm_csv.FORMAT: "Last.fm",
    lastfm_csv.MINUTES_FORMAT: "Last.fm",
    LISTENBRAINZ: "ListenBrainz",
    apple.FORMAT: "Apple Music",
    "itunes": "iTunes library",
    "youtube-music": "YouTube Music",
    "rockbox": "Rockbox",
    "maloja": "Maloja",
    exportify.FORMAT: "Exportify",
    own.FORMAT: "musicrec",
}
TABLE_READERS: dict[str, Callable[[Table], Records]] = {
    lastfm_csv.FORMAT: lastfm_csv.scrobbles,
    lastfm_csv.MINUTES_FORMAT: lastfm_csv.scrobbles,
    apple.FORMAT: apple.activity,
    exportify.FORMAT: exportify.playlist,
    own.FORMAT: own.rows,
}

Reader = Callable[[BinaryIO], Records]
_PYLAST_KEYS = {b"timestamp", b"artist", b"title"}
# The first whose keys are all found.
_JSON: list[tuple[set[bytes], str, Reader]] = [
    ({b"ms_played", b"master_metadata_track_name"}, "spotify", spotify.extended),
    ({b"endTime", b"msPlayed"}, "spotify-account", spotify.account),
    ({b"bannedTracks"}, SPOTIFY_LIBRARY, spotify.library),
    ({b"tracks", b"artist", b"track", b"uri"}, SPOTIFY_LIBRARY, spotify.library),
    ({b"listened_at", b"track_metadata"}, LISTENBRAINZ, scrobbles.listenbrainz),
    ({b"score", b"recording_msid"}, LISTENBRAINZ, scrobbles.listenbrainz_feedback),
    ({b"score", b"recording_mbid"}, LISTENBRAINZ, scrobbles.listenbrainz_feedback),
    ({b"scrobbles", b"artists"}, "maloja", scrobbles.maloja),
    ({b"artist", b"name", b"uts"}, lastfm_csv.FORMAT, scrobbles.lastfm),
    (_PYLAST_KEYS | {b"album"}, lastfm_csv.FORMAT, scrobbles.read_pylast_scrobbles),
    (_PYLAST_KEYS | {b"artist_mbid", b"track_mbid", b"url"}, lastfm_csv.FORMAT, scrobbles.read_pylast_loves),
]
_KEY = re.compile(rb'"(\w{1,40})"\s*:')
_YOUTUBE = re.compile(rb'"header"\s*:\s*"YouTube')


def stream_reader(head: bytes) -> tuple[str, Reader] | None:
    """The format and reader of an export that is no table. `head` has no byte-order mark or padding."""
    if head.startswith((b"[", b"{")):
        keys = set(_KEY.findall(head))
        for needed, name, reader in _JSON:
            if needed <= keys:
                return name, reader
        if _YOUTUBE.search(head):
            return "youtube-music", youtube.history
    elif head.startswith(b"<"):
        if b"<plist" in head and b"<key>Tracks</key>" in head:
            return "itunes", itunes.library
        if b'class="outer-cell' in head and b"youtube.com" in head:
            raise UnreadableFileError(youtube.USE_JSON)
    return ("rockbox", rockbox.log) if rockbox.SIGNATURE.search(head[:4096] + b"\n") else None


def table_header(row: int, cells: Sequence[str]) -> Header | None:
    names = [clean(cell) for cell in cells]
    readers = (own.header, apple.header, exportify.header, lastfm_csv.header)
    return next(filter(None, (read(row, names) for read in readers)), None)
