"""A first pass over the table, for what one cell cannot settle.

It also meets every fault of the file as a whole, so none of them leaves an import half done.
"""

import re
from typing import NamedTuple

from ..records import UnreadableFileError
from . import dates
from .cells import has_doubtful_mark, plain, shown
from .columns import Table, data_rows

_SONG_LENGTH = re.compile(r"0?[0-6]:\d\d|0?0:0\d:\d\d")


class Survey(NamedTuple):
    day_first: bool
    has_dates: bool  # in a timestamp column, or in the column called "time"


def survey(table: Table) -> Survey:
    timestamp, time, plays = map(table.header.places.get, ("timestamp", "time", "plays"))
    order = _DateOrder()
    times = _TimeColumn()
    for number, cells in data_rows(table):
        if timestamp is not None and not cells[timestamp][:4].isdigit():  # the year is not first
            order.see(number, cells[timestamp])
        if time is not None and not cells[time].isalpha():
            order.see(number, cells[time])
            if timestamp is None:
                times.see(number, cells[time].strip())
        if plays is not None and not cells[plays].isdigit():
            _check_plays(number, cells[plays], table.separator)
    times.check()
    return Survey(order.day_first(), timestamp is not None or times.has_dates)


def _check_plays(row: int, text: str, separator: str) -> None:
    # Where commas separate the cells, the decimal mark is the point.
    if has_doubtful_mark(text) and not (separator == "," and "," in plain(text)):
        raise UnreadableFileError(
            f"Row {row}: plays {shown(text)} could have decimals or thousands. "
            f"Write whole numbers with no separator, such as {re.sub('[.,]', '', text.strip())}."
        )


class _DateOrder:
    """Learns from 31/01/2024 how to read 01/02/2024."""

    def __init__(self) -> None:
        self.proven: set[bool] = set()  # True for day first
        self.doubtful: tuple[int, str] | None = None

    def see(self, row: int, text: str) -> None:
        if date := dates.NUMERIC_DATE.search(text if text.isascii() else plain(text)):
            first, second = int(date["first"]), int(date["second"])
            low, high = sorted((first, second))
            if 1 <= low <= 12 < high <= 31:
                self.proven.add(first == high)
            elif 1 <= low < high <= 12 and not self.doubtful:
                self.doubtful = row, text

    def day_first(self) -> bool:
        if self.doubtful and len(self.proven) != 1:
            row, text = self.doubtful
            others = "the other dates use both orders" if self.proven else "no other date settles it"
            raise UnreadableFileError(
                f"Row {row}: the date {shown(text)} could have the day or the month first, and {others}. "
                "Write dates as YYYY-MM-DD, such as 2024-01-31."
            )
        return True in self.proven


class _TimeColumn:
    """With no date beside it, "time" may hold timestamps, times of day or, as in iTunes, songs' lengths."""

    def __init__(self) -> None:
        self.has_dates = False
        self.lead_of_lengths = 0
        self.first_length: tuple[int, str] | None = None

    def see(self, row: int, text: str) -> None:
        if _SONG_LENGTH.fullmatch(text):
            self.lead_of_lengths += 1
            self.first_length = self.first_length or (row, text)
        elif text:
            self.lead_of_lengths -= 1
            self.has_dates = self.has_dates or dates.looks_dated(text)

    def check(self) -> None:
        if self.first_length and self.lead_of_lengths > 0:
            row, text = self.first_length
            raise UnreadableFileError(
                f"Row {row}: time {shown(text)} could be a time of day or the song's length. Rename the "
                "column to duration, add a date column, or write morning, afternoon, evening or night."
            )
