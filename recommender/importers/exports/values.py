"""What the readers of exports share: values that may be of any type, and what a verdict is worth."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, cast
from zoneinfo import ZoneInfo

from ..records import MAX_NAME_LENGTH, Rejected, Spelling, UnreadableFileError
from ..table import cells, dates
from ..table.cells import CellError

LOVED, LIKED, DISLIKED = 5, 4, 1  # stars
MAX_HELD = 1_000_000
NOT_MUSIC = "not music"
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'’ ])\d{3}(\1\d{3})*")


def each[T, R](
    entries: Iterable[tuple[int, T] | Rejected], read: Callable[[int, T], R]
) -> Iterator[R | Rejected]:
    """Reads numbered entries. One that raises `CellError` costs no other."""
    for entry in entries:
        try:
            yield entry if isinstance(entry, Rejected) else read(*entry)
        except CellError as error:
            yield error.rejected(entry[0])


def hold[T](entries: Iterable[T | Rejected], held: list[T]) -> Iterator[Rejected]:
    """Puts the good entries in `held`, for a reader that must see them all, and passes the others on."""
    for entry in entries:
        if isinstance(entry, Rejected):
            yield entry
        elif len(held) < MAX_HELD:
            held.append(entry)
        else:
            raise UnreadableFileError(f"The file holds over {MAX_HELD:,} plays. Split it.")


def get(entry: Any, *path: str) -> Any:
    """What lies under these keys, or None."""
    for key in path:
        entry = entry.get(key) if isinstance(entry, dict) else None
    return entry


def text(value: Any) -> str:
    """A title such as 1979 may come as a number."""
    return value if isinstance(value, str) else str(value) if type(value) in (int, float) else ""


def spelling(artist: Any, title: Any, album: Any = "", mbid: Any = "") -> Spelling:
    if type(artist) is type(title) is type(album) is type(mbid) is str:  # nearly always
        return _spelling(artist, title, album, mbid)
    return _spelling(text(artist), text(title), text(album), text(mbid))


@lru_cache(2**15)
def _spelling(artist: str, title: str, album: str, mbid: str) -> Spelling:
    names = cells.name("artist", artist), cells.name("title", title), cells.name("album", album)
    return Spelling(*names, mbid and cells.mbid(mbid))


def credit(artists: Sequence[str]) -> str:
    """The first artist names the song, as in the sources that give only one."""
    main, *guests = [name.strip() for name in artists if name.strip()] or [""]
    return f"{main} feat. {', '.join(guests)}" if guests else main


def listed_credit(listed: Any, display_name: Any) -> str:
    """Blank unless it is a list of names. Only a list tells "A, B" from one name with a comma."""
    artists = [cells.clean(text(name)) for name in listed] if isinstance(listed, list) else []
    if not all(artists) or len(found := credit(artists)) > MAX_NAME_LENGTH:
        return ""
    return credit(_sort_by_display_name(artists, cells.clean(text(display_name)))) if artists[1:] else found


def _sort_by_display_name(artists: list[str], display_name: str) -> list[str]:
    """Sort `artists` by offset in `display_name`, if that starts with one of them.

    gonic lists artists by database id, so the first one can be a guest.
    """
    displayed = _pad_words(display_name)
    offsets = {name: displayed.find(_pad_words(name)) for name in artists}
    if 0 not in offsets.values():
        return artists
    found = sorted((name for name in artists if offsets[name] >= 0), key=lambda n: (offsets[n], -len(n)))
    return found + [name for name in artists if offsets[name] < 0]


def _pad_words(name: str) -> str:
    return f" {' '.join(re.findall(r'\w+', name.casefold()))} "


def number(value: Any) -> float | None:
    """Exports count in whole units, so 200,000 and 200.000 have thousands."""
    if type(value) in (int, float):
        return cast(float, value)
    written = cells.plain(text(value))
    return cells.number(re.sub(r"[^\d-]", "", written) if _GROUPED.fullmatch(written) else written)


def seconds(value: Any, per_second: int = 1) -> int | None:
    """A length, if it is a possible one."""
    found = number(value)
    return (
        int(found // per_second)
        if found is not None and 0 <= found <= cells.MAX_DURATION * per_second
        else None
    )


def instant(value: Any, day_first: bool | None = None) -> datetime:
    """A time that is in UTC unless it says otherwise. Only a table's survey can tell `day_first`."""
    if not (at := dates.moment(written := text(value), bool(day_first))):
        raise CellError("no date", "The time is empty. A play needs one.")
    if day_first is None and not written[:4].isdigit() and at != dates.moment(written, day_first=True):
        raise CellError("unreadable date", f"{cells.shown(written)} could have the day or the month first.")
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def local(at: datetime, offset: float) -> datetime:
    """The time on a clock this many seconds ahead of UTC. Plain UTC would say that the place is unknown."""
    return at.astimezone(timezone(timedelta(seconds=offset)) if offset else ZoneInfo("UTC"))
