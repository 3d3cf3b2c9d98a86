"""Validate the catalogue's files. Run as `python -m recommender.knowledge.checks`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recommender.identity import identify

from .parser import DATA_DIRECTORY, ArtistEntry, FormatError, TagEntry, parse_artists, parse_tags

MAX_SIMILAR_ARTISTS = 10


class CheckResult(NamedTuple):
    artists: list[ArtistEntry]
    errors: list[str]  # each starts with a file name and line number


def check_directory(data_directory: Path = DATA_DIRECTORY) -> CheckResult:
    """Parse every file and return all errors. A file's parsing stops at its first malformed line."""
    tags = {tag.name: tag for tag in parse_tags(data_directory / "tags.txt")}
    errors = [
        f"{tag.location}: parent {parent!r} is not a genre"
        for tag in tags.values()
        for parent in tag.parents
        if parent not in tags or tags[parent].kind != "genre"
    ]
    artists: list[ArtistEntry] = []
    for path in sorted((data_directory / "artists").glob("*.txt")):
        try:
            artists += parse_artists(path)
        except FormatError as error:
            errors.append(str(error))
    errors += _find_duplicate_artists(artists)
    for artist in artists:
        errors += _check_artist(artist, tags)
    return CheckResult(artists, errors)


def _find_duplicate_artists(artists: list[ArtistEntry]) -> Iterator[str]:
    """Compare names and aliases by the key under which the application stores an artist."""
    artist_by_key: dict[str, ArtistEntry] = {}
    for artist in artists:
        for name in (artist.name, *artist.aliases):
            first = artist_by_key.setdefault(identify(name, "").artist, artist)
            if first is not artist:
                yield f"{artist.location}: {name!r} is also a name of the artist at {first.location}"


def _check_artist(artist: ArtistEntry, tags: dict[str, TagEntry]) -> Iterator[str]:
    entries = [(artist.location, artist.tags), *((song.location, song.tags) for song in artist.songs)]
    for location, names in entries:
        yield from (f"{location}: tag {name!r} is not in tags.txt" for name in names if name not in tags)
    if not any(tags[name].kind in ("genre", "non-music") for name in artist.tags if name in tags):
        yield f"{artist.location}: {artist.name!r} has no genre or non-music tag"
    if artist.last_year and artist.last_year < artist.first_year:
        yield f"{artist.location}: last year {artist.last_year} is before first year {artist.first_year}"
    if (similar_count := len(artist.similar_artists)) > MAX_SIMILAR_ARTISTS:
        yield f"{artist.location}: {similar_count} similar artists, at most {MAX_SIMILAR_ARTISTS} are allowed"
    if artist.name in artist.similar_artists:
        yield f"{artist.location}: {artist.name!r} is listed as similar to itself"
    location_by_key: dict[str, str] = {}
    for song in artist.songs:
        first_location = location_by_key.setdefault(identify(artist.name, song.title).song, song.location)
        if first_location != song.location:
            yield f"{song.location}: {song.title!r} duplicates the song at {first_location}"


def main() -> None:
    artists, errors = check_directory()
    song_count = sum(len(artist.songs) for artist in artists)
    print(*errors, f"{len(artists):,} artists, {song_count:,} songs, {len(errors):,} errors", sep="\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
