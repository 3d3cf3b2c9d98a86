"""Dates and clock times, as people and programs write them."""

import re
from datetime import UTC, datetime, time, timedelta, timezone
from functools import lru_cache

from dateutil import parser
from openpyxl.utils.datetime import from_excel

from .cells import CellError, plain, shown

# Day and month as numbers, in either order. With dashes, a short year could as well come first.
NUMERIC_DATE = re.compile(
    r"(?<![\d:./-])(?P<first>\d\d?)(?P<mark>[-./ ]) ?(?P<second>\d\d?)(?P=mark) ?"
    r"(?P<year>\d{4}|(?<=[./])\d\d)(?![\d:])"
)
SERIAL_DAYS = (30_000, 60_000)  # what a spreadsheet shows for 1982 to 2064 once the date format is lost
LARGEST_UNIX_SECONDS = 10**11

_CLOCK = re.compile(r"\d\d?(:\d\d(:\d\d([.,]\d+)?)?|(?= ?[ap]))\s*([ap]\.?m\.?)?\s*(z|utc|[+-][\d:]+)?", re.I)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_GROUPED_UNIX = re.compile(r"\d{1,3}([.,'’ ])\d{3}(?:\1\d{3}){2,3}")  # as a spreadsheet may show it
_COMPACT = re.compile(r"(19|20)\d{6}(\d{4}|\d{6})?")
_DOTTED_CLOCK = re.compile(r"([^:]*\d,?[ T])(\d\d?(?:\.\d\d){1,2})")
_YEAR_ALONE = re.compile(r"(19|20)\d\d")
_MINUTES = re.compile(r"(?<=\d)(?<![+-]\d)(?<![+-]\d\d):([0-5]\d)(?::([0-5]\d))?(?![\d:])")  # not an offset's
_YEAR_FIRST_OR_MONTH_NAME = re.compile(
    r"\d{4}[-./ ]|\d{8}|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", re.I
)
# dateutil reads "GMT+2" the POSIX way, as two hours west; people and browsers mean east.
_ZONE_NOISE = re.compile(r"(UTC|GMT)(?=[+-]\d)|\(.*\)$")
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))


def moment(text: str, day_first: bool) -> datetime | None:
    """Aware if the text has an offset or is Unix time; otherwise naive."""
    try:
        # Most files are ISO 8601 throughout. Unix time could pass for it, and 18.30 for a decimal hour.
        at = datetime.fromisoformat(text) if text[4:5] == "-" and text[13:14] != "." else None
    except ValueError:
        at = None
    if at is None and not (text := plain(text)):
        return None
    try:
        at = at or _spelled(text, day_first)
        if not 1 < at.year < 9999:  # the ends of the calendar overflow when moved to another zone
            raise ValueError(text)
    except ValueError, ArithmeticError, OSError:
        raise CellError(
            "unreadable date",
            f"Cannot read timestamp {shown(text)}. Use a full date such as 2024-01-31, 2024-01-31 18:30 "
            "or 2024-01-31T18:30:00+01:00, or Unix time.",
        ) from None
    return at


@lru_cache(maxsize=4096)
def clock(text: str) -> time | None:
    """A time of day that stands alone, such as 18:30 or 6 pm."""
    if not _CLOCK.fullmatch(text := plain(text)):
        return None
    try:
        return _parsed(f"2000-01-01 {text}").timetz()
    except ValueError, ArithmeticError:
        return None


def is_date_only(at: datetime) -> bool:
    """A spreadsheet stores a date without a time as midnight, so the two cannot be told apart."""
    return at.tzinfo is None and at.time() == time.min


def looks_dated(text: str) -> bool:
    """Whether a cell is meant as a date, rather than as a clock time, a word or a song's length."""
    if _NUMBER.fullmatch(text := plain(text)):
        return float(text.replace(",", ".")) >= SERIAL_DAYS[0]
    return sum(map(str.isdigit, text)) >= 4 and not _CLOCK.fullmatch(text)


def _spelled(text: str, day_first: bool) -> datetime:
    if grouped := _GROUPED_UNIX.fullmatch(text):
        text = text.replace(grouped[1], "")
    if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
        if _YEAR_ALONE.fullmatch(text):
            raise ValueError(text)
        return _counted(float(text.replace(",", ".")))
    if dotted := _DOTTED_CLOCK.fullmatch(text):
        text = dotted[1] + dotted[2].replace(".", ":")
    # dateutil is slow. Without its minutes and seconds, a text is shared by an hour's plays.
    if minutes := _MINUTES.search(text):
        whole_hour = f"{text[: minutes.start()]}:00{':00' if minutes[2] else ''}{text[minutes.end() :]}"
        at = _parsed(whole_hour, day_first)
        return at + timedelta(minutes=int(minutes[1]), seconds=int(minutes[2] or 0))
    return _parsed(text, day_first)


def _counted(number: float) -> datetime:
    if SERIAL_DAYS[0] <= number <= SERIAL_DAYS[1] and isinstance(at := from_excel(number), datetime):
        return (at + timedelta(seconds=0.5)).replace(microsecond=0)
    return datetime.fromtimestamp(number if number < LARGEST_UNIX_SECONDS else number / 1000, UTC)


@lru_cache(maxsize=2**15)
def _parsed(text: str, day_first: bool = False) -> datetime:
    if len(text) > 100:
        raise ValueError(text)
    text = _ZONE_NOISE.sub("", text)
    if date := NUMERIC_DATE.search(text):
        day, month = int(date["first"]), int(date["second"])
        if month > 12 or (day <= 12 and not day_first):
            day, month = month, day
        year = parser.parserinfo().convertyear(int(date["year"]), len(date["year"]) == 4)
        text = f"{year:04}-{month:02}-{day:02} {text[: date.start()]}{text[date.end() :]}"
    elif not _YEAR_FIRST_OR_MONTH_NAME.search(text):
        raise ValueError(text)
    # dateutil fills gaps from its default: two defaults agree only on a complete date.
    at, again = (parser.parse(text, default=default, tzinfos=_zone) for default in _DEFAULTS)
    if at != again:
        raise ValueError(text)
    return at


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if name and offset is None:
        raise ValueError(name)  # CST and IST each name several zones
    return None if offset is None else timezone(timedelta(seconds=offset))
