"""A Subsonic server: Navidrome, gonic, Airsonic, supysonic and their kin."""

import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import md5
from typing import Any, NamedTuple

from recommender.identity import list_title_prefixes, words
from recommender.importers.exports.values import get, listed_credit
from recommender.importers.records import MAX_TAG_LENGTH, Features, Spelling

from . import http, values
from .http import DeniedError, NonsenseError, RefusedError, UnavailableError

VERSION = "1.13.0"  # the first with tokens; a server turns away a client that is newer than itself
LONGEST_ID = 255
LONGEST_PATH = 4_096
SONGS_A_PAGE = 250
ALBUMS_A_PAGE = 8
MAX_PLAYLIST_LENGTH = 10_000
LARGEST_SONG = 2**30
AUDIO_CHUNK = 256 * 2**10
_AUDIO = re.compile(r"audio/[\w.+-]+|video/(?:mp4|ogg|webm)|application/(?:ogg|octet-stream)", re.ASCII)


class NotFoundError(RefusedError):
    """The server says that it has no such thing."""


class _TokenRefusedError(RefusedError):
    """Servers that keep only hashes of passwords cannot check a token."""


_ERRORS: dict[float | None, tuple[type[http.ServiceError], str]] = {
    10: (_TokenRefusedError, "It wants a parameter that was not sent."),
    20: (UnavailableError, f"It no longer speaks version {VERSION} of the Subsonic API."),
    30: (UnavailableError, f"It is older than version {VERSION} of the Subsonic API."),
    40: (DeniedError, "It does not accept this name and password."),
    41: (_TokenRefusedError, "It does not accept this way of signing in."),
    42: (_TokenRefusedError, "It does not accept this way of signing in."),
    50: (RefusedError, "It does not allow this account to do that."),
    70: (NotFoundError, "It no longer has a song that it once listed."),
}


class Track(NamedTuple):
    id: str
    spelling: Spelling
    features: Features
    path: str
    rating: int  # 0 for none
    starred: bool
    starred_at: datetime | None


class Page(NamedTuple):
    tracks: list[Track]
    ids: list[str]  # of all the songs or albums on it, usable or not
    is_complete: bool = True  # False if the server refused an album, or its response had no result element


class Playlist(NamedTuple):
    id: str
    name: str
    song_count: int


class Audio(NamedTuple):
    status: int
    headers: dict[str, str]
    chunks: Iterator[bytes]


@dataclass
class Subsonic:
    address: str
    username: str
    password: str = field(repr=False)
    sends_password: bool = False

    def sign_in(self) -> None:
        """Check the credentials. The password itself is sent only to a server that cannot take a token."""
        self.sends_password = False
        try:
            self.ping()
        except _TokenRefusedError:
            self.sends_password = True
            self.ping()

    def ping(self) -> None:
        self._call("ping")

    def songs(self, offset: int) -> Page:
        """Empty where the server cannot search for everything."""
        try:
            found = self._call(
                "search3", query="", artistCount=0, albumCount=0, songCount=SONGS_A_PAGE, songOffset=offset
            )
        except RefusedError:
            if offset:
                raise
            return Page([], [])
        songs = _listed(found, "searchResult3", "song")
        return Page(_tracks(songs), _ids(songs), "searchResult3" in found)

    def songs_by_album(self, offset: int) -> Page:
        found = self._call("getAlbumList2", type="alphabeticalByName", size=ALBUMS_A_PAGE, offset=offset)
        album_ids = _ids(_listed(found, "albumList2", "album"))[:ALBUMS_A_PAGE]
        tracks, is_complete = [], "albumList2" in found
        for album_id in album_ids:
            try:
                tracks += _tracks(_listed(self._call("getAlbum", id=album_id), "album", "song"))
            except RefusedError:  # one album must not fail the whole sync
                is_complete = False
        return Page(tracks, album_ids, is_complete)

    def has_lost(self, track_id: str) -> bool:
        """True only if the server says so."""
        try:
            self._call("getSong", id=track_id)
        except RefusedError as error:
            return isinstance(error, NotFoundError)
        return False

    def list_playlists(self) -> list[Playlist]:
        """Return the playlists that this account owns."""
        return [
            Playlist(
                playlist_id,
                values.text(playlist.get("name")),
                int(values.number(playlist.get("songCount"), 0, MAX_PLAYLIST_LENGTH) or 0),
            )
            for playlist in _listed(self._call("getPlaylists"), "playlists", "playlist")
            if values.text(playlist.get("owner")).casefold() in ("", self.username.casefold())
            and (playlist_id := values.text(playlist.get("id"), LONGEST_ID))
        ]

    def create_playlist(self, name: str, track_ids: Sequence[str]) -> None:
        """Create a playlist. Before API version 1.14 the response does not contain its id."""
        self._call("createPlaylist", name=name, songId=list(track_ids))

    def replace_playlist_tracks(self, playlist: Playlist, track_ids: Sequence[str]) -> None:
        if track_ids:
            self._call("createPlaylist", playlistId=playlist.id, songId=list(track_ids))
        elif indices := list(range(playlist.song_count)):  # createPlaylist may ignore an empty songId
            self._call("updatePlaylist", playlistId=playlist.id, songIndexToRemove=indices)

    def rename_playlist(self, playlist: Playlist, name: str) -> None:
        self._call("updatePlaylist", playlistId=playlist.id, name=name)

    def delete_playlist(self, playlist: Playlist) -> None:
        self._call("deletePlaylist", id=playlist.id)

    @contextmanager
    def audio(self, track_id: str, byte_range: str = "") -> Iterator[Audio]:
        """The file as it is stored, since a server cannot seek in what it transcodes."""
        asked = self._credentials() | {"id": track_id, "format": "raw"}
        headers = {"Range": byte_range} if byte_range else {}
        with http.opened("GET", self._url("stream"), headers, params=asked) as reply:
            status, kind = reply.status_code, reply.headers.get("Content-Type", "").partition(";")[0]
            passed = {
                name: value
                for name in ("Accept-Ranges", "Content-Length", "Content-Range")
                if (value := reply.headers.get(name)) and value.isascii()
            }
            if status == 416:
                yield Audio(status, passed | {"Content-Length": "0"}, iter(()))
            elif status in (200, 206) and _AUDIO.fullmatch(kind):
                yield Audio(status, passed | {"Content-Type": kind}, _limited(reply.iter_raw(AUDIO_CHUNK)))
            else:
                _unwrap(http.read(reply))
                raise NonsenseError

    def _call(self, method: str, **parameters: Any) -> dict[str, Any]:
        # As a form, which keeps credentials out of the server's log and has room for a long playlist.
        return _unwrap(http.call("POST", self._url(method), data=self._credentials() | parameters))

    def _url(self, method: str) -> str:
        return f"{self.address}/rest/{method}.view"

    def _credentials(self) -> dict[str, str]:
        common = {"u": self.username, "v": VERSION, "c": "musicrec", "f": "json"}
        if self.sends_password:
            return common | {"p": f"enc:{self.password.encode().hex()}"}
        salt = secrets.token_hex(8)
        return common | {"s": salt, "t": md5(f"{self.password}{salt}".encode()).hexdigest()}


def _unwrap(answer: http.Answer) -> dict[str, Any]:
    body = values.mapping(answer.body.get("subsonic-response"))
    if body.get("status") == "ok":
        return body
    if body.get("status") != "failed":
        raise NonsenseError(answer.status)
    code = values.number(get(body, "error", "code"), 0, 999)
    kind, message = _ERRORS.get(code, (RefusedError, "It reported an error. Its own log may say which."))
    raise kind(message)


def _limited(chunks: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > LARGEST_SONG:
            raise UnavailableError(f"The song is larger than {LARGEST_SONG // 2**30} GB.")
        yield chunk


def _listed(body: dict[str, Any], outer: str, inner: str) -> list[dict[str, Any]]:
    return values.mappings(get(body, outer, inner))


def _ids(items: list[dict[str, Any]]) -> list[str]:
    return [values.text(item.get("id"), LONGEST_ID) for item in items]


def _tracks(songs: list[dict[str, Any]]) -> list[Track]:
    return [
        Track(
            track_id,
            spelling,
            _features(song),
            values.text(song.get("path"), LONGEST_PATH),
            int(values.number(song.get("userRating"), 1, 5) or 0),
            bool(song.get("starred")),
            _time(song.get("starred")),
        )
        for song, track_id in zip(songs, _ids(songs), strict=True)
        if track_id
        and song.get("type") not in ("podcast", "audiobook", "video")
        and (spelling := _spelling(song))
    ]


def _spelling(song: dict[str, Any]) -> Spelling | None:
    """By OpenSubsonic's list of artists if there is one, since the server's scrobbles go by that."""
    artists = [artist.get("name") for artist in values.mappings(song.get("artists"))]
    credit = listed_credit(artists, song.get("displayArtist") or song.get("artist"))
    return values.spelling(
        credit or song.get("artist"), _get_title(song), *map(song.get, ("album", "musicBrainzId"))
    )


def _get_title(song: dict[str, Any]) -> str:
    """Return the title as Navidrome scrobbles it, unless a recording MBID can match the scrobble.

    Navidrome appends the subtitle tag to `title`, but not to `sortName` or to its scrobbles.
    """
    title = values.text(song.get("title"))
    prefixes = [] if values.uuid(song.get("musicBrainzId")) else list_title_prefixes(title)
    return next((each for each in prefixes if words(each) == words(values.text(song.get("sortName")))), title)


def _features(song: dict[str, Any]) -> Features:
    genres = [genre.get("name") for genre in values.mappings(song.get("genres"))] or [song.get("genre")]
    year = values.number(song.get("year"), 1000, 2100)
    return Features(
        year=int(year) if year else None,
        duration=values.number(song.get("duration"), 1, 86_400),
        tempo=values.number(song.get("bpm"), 20, 400),
        tags=tuple(name for genre in genres if (name := values.text(genre, MAX_TAG_LENGTH))),
    )


def _time(value: Any) -> datetime | None:
    try:
        at = datetime.fromisoformat(values.text(value))
    except ValueError:
        return None
    return at if at.tzinfo else at.replace(tzinfo=UTC)
