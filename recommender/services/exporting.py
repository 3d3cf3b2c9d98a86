"""A listener's export: a zip of CSV files, written as it is sent, and read back."""

import csv
import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction

from accounts.models import User
from recommender import bulk
from recommender.importers.exports import own
from recommender.importers.records import Pending
from recommender.importers.table.cells import CellError, shown

from . import history, storing
from .export_sections import SECTIONS
from .reports import Report

ROWS_AT_ONCE = 2_000


class _Pipe(io.RawIOBase):
    """Holds what is written until it is taken. Since it cannot seek, `zipfile` never goes back."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def take(self) -> bytes:
        taken, self._held = bytes(self._held), bytearray()
        return taken


def archive(user: User) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as zipped:
        for file, kind, columns, rows, _ in SECTIONS:
            # With a byte-order mark, Excel reads it as UTF-8.
            with io.TextIOWrapper(zipped.open(file, "w"), "utf-8-sig", newline="") as text:
                table, mark = csv.writer(text), [kind] if kind else []
                table.writerow([own.MARK, *columns] if kind else columns)
                for batch in bulk.batches(rows(user), ROWS_AT_ONCE):
                    table.writerows(
                        mark + [None if cell is None else _cell(cell) for cell in row] for row in batch
                    )
                    yield pipe.take()
    yield pipe.take()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return own.as_text(value) if isinstance(value, str) else value


def restore(rows: Sequence[Pending], report: Report, *, user: User, origin: int) -> None:
    """Store rows of one kind, through the section that wrote them."""
    kind = rows[0].values[own.MARK].lower()
    store = next((section.restore for section in SECTIONS if section.kind == kind), None)
    for batch in history.giving_way(bulk.batches(rows, storing.SMALL_BATCH)):
        with transaction.atomic():
            stored = []
            for row, _, values, file in batch:
                try:
                    if not store:
                        raise CellError(
                            "unknown kind of row", f"This version of musicrec has no {shown(kind)}."
                        )
                    stored.append(store(user, values, origin))
                except CellError as error:
                    report.reject(error.rejected(row, file))
            storing.tally(origin, sum(stored))
        report.count(stored)
