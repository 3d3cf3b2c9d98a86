"""The files of HetRec 2011 Last.fm 2K, which refer to each other by number."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..members import Member, TooLargeError
from ..records import Rejected
from ..table import cells
from . import lines
from .kinds import Kind

MAX_ROWS = 1_000_000  # a file is held in memory; the longest real one has 186,479


class Named(NamedTuple):
    """An artist or a tag."""

    id: str
    name: str


class Tagging(NamedTuple):
    row: int
    user: str
    artist: str
    tag: str


class Friends(NamedTuple):
    user: str
    friend: str


_READERS: dict[Kind, Callable[..., Any]] = {
    Kind.HETREC_ARTISTS: lambda row, number, name, *addresses: Named(number, cells.name("artist", name)),
    Kind.HETREC_TAGS: lambda row, number, name, *rest: Named(number, name),
    Kind.HETREC_PLAYS: lambda row, *fields: lines.total(row, *fields[:3]),
    Kind.HETREC_TAGGINGS: lambda row, *fields: Tagging(row, *fields[:3]),
    Kind.HETREC_FRIENDS: lambda row, *users: Friends(*map(lines.listener_id, users[:2])),
}
KINDS = frozenset(_READERS)


def read(member: Member, kind: Kind) -> Iterator[Any | Rejected]:
    width = member.head.splitlines()[0].count(b"\t") + 1
    encoding = "latin-1" if kind is Kind.HETREC_TAGS else "utf-8"
    found = lines.rows(member, _READERS[kind], width, encoding=encoding, has_header=True)
    for count, row in enumerate(found):
        if count == MAX_ROWS:
            raise TooLargeError(f"A HetRec file has over {MAX_ROWS:,} rows.")
        yield row
