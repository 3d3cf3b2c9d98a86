"""Text to rows of cells: separators and quotes, with a stray quote read as a plain character."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from ..records import UnreadableFileError
from ..text import check_text_file, find_encoding, read_lines
from .cells import shown
from .columns import HEADER_SEARCH_ROWS, Header, KnownHeader, Row, Table, is_header, no_header, read_header

SEPARATORS = ",;\t|"
MAX_LINES_IN_A_ROW = 500
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE)


def open_delimited(stream: BinaryIO, fraction_read: Callable[[], float], known: KnownHeader) -> Table:
    check_text_file(stream)
    encoding = find_encoding(stream)
    declared = _SEPARATOR_LINE.match(next(read_lines(stream, encoding), ""))

    def rows(separator: str, header: Header | None = None) -> Iterator[Row]:
        # Excel hides a "sep=" line, so it has no row number.
        lines = islice(read_lines(stream, encoding), 1 if declared else 0, None)
        return iter(_Splitter(lines, separator, header))

    top = sorted(
        (number, separator, cells)
        for separator in (declared[1] if declared else SEPARATORS)
        for number, cells in islice(rows(separator), HEADER_SEARCH_ROWS)
    )
    if not (found := next((row for row in top if known(row[0], row[2]) or is_header(row[2])), None)):
        raise no_header(cells for _, _, cells in top)
    number, separator, cells = found
    header = known(number, cells) or read_header(number, cells)
    return Table(
        header,
        lambda: islice(rows(separator, header), header.row, None),
        fraction_read,
        separator,
    )


class _Splitter:
    """Follows the CSV rules where the text does. The `csv` module alone lets one quote eat many rows."""

    def __init__(self, lines: Iterator[str], separator: str, header: Header | None) -> None:
        self.lines = lines
        self.separator = separator
        self.header = header
        self.number = 0
        self.put_back: list[str] = []  # the next line is last
        mark = re.escape(separator)
        self.cell = re.compile(rf'(?: *+"((?:[^"]|"")*+)" *+|([^{mark}]*+)){mark}')

    def __iter__(self) -> Iterator[Row]:
        separator = self.separator
        for line in self.lines:
            self.number += 1
            if '"' not in line:
                yield self.number, line.rstrip("\n").split(separator)
                continue
            yield self.number, self._quoted(line)
            while self.put_back:
                self.number += 1
                yield self.number, self._quoted(self.put_back.pop())

    def _quoted(self, line: str) -> list[str]:
        taken: list[str] = []
        lines = chain([line], self._following(taken))
        try:
            cells = next(csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=True))
            if not self._swallows(cells, line, taken):
                return cells
        except csv.Error:
            pass
        self.put_back += reversed(taken)
        line = line.rstrip("\n")
        if self.separator == "\t":
            return [self._alone(cell)[0] for cell in line.split("\t")]
        return self._alone(line)

    def _following(self, taken: list[str]) -> Iterator[str]:
        while len(taken) < MAX_LINES_IN_A_ROW:
            if not (line := self.put_back.pop() if self.put_back else next(self.lines, "")):
                return
            taken.append(line)
            yield line

    def _alone(self, line: str) -> list[str]:
        """Quotes count only where they enclose a whole cell within this line."""
        cells = self.cell.findall(line + self.separator)
        return [quoted.replace('""', '"') or plain for quoted, plain in cells]

    def _swallows(self, cells: list[str], line: str, taken: list[str]) -> bool:
        """Whether two stray quotes, as in `"Heroes` and a later `12"`, have passed for one quoted cell."""
        separator, header = self.separator, self.header
        spanning = (
            {place: cell for place, cell in enumerate(cells) if "\n" in cell and separator in cell}
            if taken
            else {}
        )
        if header is None or self.number <= header.row:
            return bool(spanning)
        width = len(header.names)
        if taken and len(cells) > width:
            return True
        if separator == "\t":  # unlike commas, tabs have no business inside a cell
            return bool(spanning) or line.count("\t") + 1 == width > len(cells)
        if not spanning:
            return False
        like_rows = len(self._alone(line)) == width and any(len(self._alone(text)) == width for text in taken)
        if used := [spanning[place] for place in header.places.values() if place in spanning]:
            return like_rows or any(separator in cell.partition("\n")[2] for cell in used)
        if like_rows:  # in a column of notes, which may well hold both commas and line breaks
            raise UnreadableFileError(
                f"Row {self.number}: the quote in {shown(line)} closes on a later line, which "
                "could also be a row of its own. Remove the quote, or the line breaks in that cell."
            )
        return False
