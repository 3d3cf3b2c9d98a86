"""Request bodies and headers of scrobbling clients, written from each client's source."""

from base64 import b64encode


def build_listen(client, artist, title, listened_at, additional_info):
    metadata = {"artist_name": artist, "track_name": title, "release_name": "Album"}
    metadata["additional_info"] = {"submission_client": client, **additional_info}
    return {"track_metadata": metadata} | ({} if listened_at is None else {"listened_at": listened_at})


def build_navidrome_listen(listened_at=None, artist="A", title="Song", duration=240, **info):
    """Navidrome always sends `artist_names`, and a title without its subtitle."""
    info = {"artist_names": [artist], "duration_ms": duration * 1000, "tracknumber": 1} | info
    return build_listen("navidrome", artist, title, listened_at, info)


def build_gonic_listen(listened_at=None, artist="A", title="Song", duration=240, **info):
    """gonic sends the artist tag as it is."""
    return build_listen("gonic", artist, title, listened_at, {"duration": duration} | info)


def build_jellyfin_listen(listened_at=None, artist="A", title="Song", duration=240, **info):
    """Without a MusicBrainz match, the plugin joins the artists with ", " and sends no `artist_names`."""
    info = {"media_player": "Jellyfin", "duration_ms": duration * 1000, "tags": []} | info
    return build_listen("ListenBrainz plugin for Jellyfin", artist, title, listened_at, info)


def build_pano_listen(listened_at=None, artist="A", title="Song", duration=240, **info):
    return build_listen("Pano Scrobbler", artist, title, listened_at, {"duration_ms": duration * 1000} | info)


def build_multi_scrobbler_listen(listened_at=None, artist="A", title="Song", duration=240, **info):
    info = {"artist_names": [artist], "duration": duration} | info
    return build_listen("multi-scrobbler", artist, title, listened_at, info)


def build_jellyfin_read_headers(secret):
    """For `get-feedback` and `listens`, the plugin sends the token as it stores it: in base64."""
    return {"Authorization": f"token {b64encode(secret.encode()).decode()}"}
