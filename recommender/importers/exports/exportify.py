"""A Spotify playlist from either of the two tools called Exportify: liked songs and their features."""

import re
from collections.abc import Sequence

from ..records import Features, Record, Records
from ..table import cells
from ..table.columns import SYNONYMS, Header, Table, find_places, named_rows
from . import values

FORMAT = "exportify"
_COLUMNS = {
    "title": "Track Name",
    "artist": "Artist Name(s), Artist Name",
    "artist_ids": "Artist URI(s), Artist IDs",
    "album": "Album Name",
    "year": "Album Release Date, Release Date",
    "duration": "Track Duration (ms), Duration (ms)",
    "tags": "Genres, Artist Genres",
    "tempo": "Tempo",
    "loudness": "Loudness",
}
_OWN_COLUMNS = {"mark": "Added At, Track URI, Spotify ID, Spotify URI"}
_PERSONAL_COLUMNS = {name: f"{name}, {SYNONYMS[name]}" for name in ("rating", "plays", "timestamp")}
# Translated headers keep this order, and have `_ID_HEADER` over the track's, artists' and album's ids.
_PLACES = {"title": 1, "artist_ids": 2, "artist": 3, "album": 5, "year": 8, "duration": 12}
_ID_HEADER = re.compile(r"URI|^(?:歌|Artist|專輯) Link$")  # only Cantonese translates "URI"
_BARE_COMMA = re.compile(r"(?<!\\),(?!\s|\d{3}\b)")  # not in "Tyler, The Creator" or "10,000 Maniacs"
_ANY_COMMA = re.compile(r"(?<!\\),")


def header(row: int, names: Sequence[str]) -> Header | None:
    places = find_places(names, _COLUMNS)
    if {"title", "artist"} <= places.keys():
        is_ours = find_places(names, _OWN_COLUMNS) and not find_places(names, _PERSONAL_COLUMNS)
        return Header(row, names, places, FORMAT) if is_ours else None
    if len(names) > max(_PLACES.values()) and all(_ID_HEADER.search(names[index]) for index in (0, 2, 4)):
        return Header(row, names, _PLACES | places, FORMAT)
    return None


def playlist(table: Table) -> Records:
    return values.each(named_rows(table), _like)


def _like(row: int, track: dict[str, str]) -> Record:
    field = track.get
    features = Features(
        cells.year(field("year", "")),
        values.seconds(field("duration"), 1000) or None,
        cells.tempo(field("tempo", "")),
        cells.loudness(field("loudness", "")),
        cells.tags(field("tags", "").replace(",", "|")),
    )
    artist = values.credit(_artists(track["artist"], field("artist_ids", "")))
    return Record(
        row, values.spelling(artist, track["title"], field("album")), stars=values.LIKED, features=features
    )


def _artists(names: str, ids: str) -> list[str]:
    """The tools join artists with a semicolon, a bare comma, or a comma and a space. The ids count them."""
    count = len(re.findall(r"[^,;\s]+", ids))
    if count == 1:
        parts = [names]
    elif ";" in names:
        parts = names.split(";")
    elif len(parts := _BARE_COMMA.split(names)) < count:
        parts = _ANY_COMMA.split(names)
        surplus = max(0, len(parts) - count)  # commas within a name, which is taken to be the first
        parts[: surplus + 1] = [",".join(parts[: surplus + 1])]
    return [part.replace("\\,", ",") for part in parts]
