"""Rows of text to records."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from operator import itemgetter
from types import MappingProxyType

from recommender.engine.context import SCHEMA, TIME_OF_HOUR, Context

from ..records import NO_FEATURES, Features, Record, Rejected, Source, Spelling
from . import cells, dates
from .cells import CellError
from .columns import PLAIN, Table, data_rows
from .survey import survey

CACHED_CELLS = 2**16

_STATED = [dimension for dimension in SCHEMA.dimensions if dimension != "time"]
_context_value = lru_cache(1024)(cells.context_value)
_name = lru_cache(4096)(cells.name)
_user = lru_cache(4096)(partial(cells.name, "user"))
_stars = lru_cache(64)(cells.stars)
_plays = lru_cache(4096)(cells.plays)


def read_table(table: Table) -> Source:
    return Source(PLAIN, _records(table), table.fraction_read, table.header.ignored, table.ignored_sheets)


def _records(table: Table) -> Iterator[Record | Rejected]:
    day_first, has_dates = survey(table)
    places, width = table.header.places, len(table.header.names)
    is_log = has_dates and "rating" not in places and "plays" not in places

    def reader[Value](read: Callable[..., Value], *fields: str) -> Callable[[list[str]], Value]:
        """Reads some fields of a row. Those that the table lacks come from an empty cell at its end."""
        if not places.keys() & fields:
            constant = read(*[""] * len(fields))
            return lambda row: constant
        pick = itemgetter(*(places.get(field, -1) for field in fields))
        cached = lru_cache(CACHED_CELLS)(read)
        return lambda row: cached(*pick(row))

    spelling = reader(_spelling, *Spelling._fields)
    context = reader(_context, *_STATED)
    features = reader(read_features, *Features._fields)
    msd = reader(cells.msd_ids, "msd_track_id", "msd_song_id")
    user_at, rating_at, date_at, time_at, plays_at = (
        places.get(field, -1) for field in ("user", "rating", "timestamp", "time", "plays")
    )

    for number, row in data_rows(table):
        try:
            if len(row) > width:
                _check_surplus(row[width:], width)
            row.append("")
            song, at, stated = spelling(row), dates.moment(row[date_at], day_first), context(row)
            if row[time_at]:
                at, stated = _with_time(row[time_at], at, stated, day_first)
            user, stars, plays = _user(row[user_at]), _stars(row[rating_at]), _plays(row[plays_at])
            record = Record(number, song, user, stars, at, plays, stated, features(row), msd(row))
            if at is None and is_log and not record.features and (user or "user" not in places):
                raise CellError("no date", "The timestamp is empty. A play needs a date, such as 2024-01-31.")
        except CellError as error:
            yield error.rejected(number)
        else:
            yield record


def _check_surplus(surplus: list[str], width: int) -> None:
    """An unquoted separator, as in `Tyler, the Creator`, moves every later cell into the wrong column."""
    if extra := next(filter(str.strip, surplus), None):
        raise CellError(
            "too many cells",
            f"The header has {width} columns, and {cells.shown(extra)} comes after them. "
            "Put quotes around a value that contains the separator.",
        )


def _spelling(artist: str, title: str, album: str, mbid: str) -> Spelling:
    return Spelling(
        _name("artist", artist),
        cells.name("title", title),
        album and _name("album", album),
        mbid and cells.mbid(mbid),
    )


def read_features(year: str, duration: str, tempo: str, loudness: str, tags: str) -> Features | None:
    features = Features(
        cells.year(year),
        cells.duration(duration),
        cells.tempo(tempo),
        cells.loudness(loudness),
        cells.tags(tags),
    )
    return None if features == NO_FEATURES else features


def _context(*texts: str) -> Context:
    """Read-only, because rows with the same cells share it."""
    values = zip(_STATED, map(_context_value, _STATED, texts, strict=True), strict=True)
    return MappingProxyType({dimension: value for dimension, value in values if value})


def _with_time(
    text: str, at: datetime | None, stated: Context, day_first: bool
) -> tuple[datetime | None, Context]:
    """Adds a cell of the column called "time": the dimension, a clock time or a whole timestamp."""
    if clock := dates.clock(text):
        if at is None:
            return None, {**stated, "time": TIME_OF_HOUR[clock.hour]}
        return (datetime.combine(at, clock) if dates.is_date_only(at) else at), stated
    if not text.isalpha() and dates.looks_dated(text):
        return (at if at and not dates.is_date_only(at) else dates.moment(text, day_first)), stated
    value = _context_value("time", text)
    return at, {**stated, "time": value} if value else stated
