"""The files that hold a row a line. Nothing in them is quoted, so a quote is part of a name."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from ..members import UNPACKING_ERRORS, Member, damaged
from ..records import Record, Rejected, Spelling
from ..table import cells
from ..table.cells import CellError

MAX_ID_LENGTH = 64


class Total(NamedTuple):
    """A listener's plays of a song or an artist, all by the data set's own ids."""

    row: int
    user: str
    played: str
    plays: int


def rows[T](
    member: Member,
    read: Callable[..., T],
    width: int,
    *,
    separator: str = "\t",
    encoding: str = "utf-8",
    has_header: bool = False,
) -> Iterator[T | Rejected]:
    """`read` takes a line's number and its fields."""
    try:
        lines = member.lines(encoding)
        if has_header:
            next(lines)
        for number, line in lines:
            fields = line.split(separator)
            try:
                if "\N{REPLACEMENT CHARACTER}" in line:
                    raise CellError("bad line", f"{cells.shown(line)} is not {encoding} text.")
                if len(fields) != width:
                    raise CellError("bad line", f"{cells.shown(line)} has {len(fields)} fields, not {width}.")
                yield read(number, *fields)
            except CellError as error:
                yield error.rejected(number, member.name)
    except UNPACKING_ERRORS as error:
        yield damaged(member.name, error)


@lru_cache(4096)
def listener_id(text: str) -> str:
    if not 0 < len(text := cells.clean(text)) <= MAX_ID_LENGTH:
        raise CellError(
            "bad listener", f"{cells.shown(text)} is not an id of 1 to {MAX_ID_LENGTH} characters."
        )
    return text


@lru_cache(4096)
def _plays(text: str) -> int:
    if plays := cells.plays(text):
        return plays
    raise CellError("no plays", "The play count is 0 or empty.")


def total(row: int, user: str, played: str, plays: str) -> Total:
    return Total(row, listener_id(user), cells.clean(played), _plays(plays))


def triplets(member: Member) -> Iterator[Total | Rejected]:
    return rows(member, total, 3)


@lru_cache(2**16)
def _spelling(artist: str, title: str, mbid: str) -> Spelling:
    return Spelling(cells.name("artist", artist), cells.name("title", title), mbid=mbid and cells.mbid(mbid))


def _play(row: int, user: str, time: str, artist_mbid: str, artist: str, mbid: str, title: str) -> Record:
    try:
        at = datetime.fromisoformat(time)
    except ValueError:
        raise CellError("bad date", f"{cells.shown(time)} is not like 2009-05-04T23:08:57Z.") from None
    return Record(row, _spelling(artist, title, mbid), listener_id(user), at=at)


def lastfm_1k(member: Member) -> Iterator[Record | Rejected]:
    return rows(member, _play, 6)
