"""An xlsx cell's stored value to the text that the sheet shows, by the workbook's strings and formats."""

import datetime as dt
from array import array
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from ..records import UnreadableFileError
from .xml_package import ByteBudget, Element, check_text_length

MAX_SHARED_STRING_BYTES = 2**27
MAX_CELL_FORMATS = 100_000  # Excel allows 65,490
MAX_FORMAT_CODE_LENGTH = 255  # as in Excel


class NumberFormat(NamedTuple):
    is_date: bool = False
    is_duration: bool = False
    is_percentage: bool = False
    shows_seconds: bool = False


GENERAL = NumberFormat()


class SharedStrings:
    """Stored as one buffer with offsets, which takes a third of the memory of a list of strings."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self._buffer, self._offsets = bytearray(), array("I", [0])
        budget, text = ByteBudget(MAX_SHARED_STRING_BYTES, "The workbook's text"), ""
        for parent, name, _, content in elements:
            if name == "t" and parent != "rPh":  # a phonetic guide is not part of the text
                text = check_text_length(text + content)
            elif name == "si":
                encoded, text = text.encode(), ""
                budget.consume(len(encoded) + self._offsets.itemsize)
                self._buffer += encoded
                self._offsets.append(len(self._buffer))

    def __getitem__(self, index: int) -> str:
        return self._buffer[self._offsets[index] : self._offsets[index + 1]].decode()


def read_number_formats(elements: Iterable[Element]) -> dict[str, NumberFormat]:
    """Return the format for each value of a cell's `s` attribute."""
    formats = {format_id: _classify_format(code) for format_id, code in BUILTIN_FORMATS.items()}
    format_ids: list[int] = []
    for parent, name, attributes, _ in elements:
        if (parent, name) == ("numFmts", "numFmt"):
            formats[int(attributes["numFmtId"])] = _classify_format(
                attributes["formatCode"][:MAX_FORMAT_CODE_LENGTH]
            )
        elif (parent, name) == ("cellXfs", "xf"):
            format_ids.append(int(attributes.get("numFmtId", 0)))
        if max(len(formats), len(format_ids)) > MAX_CELL_FORMATS:
            raise UnreadableFileError(
                f"The workbook has over {MAX_CELL_FORMATS:,} cell formats. Save the table as CSV."
            )
    return {str(index): formats.get(format_id, GENERAL) for index, format_id in enumerate(format_ids)}


@lru_cache(maxsize=256)
def _classify_format(code: str) -> NumberFormat:
    return NumberFormat(
        is_date_format(code), is_timedelta_format(code), code.endswith("%"), "s" in code.lower()
    )


class CellFormatter(NamedTuple):
    strings: SharedStrings
    formats: dict[str, NumberFormat]
    epoch: dt.datetime

    def format_cell(self, attributes: dict[str, str], value: str) -> str:
        number_format = self.formats.get(attributes.get("s", "0"), GENERAL)
        match attributes.get("t", "n"):
            case "s":
                return unescape(self.strings[int(value)])
            case "n":
                return self._format_number(value, number_format)
            case "d":
                return _format_date(from_ISO8601(value), number_format)
            case "b":
                return str(bool(int(value)))
            case _:
                return unescape(value)

    def _format_number(self, value: str, number_format: NumberFormat) -> str:
        number = float(value)
        if number_format.is_date:
            try:
                return _format_date(from_excel(number, self.epoch, number_format.is_duration), number_format)
            except OverflowError, ValueError:
                return "#VALUE!"
        if number_format.is_percentage:
            return f"{number * 100:g}%"
        return value if value.isdigit() else f"{number:.15g}"


def _format_date(value: object, number_format: NumberFormat) -> str:
    """A spreadsheet takes a typed 3:45 for hours and minutes; as it is shown, it can be a song's length."""
    match value:
        case dt.time():
            seconds = 3600 * value.hour + 60 * value.minute + value.second
        case dt.timedelta():
            seconds = round(value.total_seconds())
        case _:
            return str(value)
    text = f"{seconds // 3600}:{seconds // 60 % 60:02}"
    return f"{text}:{seconds % 60:02}" if number_format.shows_seconds else text
