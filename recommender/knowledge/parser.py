"""Parse the catalogue's text files into records. README.md in this package describes the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

DATA_DIRECTORY = Path(__file__).parent / "data"

_SCALE = r"(?:100|[1-9]?\d)"
_TEXT = r"[^|\s](?:[^|]*[^|\s])?"
_TAG_LINE = re.compile(
    rf"(?P<name>{_TEXT}) \| (?P<kind>genre|mood|trait|use|non-music)(?: \| (?P<parents>{_TEXT}))?"
)
_ARTIST_LINE = re.compile(
    rf"@ (?P<name>{_TEXT}) \| (?P<country>[A-Z]{{2}}) \| (?P<languages>[a-z]{{2,3}}(?:, [a-z]{{2,3}})*)"
    rf" \| (?P<first_year>\d{{4}})-(?P<last_year>\d{{4}})? \| (?P<tags>{_TEXT})"
    rf" \| (?P<energy>{_SCALE}) (?P<valence>{_SCALE}) (?P<popularity>{_SCALE})"
)
_SONG_LINE = re.compile(
    rf"(?:(?P<year>\d{{4}})|\?) (?P<title>{_TEXT})(?: \| (?P<energy>{_SCALE})(?: \| (?P<tags>{_TEXT}))?)?"
)


class FormatError(ValueError):
    """A line matches no form of its file. The message starts with the file name and line number."""


class TagEntry(NamedTuple):
    location: str  # file name and line number
    name: str
    kind: str
    parents: list[str]


class SongEntry(NamedTuple):
    location: str
    title: str
    year: int | None
    energy: int | None  # 0 to 100; None means the artist's value
    tags: list[str]  # in addition to the artist's


@dataclass
class ArtistEntry:
    location: str
    name: str
    country: str
    languages: list[str]
    first_year: int
    last_year: int | None
    tags: list[str]
    energy: int  # 0 to 100, as are valence and popularity
    valence: int
    popularity: int
    aliases: list[str] = field(default_factory=list)
    similar_artists: list[str] = field(default_factory=list)
    songs: list[SongEntry] = field(default_factory=list)


def parse_tags(path: Path) -> list[TagEntry]:
    tags = []
    for location, line in _read_lines(path):
        if not (match := _TAG_LINE.fullmatch(line)):
            raise FormatError(f"{location}: expected 'name | kind | parent genres', got {line!r}")
        tags.append(TagEntry(location, match["name"], match["kind"], _split_list(match["parents"], ",")))
    return tags


def parse_artists(path: Path) -> list[ArtistEntry]:
    artists: list[ArtistEntry] = []
    for location, line in _read_lines(path):
        if line.startswith("@") or not artists:
            artists.append(_parse_artist(location, line))
        elif line.startswith("= "):
            artists[-1].aliases += _split_list(line[2:], ";")
        elif line.startswith("~ "):
            artists[-1].similar_artists += _split_list(line[2:], ";")
        else:
            artists[-1].songs.append(_parse_song(location, line))
    return artists


def _parse_artist(location: str, line: str) -> ArtistEntry:
    if not (match := _ARTIST_LINE.fullmatch(line)):
        raise FormatError(
            f"{location}: expected '@ name | country | languages | years | tags | energy valence popularity',"
            f" got {line!r}"
        )
    return ArtistEntry(
        location=location,
        name=match["name"],
        country=match["country"],
        languages=_split_list(match["languages"], ","),
        first_year=int(match["first_year"]),
        last_year=_parse_optional_int(match["last_year"]),
        tags=_split_list(match["tags"], ","),
        energy=int(match["energy"]),
        valence=int(match["valence"]),
        popularity=int(match["popularity"]),
    )


def _parse_song(location: str, line: str) -> SongEntry:
    if not (match := _SONG_LINE.fullmatch(line)):
        raise FormatError(f"{location}: expected 'year title | energy | tags', got {line!r}")
    return SongEntry(
        location=location,
        title=match["title"],
        year=_parse_optional_int(match["year"]),
        energy=_parse_optional_int(match["energy"]),
        tags=_split_list(match["tags"], ","),
    )


def _read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the location and stripped text of each line that is neither blank nor a comment."""
    for line_number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if (text := line.strip()) and not text.startswith("#"):
            yield f"{path.name}:{line_number}", text


def _split_list(text: str | None, separator: str) -> list[str]:
    return [item.strip() for item in (text or "").split(separator) if item.strip()]


def _parse_optional_int(text: str | None) -> int | None:
    return int(text) if text else None
