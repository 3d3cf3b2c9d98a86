"""Stand-ins for outside services, on loopback, written from each one's documentation."""

import json
import time
from contextlib import suppress
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

SECRET = "s3cret-of-the-service"


class StandIn:
    """`answer` gives a body, or (status, body, headers). A `fault` answers in its place."""

    def __init__(self):
        self.requests, self.fault = [], None
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    stand_in._serve(self)

            do_POST = do_GET  # noqa: N815

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, handler):
        url, headers = urlsplit(handler.path), handler.headers
        body = handler.rfile.read(int(headers.get("Content-Length", 0))).decode()
        lists = parse_qs(body if "form" in headers.get("Content-Type", "") else url.query, True)
        fields = {name: values[0] for name, values in lists.items()}
        request = SimpleNamespace(path=url.path, headers=headers, body=body, fields=fields, lists=lists)
        request.received_at = time.monotonic()
        self.requests.append(request)
        reply = (self.fault or self.answer)(request)
        if reply is None:  # hangs up
            return
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        handler.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(content)


# Each with a word of what the admin is told.
FAULTS = {
    "down": (lambda request: None, "cannot be reached"),
    "slow": (lambda request: time.sleep(1), "did not answer"),
    "broken": (lambda request: (503, f"<h1>{request.fields} {request.headers}".encode(), {}), "503"),
    "a web page": (lambda request: b"<html>Welcome", "no sense"),
    "other JSON": (lambda request: {"status": [], "subsonic-response": 1, "toptags": 1}, "no sense"),
    "endless": (lambda request: b" " * 9 * 2**20, "larger than"),
    "moved": (lambda request: (307, b"", {"Location": "/elsewhere"}), "redirects"),
}
WRONG_ANSWERS = ["broken", "a web page", "other JSON", "moved"]  # which each client judges for itself


class ListenBrainz(StandIn):
    """Applies the checks of listenbrainz-server's `submit_listen` and `validate_listen`."""

    ACCOUNT_ERRORS = {
        "unverified": "The listens were rejected: your account does not have a verified email address.",
        "paused": "User account is paused and is currently not accepting listens.",
    }

    def __init__(self):
        super().__init__()
        self.listens = []
        self.account_state = "active"  # or a key of ACCOUNT_ERRORS
        self.remaining_calls, self.reset_in_seconds = 1_000, 10

    def answer(self, request):
        self.remaining_calls -= 1
        status, body = self._respond(request) if self.remaining_calls >= 0 else (429, {"error": "Slow down."})
        headers = {
            "X-RateLimit-Remaining": max(self.remaining_calls, 0),
            "X-RateLimit-Reset-In": self.reset_in_seconds,
        }
        return status, {"code": status} | body, headers

    def _respond(self, request):
        valid = request.headers["Authorization"] == f"Token {SECRET}"
        if request.path == "/1/validate-token":
            return 200, {"valid": valid, "user_name": "there"}
        if not valid:
            return 401, {"error": "Invalid authorization token."}
        if self.account_state in self.ACCOUNT_ERRORS:
            return 401, {"error": self.ACCOUNT_ERRORS[self.account_state]}
        listens = json.loads(request.body)["payload"]
        if len(request.body.encode()) > 10_240 * len(listens) or not all(map(self.is_valid_listen, listens)):
            return 400, {"error": "Invalid listen."}
        self.listens += listens
        return 200, {"status": "ok"}

    @staticmethod
    def is_valid_listen(listen):
        info = listen["track_metadata"].get("additional_info", {})
        tags = info.get("tags", [])
        limits = {"duration": 24 * 86_400, "duration_ms": 24 * 86_400_000}
        try:
            return (
                listen["listened_at"] >= 1_033_430_400
                and len(tags) <= 50
                and all(len(tag) <= 64 for tag in tags)
                and not limits.keys() <= info.keys()
                and all(0 < int(float(info[name])) <= limits[name] for name in limits.keys() & info.keys())
                and b"\\u0000" not in json.dumps(listen, ensure_ascii=False).encode()
            )
        except TypeError, ValueError:  # also a lone surrogate, which is not valid UTF-8
            return False

    def titles(self):
        return [listen["track_metadata"]["track_name"] for listen in self.listens]


class OpenMeteo(StandIn):
    def __init__(self):
        super().__init__()
        self.current = {
            "temperature_2m": 4.2,
            "relative_humidity_2m": 91,
            "is_day": 1,
            "cloud_cover": 100,
            "weather_code": 61,
        }

    def answer(self, request):
        if request.path != "/v1/forecast":
            return 404, {"error": True, "reason": "Not Found"}, {}
        asked = {name: self.current[name] for name in request.fields["current"].split(",")}
        return {"current": {"time": "2026-03-26T16:15", "interval": 900} | asked}

    def places(self):
        return [(request.fields["latitude"], request.fields["longitude"]) for request in self.requests]


class Lastfm(StandIn):
    def __init__(self):
        super().__init__()
        self.tracks = {}  # by title: {tag: count}, {similar title: match}

    def answer(self, request):
        asked = request.fields
        if request.path != "/2.0/" or asked["format"] != "json":
            return 404, b"", {}
        if asked["api_key"] != SECRET:
            return 403, {"error": 10, "message": f"Invalid API key {asked['api_key']}"}, {}
        if asked["track"] not in self.tracks:
            return {"error": 6, "message": "Track not found"}
        tags, similar = self.tracks[asked["track"]]
        if asked["method"] == "track.getTopTags":
            return {"toptags": {"tag": [{"name": name, "count": count} for name, count in tags.items()]}}
        tracks = [
            {"name": name, "match": match, "artist": {"name": f"Artist of {name}"}}
            for name, match in similar.items()
        ]
        return {
            "similartracks": {"track": tracks[: int(asked["limit"])], "@attr": {"artist": asked["artist"]}}
        }


class Subsonic(StandIn):
    """For what supysonic cannot show: tokens, older servers and faults."""

    AUDIO = bytes(range(256)) * 6_000

    def __init__(self):
        super().__init__()
        self.songs, self.searches = {}, "well"
        self.usernames = None  # the valid user names; None accepts any
        self.missing_songs = {}  # by id: deleted files, which Navidrome flags and never purges
        self.audio_by_id = {}  # replaces AUDIO
        self.playlists_by_id, self._playlist_ids = {}, count(1)

    @property
    def playlists(self):
        """Song ids by playlist name. Servers allow duplicate names, but no test expects one."""
        by_name = {playlist["name"]: playlist["song_ids"] for playlist in self.playlists_by_id.values()}
        assert len(by_name) == len(self.playlists_by_id), self.playlists_by_id
        return by_name

    def add_playlist(self, name, song_ids, owner="me"):
        playlist_id = str(next(self._playlist_ids))
        self.playlists_by_id[playlist_id] = {"name": name, "owner": owner, "song_ids": song_ids}

    def flag_missing(self, title):
        """Delete a file as Navidrome does: listings omit it, getSong succeeds and stream fails."""
        self.missing_songs[f"id-{title}"] = self.songs.pop(f"id-{title}")

    def add(self, *titles, **fields):
        for title in titles:
            self.songs[f"id-{title}"] = {"id": f"id-{title}", "artist": f"Artist of {title}", "title": title}
            self.songs[f"id-{title}"] |= {"path": f"music/{title}.mp3", **fields}

    def answer(self, request):
        asked, method = request.fields, request.path.removeprefix("/rest/").removesuffix(".view")
        if asked.get("t") != md5(f"{SECRET}{asked.get('s')}".encode()).hexdigest():
            return self.failure(40)
        if self.usernames is not None and asked["u"].casefold() not in self.usernames:
            return self.failure(40)
        known_ids = {*self.songs, *self.missing_songs, *self.playlists_by_id}
        if any(set(request.lists.get(name, [])) - known_ids for name in ("id", "songId", "playlistId")):
            return self.failure(70)
        if method == "stream" and asked["id"] in self.missing_songs:
            return self.failure(0)
        if method == "stream":
            return self._stream(self.audio_by_id.get(asked["id"], self.AUDIO), request.headers.get("Range"))
        return {"subsonic-response": {"status": "ok"} | (self._result(method, asked, request.lists) or {})}

    @staticmethod
    def failure(code):
        return {"subsonic-response": {"status": "failed", "error": {"code": code, "message": SECRET}}}

    def _result(self, method, asked, lists):
        songs = list(self.songs.values())
        if method == "search3":
            start = {"well": int(asked["songOffset"]), "from the top": 0, "in vain": len(songs)}[
                self.searches
            ]
            return {"searchResult3": {"song": songs[start:][: int(asked["songCount"])]}}
        if method == "getAlbumList2":  # each song is an album
            return {"albumList2": {"album": songs[int(asked["offset"]) :][: int(asked["size"])]}}
        if method == "getAlbum":
            return {"album": {"song": self.songs[asked["id"]]}}
        if method == "getPlaylists":
            playlists = [
                {"id": pk, "name": row["name"], "owner": row["owner"], "songCount": len(row["song_ids"])}
                for pk, row in self.playlists_by_id.items()
            ]
            return {"playlists": {"playlist": playlists}}
        if "Playlist" in method:
            self._write_playlist(method, asked, lists)
        return None

    def _write_playlist(self, method, fields, lists):
        """Like supysonic, it returns no playlist. Like Navidrome, it ignores an empty replacement."""
        playlist = self.playlists_by_id.get(fields.get("playlistId"))
        if method == "deletePlaylist":
            del self.playlists_by_id[fields["id"]]
        elif method == "updatePlaylist":
            removed = set(map(int, lists.get("songIndexToRemove", [])))
            playlist["name"] = fields.get("name", playlist["name"])
            playlist["song_ids"] = [
                pk for index, pk in enumerate(playlist["song_ids"]) if index not in removed
            ]
        elif playlist:
            playlist["song_ids"] = lists.get("songId", playlist["song_ids"])
        else:
            self.add_playlist(fields["name"], lists.get("songId", []), fields["u"].casefold())

    def _stream(self, audio, byte_range):
        kind, size = {"Content-Type": "audio/mpeg", "Set-Cookie": "theirs=1"}, len(audio)
        if not byte_range:
            return 200, audio, kind
        start, end = byte_range.removeprefix("bytes=").split("-")
        first, last = (int(start), int(end)) if start else (max(0, size - int(end)), size)
        if first >= size or first > last:
            return 416, b"<html>", {"Content-Range": f"bytes */{size}"}
        last = min(last, size - 1)
        return 206, audio[first : last + 1], kind | {"Content-Range": f"bytes {first}-{last}/{size}"}
