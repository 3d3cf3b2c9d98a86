"""The .scrobbler.log of Rockbox and other portable players."""

import re
from typing import BinaryIO

from ..records import Features, Record, Records
from ..table import cells
from ..table.cells import CellError
from ..text import check_text_file, find_encoding, read_lines
from . import values

SIGNATURE = re.compile(rb"\A#AUDIOSCROBBLER/|(?:\A|[\r\n])(?:[^\t\r\n]*\t){4}\d*\t[LS]\t\d+[\t\r\n]")
_PLAY = re.compile(r"(?:[^\t]*\t){5}[LS]\t")


def log(stream: BinaryIO) -> Records:
    check_text_file(stream)
    in_utc = False
    for number, line in enumerate(read_lines(stream, find_encoding(stream)), 1):
        if line.startswith("#TZ/"):
            in_utc = line.strip() == "#TZ/UTC"
        elif line.strip() and (not line.startswith("#") or _PLAY.match(line)):  # as one by #1 Dads
            yield from values.each([(number, (line, in_utc))], _play)


def _play(row: int, entry: tuple[str, bool]) -> Record:
    line, in_utc = entry
    fields = [field.strip() for field in line.split("\t")]
    if len(fields) < 7 or fields[5] not in ("L", "S"):
        raise CellError("bad line", f"{cells.shown(line)} lacks seven fields with L or S as the sixth.")
    artist, album, title, _, length, verdict, time, mbid, *_ = *fields, ""
    at = values.instant(time)
    return Record(
        row,
        values.spelling(artist, title, album, mbid),
        at=at if in_utc else at.replace(tzinfo=None),  # a player that knows no zone counts in local time
        skipped=verdict == "S",
        features=Features(duration=cells.duration(length)),
    )
