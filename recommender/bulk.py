"""Moves many rows in and out of the database without making a model instance for each."""

import gc
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
from django.db import connection, models
from django.db.models.expressions import RawSQL

CHUNK = 20_000  # rows fetched at once


class Epoch(models.Func):
    """A time as whole seconds since 1970."""

    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    output_field = models.BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        # The first 19 characters end before any fraction of a second, which SQLite would round.
        template = "CAST(strftime('%%%%s', substr(%(expressions)s, 1, 19)) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def insert(model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows of plain values, with times as seconds since 1970. A row that exists is left alone."""
    if not rows:
        return
    quote = connection.ops.quote_name
    by_name = {field.name: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in names]
    is_time = [isinstance(field, models.DateTimeField) for field in fields]
    listed = ", ".join(quote(field.column or "") for field in fields)
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({listed}) {{}} ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            values = ", ".join("datetime(%s, 'unixepoch')" if time else "%s" for time in is_time)
            cursor.executemany(statement.format(f"VALUES ({values})"), rows)
        else:  # one statement with an array for each column, which is as fast as COPY
            arrays = ", ".join(
                "to_timestamp(unnest(%s::bigint[]))"
                if time
                else f"unnest(%s::{field.cast_db_type(connection)}[])"
                for field, time in zip(fields, is_time, strict=True)
            )
            cursor.execute(statement.format(f"SELECT {arrays}"), list(map(list, zip(*rows, strict=True))))


def columns(rows: models.QuerySet[Any], names: Sequence[str], kind: type[np.number[Any]]) -> Any:
    """A contiguous array for each name. As floats, null is NaN."""
    values = rows.values_list(*names).iterator(CHUNK)
    return np.fromiter(values, np.dtype((kind, len(names)))).reshape(-1, len(names)).T.copy()


def among(values: Collection[int] | Collection[str]) -> RawSQL | tuple[()]:
    """For `__in`: the values as one parameter. Django prepares each item of a list, and SQLite caps them."""
    if not len(values):
        return ()
    return RawSQL(unpacking("text" if isinstance(next(iter(values)), str) else "bigint"), [packed(values)])


def packed(values: Collection[int] | Collection[str]) -> object:
    listed = sorted(values)  # in order, an index is read straight through
    return json.dumps(listed) if connection.vendor == "sqlite" else listed


def unpacking(kind: str) -> str:
    """SQL for a row with each value of a `packed` parameter."""
    return (
        "SELECT value FROM json_each(%s)" if connection.vendor == "sqlite" else f"SELECT unnest(%s::{kind}[])"
    )


def batches[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Batches are many small objects, and searching them for cycles takes a third of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def update(model: type[models.Model], names: Sequence[str], rows: Mapping[int, Sequence[Any]]) -> None:
    """Set columns of plain values in the rows with the given ids. `bulk_update` is quadratic in a batch."""
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(name)} = %s" for name in names)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s",
            [(*values, pk) for pk, values in rows.items()],
        )


def delete(rows: models.QuerySet[Any]) -> None:
    """In one statement, for rows that nothing refers to any more. `delete` would load each one to see."""
    rows._raw_delete(rows.db)
