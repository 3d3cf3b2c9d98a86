"""The tables of musicrec's own export. The first column says what each row is."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

from recommender.engine.context import SCHEMA

from ..records import MAX_SOURCE_LENGTH, Pending, Record, Records, Spelling
from ..table import cells
from ..table.cells import CellError
from ..table.columns import Header, Table, named_rows
from ..table.reader import read_features
from ..table.survey import survey
from . import values

FORMAT = MARK = "musicrec"
RATING, LISTEN, REPORT, TOTAL, SONG = "rating", "listen", "report", "total", "song"
ACCOUNT, MIX = f"{MARK} account", f"{MARK} mix"  # kinds of pending rows

# A spreadsheet runs a cell that starts with one of these. The apostrophe is here so that it can be undone.
_FORMULA = r"(?=\s*[=+\-@'＝＋－＠]|[\t\r\n])"
_TO_ESCAPE = re.compile(_FORMULA)
_ESCAPE = re.compile(f"^'{_FORMULA}")


def as_text(cell: str) -> str:
    """The cell in a form that no spreadsheet takes for a formula."""
    return f"'{cell}" if _TO_ESCAPE.match(cell) else cell


def written_time(at: datetime | None, offset: int | None = None) -> str:
    """With Z where the local time is unknown."""
    if at is None:
        return ""
    return at.isoformat().replace("+00:00", "Z") if offset is None else values.local(at, offset).isoformat()


def is_yes(cell: str | None) -> bool:
    return (cell or "").lower() == "yes"


def source_name(cell: str | None) -> str:
    return cells.clean(cell or "")[:MAX_SOURCE_LENGTH]


def format_song_list(names: Iterable[tuple[str, str]]) -> str:
    """Return (artist, title) pairs as the JSON text of one cell."""
    return json.dumps(list(names), ensure_ascii=False)


def parse_song_list(cell: str | None) -> list[Spelling]:
    try:
        return [values.spelling(artist, title) for artist, title in json.loads(cell or "[]")]
    except ValueError, TypeError, RecursionError:
        raise CellError("unreadable mix", 'songs: Use JSON such as [["Artist", "Title"]].') from None


def header(row: int, names: Sequence[str]) -> Header | None:
    places = {name.lower().replace(" ", "_"): place for place, name in enumerate(names) if name}
    is_ours = (
        MARK in places and len(places) > 1 and (places[MARK] == 0 or places.keys() & {"artist", "timestamp"})
    )
    return Header(row, names, places, FORMAT) if is_ours else None


def rows(table: Table) -> Records:
    return values.each(named_rows(table), partial(_row, day_first=survey(table).day_first))


def _row(row: int, written: dict[str, str], day_first: bool) -> Record | Pending:
    found = {name: _ESCAPE.sub("", cell) for name, cell in written.items()}
    field, kind = found.get, found[MARK].lower()
    if kind not in (RATING, LISTEN, REPORT, TOTAL, SONG):
        return Pending(row, f"{MARK} {kind}", found)
    entry = Record(row, values.spelling(field("artist"), field("title"), field("album"), field("mbid", "")))
    if kind == SONG:
        names = ("year", "duration", "tempo", "loudness", "tags")
        return entry._replace(features=read_features(*(field(name, "") for name in names)))
    stated = {name: cells.context_value(name, cell) for name in SCHEMA.dimensions if (cell := field(name))}
    time = field("timestamp", "")
    at = values.instant(time, day_first) if time or kind in (LISTEN, REPORT) else None
    fact = entry._replace(
        at=values.local(at, 0) if at and time.endswith("+00:00") else at,
        context={name: value for name, value in stated.items() if value},
        source=source_name(field("source")) or FORMAT,
    )
    if kind in (LISTEN, REPORT):
        return fact._replace(
            played_seconds=values.seconds(field("played_seconds")),
            lasted_seconds=values.seconds(field("lasted_seconds")),
            skipped=is_yes(field("skipped")),
            listen_at=values.instant(field("listen"), day_first) if kind == REPORT else None,
        )
    if kind == RATING and (stars := cells.stars(field("rating", ""))):
        return fact._replace(stars=stars)
    if kind == TOTAL and (plays := cells.plays(field("plays", ""))):
        return fact._replace(plays=plays, is_total=True)
    raise CellError(f"no {kind}", f"The {kind} is empty or 0.")
