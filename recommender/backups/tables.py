"""Whole tables as plain values, which are the same from SQLite and PostgreSQL and go into either."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, models

from .archive import Batch

Model = type[models.Model]

BATCH_ROWS = 5_000
BATCH_BYTES = 2**22  # of binary columns

# The database spells the values, as parsing ten million times in Python would take most of the run.
_SPELLINGS = {
    "sqlite": {
        "BinaryField": "CASE WHEN {0} IS NOT NULL THEN hex({0}) END",
        "BooleanField": "+{0}",  # an expression has no declared type for Django to convert
        "DateTimeField": "+{0}",
    },
    "postgresql": {
        "BinaryField": "encode({0}, 'hex')",
        "BooleanField": "{0}::integer",
        "DateTimeField": "replace(to_char({0}, 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')",  # in UTC
        "JSONField": "{0}::text",
        "UUIDField": "replace({0}::text, '-', '')",
    },
}


def _quote(name: str) -> str:
    return connection.ops.quote_name(name)


def _run(statement: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


def kinds(model: Model) -> dict[str, str]:
    """The type of field that each column holds."""
    found = {}
    for field in model._meta.local_concrete_fields:
        held: Any = field
        while held.is_relation:
            held = held.target_field
        found[str(field.column)] = held.get_internal_type()
    return found


@contextmanager
def one_moment() -> Iterator[None]:
    """Reads see the database as it is now, and no writer waits. `atomic` would take SQLite's write lock."""
    names = connection.introspection.table_names()
    if connection.vendor == "sqlite":
        _run("BEGIN DEFERRED")
    else:
        _run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        if connection.vendor == "postgresql" and names:  # a table that a migration rewrote would look empty
            _run(f"LOCK TABLE {', '.join(map(_quote, names))} IN ACCESS SHARE MODE")
        connection.introspection.table_names()  # the first read fixes the moment
        yield
    finally:
        _run("ROLLBACK")


def read(model: Model) -> Iterator[Batch]:
    table, spellings = _quote(model._meta.db_table), _SPELLINGS[connection.vendor]
    columns = {_quote(column): kind for column, kind in kinds(model).items()}
    size = BATCH_ROWS
    for column in (column for column, kind in columns.items() if kind == "BinaryField"):
        [(longest,)] = _run(f"SELECT MAX(LENGTH({column})) FROM {table}")
        size = min(size, BATCH_BYTES // (longest or 1) + 1)
    values = ", ".join(spellings.get(kind, "{0}").format(column) for column, kind in columns.items())
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {values} FROM {table}")
        while batch := cursor.fetchmany(size):
            yield batch


def write(model: Model, columns: Sequence[str], batches: Iterable[Batch]) -> None:
    binary = [at for at, column in enumerate(columns) if kinds(model)[column] == "BinaryField"]

    def decoded(batch: Any) -> Any:
        for at in binary:
            for row in batch:
                row[at] = None if row[at] is None else bytes.fromhex(row[at])
        return batch

    table = _quote(model._meta.db_table)
    target = f"{table} ({', '.join(map(_quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            for batch in batches:
                cursor.executemany(
                    f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", decoded(batch)
                )
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for batch in batches:
                for row in decoded(batch):
                    copy.write_row(row)
        cursor.execute(f"ANALYZE {table}")  # or the first requests are planned blind


def drop(names: Iterable[str]) -> None:
    for name in names:
        _run(f"DROP TABLE {_quote(name)}{'' if connection.vendor == 'sqlite' else ' CASCADE'}")


def last_ids() -> dict[str, int]:
    """The highest id that each table has given out, though its row may be gone."""
    if connection.vendor == "sqlite":
        exists = _run("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'")
        return dict(_run("SELECT name, seq FROM sqlite_sequence")) if exists else {}
    used = {
        table: _run("SELECT pg_sequence_last_value(%s)", name)[0][0] for table, name in _sequences().items()
    }
    return {table: last for table, last in used.items() if last}


def skip_ids(used: dict[str, int]) -> None:
    """No table will give out an id up to its number here."""
    present, tables = last_ids(), connection.introspection.table_names()
    behind = {table: last for table, last in used.items() if table in tables and last > present.get(table, 0)}
    if connection.vendor == "sqlite":
        for table, last in behind.items():
            _run("DELETE FROM sqlite_sequence WHERE name = %s", table)
            _run("INSERT INTO sqlite_sequence VALUES (%s, %s)", table, last)
    else:
        for table, name in _sequences().items():
            if table in behind:
                _run("SELECT setval(%s, %s)", name, behind[table])


def _sequences() -> dict[str, str]:
    with connection.cursor() as cursor:
        return {
            table: _quote(sequence["name"])
            for table in connection.introspection.table_names(cursor)
            for sequence in connection.introspection.get_sequences(cursor, table)
        }
