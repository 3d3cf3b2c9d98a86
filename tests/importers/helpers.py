import io
from collections.abc import Iterable, Sequence

import openpyxl
import pytest

from recommender.importers.formats import open_source
from recommender.importers.records import Record, Rejected, UnreadableFileError


def read(content: str | bytes) -> list[Record | Rejected]:
    with open_source(io.BytesIO(content.encode() if isinstance(content, str) else content)) as source:
        return list(source.records)


def records(content: str | bytes) -> list[Record]:
    """The records of a file that must have no rejected row."""
    rows = read(content)
    assert [row for row in rows if isinstance(row, Rejected)] == []
    return [row for row in rows if isinstance(row, Record)]


def names(content: str | bytes) -> list[tuple[str, str]]:
    return [record.spelling[:2] for record in records(content)]


def one_song(columns: str, cells: str) -> str:
    return f"artist;title;{columns}\nAbba;SOS;{cells}\n"


def record(columns: str, cells: str) -> Record:
    [found] = records(one_song(columns, cells))
    return found


def rejected(content: str | bytes) -> Rejected:
    [found] = read(content)
    assert isinstance(found, Rejected)
    return found


def refusal(content: str | bytes) -> str:
    """The message for a file that must be refused before its first record."""
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with pytest.raises(UnreadableFileError) as error, open_source(stream) as source:
        next(source.records)
    return str(error.value)


def workbook(**sheets: Iterable[Sequence[object]]) -> openpyxl.Workbook:
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    return book


def saved(book: openpyxl.Workbook) -> bytes:
    book.save(stream := io.BytesIO())
    return stream.getvalue()
