"""An xlsx workbook to rows of cells, as the text that the sheet shows."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from string import digits
from tempfile import TemporaryFile
from typing import IO, BinaryIO, NamedTuple

from openpyxl.utils.cell import column_index_from_string

from ..records import UnreadableFileError, WrongKindError
from .cells import shown
from .columns import HEADER_SEARCH_ROWS, Header, KnownHeader, Row, Table, is_header, no_header, read_header
from .xlsx_structure import Sheet, read_structure
from .xlsx_values import CellFormatter
from .xml_package import ByteBudget, XmlPackage, check_text_length

MAX_UNPACKED_BYTES = 2**30
MAX_EXPANSION_RATIO, MIN_BUDGET_BYTES = 100, 2**27  # a real workbook expands about tenfold
MAX_SHEET_ROWS, MAX_ROW_CELLS = 2**20, 2**14  # Excel's own limits
BYTES_PER_CELL = 8  # in a list, even if the cell is empty
# A numbered row without a value. Removing it before parsing is ten times as fast, and changes no result.
_EMPTY_ROW = re.compile(rb'<row r="[^<>]*+(?:(?<=/)>|>(?:<c [^<>]*+(?:(?<=/)>|></c>))*+</row>)')


@contextmanager
def open_workbook(stream: BinaryIO, known: KnownHeader) -> Iterator[Table]:
    """The first visible sheet that has a header."""
    max_bytes = min(
        MAX_UNPACKED_BYTES, max(MIN_BUDGET_BYTES, MAX_EXPANSION_RATIO * stream.seek(0, io.SEEK_END))
    )
    with _as_workbook():
        package = XmlPackage(zipfile.ZipFile(stream), ByteBudget(max_bytes, "The workbook"))
        sheets, formatter = read_structure(package)
    reader = _SheetReader(package, formatter, ByteBudget(max_bytes, "The table"))
    with package.archive, TemporaryFile("w+", encoding="ascii") as copy:
        body, ignored_titles, searched_rows = None, [], []
        for sheet in sheets:
            rows = reader.read_rows(sheet)
            for row in rows:
                if row[0] > HEADER_SEARCH_ROWS:
                    break
                if known(*row) or is_header(row[1]):
                    if body:
                        ignored_titles.append(sheet.title)
                    else:
                        body = _Body(rows, known(*row) or read_header(*row), copy, reader.budget)
                    break
                searched_rows.append(row[1])
        if not body:
            raise no_header(searched_rows)
        yield Table(body.header, body.rows, body.fraction_read, ignored_sheets=tuple(ignored_titles))


class _Body:
    """The rows below a header. Parsing a sheet is slow, so it is done once, into a scratch file."""

    def __init__(self, unread_rows: Iterable[Row], header: Header, copy: IO[str], budget: ByteBudget) -> None:
        self.unread_rows, self.header, self.copy, self.budget = unread_rows, header, copy, budget
        self.last = self.current = 0

    def rows(self) -> Iterator[Row]:
        width = max(place for place, name in enumerate(self.header.names, 1) if name)
        for number, cells in self.unread_rows:
            self.budget.consume(
                max(len(self.header.names) - len(cells), 0) * BYTES_PER_CELL
            )  # readers pad rows
            if any(cells := cells[:width]):
                self.copy.write(json.dumps((number, cells + [""] * (width - len(cells)))) + "\n")
                self.last = number
        self.copy.seek(0)
        for line in self.copy:
            self.current, cells = json.loads(line)
            yield self.current, cells

    def fraction_read(self) -> float:
        return self.current / (self.last or 1)


class _SheetReader(NamedTuple):
    package: XmlPackage
    formatter: CellFormatter
    budget: ByteBudget  # for the rows produced, since many cells may refer to one long string

    def read_rows(self, sheet: Sheet) -> Iterator[Row]:
        """Yield the rows that have a value, each up to its last value. Stop before the merged ranges."""
        cells: list[str] = []
        value, row_number, cell_count, column_number = "", 0, 0, 0
        with _as_workbook():
            for parent, name, attributes, text in self.package.read_elements(sheet.part_name, _EMPTY_ROW):
                if name == "v" or (name == "t" and parent != "rPh"):
                    value = check_text_length(value + text)
                elif name == "c":
                    letters = attributes.get("r", "").rstrip(digits)
                    column_number = column_index_from_string(letters) if letters else column_number + 1
                    if (cell_count := cell_count + 1) > MAX_ROW_CELLS or column_number > MAX_ROW_CELLS:
                        raise UnreadableFileError(
                            f"A row of the sheet {shown(sheet.title)} has over {MAX_ROW_CELLS:,} cells. "
                            "Save the table as CSV."
                        )
                    if value:
                        self._set_cell(cells, column_number, self.formatter.format_cell(attributes, value))
                        value = ""
                elif name == "row":
                    row_number = max(int(float(attributes.get("r", 0))), row_number + 1)
                    if row_number > MAX_SHEET_ROWS:
                        raise UnreadableFileError(
                            f"The sheet has over {MAX_SHEET_ROWS:,} rows. Save it as CSV."
                        )
                    if cells:
                        yield row_number, cells
                    cells, cell_count, column_number = [], 0, 0
                elif name == "sheetData":
                    return

    def _set_cell(self, cells: list[str], column_number: int, text: str) -> None:
        added_count = max(column_number - len(cells), 0)
        self.budget.consume(len(text) + added_count * BYTES_PER_CELL)
        cells += [""] * added_count
        cells[column_number - 1] = text


@contextmanager
def _as_workbook() -> Iterator[None]:
    try:
        yield
    except UnreadableFileError:
        raise
    except Exception as error:  # from the zip, the XML, or a value that is not of its declared type
        raise WrongKindError("The file is a zip, but not a readable xlsx workbook.") from error
