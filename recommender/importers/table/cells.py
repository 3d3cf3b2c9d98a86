"""One cell's text to its value. What a listener said is refused if unclear; a feature is just left out."""

import re
import unicodedata
from uuid import UUID

from recommender.engine.context import SCHEMA, ContextError

from ..records import MAX_NAME_LENGTH, MAX_TAG_LENGTH, MAX_USER_LENGTH, MsdIds, Rejected

MAX_PLAYS = 10_000_000
MAX_DURATION = 86_400
MAX_TEMPO = 1_000
MIN_YEAR, MAX_YEAR = 1000, 2200
MIN_LOUDNESS, MAX_LOUDNESS = -100, 100
TRACK_ID = re.compile(r"TR[0-9A-Z]{1,16}")
SONG_ID = re.compile(r"SO[0-9A-Z]{1,16}")

_BREAKS = re.compile(r"[\t-\r\x85\u2028\u2029]+")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"(?P<whole>[1-9]\d{0,2}(?P<mark>[.,'’\s])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")
_LENGTH = re.compile(r"(?:(\d{1,2}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_YEAR = re.compile(r"(?<![\d.,])\d{4}(?!\d)|(?<=\d\.)\d{4}$")

_MONTH_NAMES = "january february march april may june july august september october november december"
_DAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
_OTHER_SPELLINGS = {
    "month": {
        spelling: name[:3]
        for number, name in enumerate(_MONTH_NAMES.split(), 1)
        for spelling in (name, name[:4], str(number), f"{number:02}", f"{number}.0")
    },
    "day": {
        spelling: "weekend" if name.startswith("s") else "weekday"
        for name in _DAY_NAMES.split()
        for spelling in (name, name[:3], name[:4], name[:5])
    },
}


class CellError(Exception):
    """A cell that costs its row. The arguments are the reason and the detail of a `Rejected`."""

    def rejected(self, row: int, file: str = "") -> Rejected:
        reason, detail = self.args
        return Rejected(row, reason, detail, file)


def shown(text: str) -> str:
    """A value as a message quotes it: short, and with control characters escaped."""
    return repr(text.strip()[:60])


def clean(text: str) -> str:
    if not text.isprintable():
        text = _INVISIBLE.sub("", _BREAKS.sub(" ", text)).strip().strip("\u200b")
    return unicodedata.normalize("NFC", text.strip())


def plain(text: str) -> str:
    """For numbers, dates and keywords, where full-width and other forms of a character are all one."""
    return unicodedata.normalize("NFKC", clean(text)).replace("−", "-")


def name(field: str, text: str) -> str:
    text = clean(text)
    if not text and field in ("artist", "title"):
        raise CellError(f"no {field}", f"The {field} is empty. Every row needs an artist and a title.")
    if len(text) > (limit := MAX_USER_LENGTH if field == "user" else MAX_NAME_LENGTH):
        raise CellError(f"{field} too long", f"The {field} {shown(text)}… is over {limit} characters.")
    return text


def mbid(text: str) -> str:
    try:
        return str(UUID(text.strip()))
    except ValueError:
        return ""


def msd_ids(track: str, song: str) -> MsdIds | None:
    track, song = track.strip(), song.strip()
    ids = MsdIds(track if TRACK_ID.fullmatch(track) else "", song if SONG_ID.fullmatch(song) else "")
    return ids if any(ids) else None


def number(text: str) -> float | None:
    """With a decimal point or comma. A single mark is never taken to set off thousands."""
    text = plain(text)
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return number(grouped["whole"].replace(grouped["mark"], "") + (grouped[3] or ""))
    return None


def has_doubtful_mark(text: str) -> bool:
    """Whether a number, such as 1.234, reads both with decimals and with thousands."""
    return bool(_GROUPED.fullmatch(text := plain(text)) and _NUMBER.fullmatch(text))


def _count(field: str, text: str, value: float | None, highest: int) -> int | None:
    if not clean(text):
        return None
    if value is None or not 0 <= value <= highest or not value.is_integer():
        raise CellError(
            f"bad {field}",
            f"Cannot use {field} {shown(text)}. Use a whole number from 1 to {highest:,}; "
            "0 or an empty cell means none.",
        )
    return int(value) or None


def stars(text: str) -> int | None:
    return _count("rating", text, number(text), 5)


def plays(text: str) -> int | None:
    """The survey has stopped any file in which a doubtful mark may not stand for thousands."""
    digits = plain(text).replace(",", "") if has_doubtful_mark(text) else text
    return _count("plays", text, number(digits), MAX_PLAYS)


def context_value(dimension: str, text: str) -> str:
    if not (text := plain(text)):
        return ""
    try:
        text = text.rstrip(".") or text
        return _OTHER_SPELLINGS.get(dimension, {}).get(text.lower()) or SCHEMA.clean(dimension, text)
    except ContextError as error:
        raise CellError(f"unknown {dimension}", str(error)) from None


def _measure(text: str, unit: str, lowest: float, highest: float) -> float | None:
    value = number(text.strip().lower().removesuffix(unit))
    return value if value is not None and lowest <= value <= highest else None


def year(text: str) -> int | None:
    """Also the year of a release date."""
    found = _YEAR.search(plain(text))
    return int(found[0]) if found and MIN_YEAR <= int(found[0]) <= MAX_YEAR else None


def duration(text: str) -> float | None:
    if length := _LENGTH.fullmatch(text := plain(text)):
        hours, minutes, seconds = (number(part) or 0 for part in length.groups(""))
        text = str(3600 * hours + 60 * minutes + seconds)
    return _measure(text, "s", 0, MAX_DURATION) or None


def tempo(text: str) -> float | None:
    return _measure(text, "bpm", 0, MAX_TEMPO) or None


def loudness(text: str) -> float | None:
    return _measure(text, "db", MIN_LOUDNESS, MAX_LOUDNESS)


def tags(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag for tag in map(clean, text.split("|")) if 0 < len(tag) <= MAX_TAG_LENGTH))
