"""Tells which file of which data set a member is, by its first bytes."""

import re
from codecs import BOM_UTF8
from enum import Enum, auto

from ..table.cells import SONG_ID, TRACK_ID
from ..table.columns import is_header


class Kind(Enum):
    """HetRec's files are in the order in which they are needed."""

    HDF5 = auto()
    TRACK_JSON = auto()
    TRACK_DATABASE = auto()
    TRACK_LIST = auto()
    TRIPLETS = auto()
    LASTFM_1K = auto()
    HETREC_ARTISTS = auto()
    HETREC_TAGS = auto()
    HETREC_PLAYS = auto()
    HETREC_TAGGINGS = auto()
    HETREC_FRIENDS = auto()


_MBID = r"(?:[\da-f-]{36})?"
_STARTS = {
    Kind.TRACK_JSON: re.compile(
        rb'(?!.*"(?:album|track_mbid)"\s*:)'  # keys of pylast's exports, which start with the same ones
        rb'\s*\{\s*"(?:artist|timestamp|similars|tags|track_id|title)"'
    ),
    Kind.HDF5: re.compile(rb"\x89HDF\r\n"),
    Kind.TRACK_DATABASE: re.compile(rb"SQLite format 3\0"),
    Kind.HETREC_ARTISTS: re.compile(rb"id\tname\turl\tpictureURL\s"),
    Kind.HETREC_TAGS: re.compile(rb"tagID\ttagValue\s"),
    Kind.HETREC_PLAYS: re.compile(rb"userID\tartistID\tweight\s"),
    Kind.HETREC_TAGGINGS: re.compile(rb"userID\tartistID\ttagID\s"),
    Kind.HETREC_FRIENDS: re.compile(rb"userID\tfriendID\s"),
}
_LINES = {
    Kind.TRACK_LIST: re.compile(rf"{TRACK_ID.pattern}<SEP>{SONG_ID.pattern}<SEP>"),
    Kind.TRIPLETS: re.compile(rf"[^\t]+\t{SONG_ID.pattern}\t\d+$"),
    Kind.LASTFM_1K: re.compile(rf"[^\t]+\t[\d-]{{10}}T[\d:]{{8}}Z\t{_MBID}\t[^\t]*\t{_MBID}\t"),
}


def kind_of(head: bytes) -> Kind | None:
    head = head.removeprefix(BOM_UTF8)
    for kind, start in _STARTS.items():
        if start.match(head):
            return kind
    lines = [line.decode(errors="replace") for line in head.splitlines() if line]
    if lines and not is_header(lines[0].split("\t")):
        # Half of the lines: one bad line does not hide a file, and a readme's example does not make one.
        for kind, pattern in _LINES.items():
            if 2 * sum(bool(pattern.match(line)) for line in lines) >= len(lines):
                return kind
    return None
