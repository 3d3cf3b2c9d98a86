from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from recommender.backups import tables

LOCK = int.from_bytes(b"musicrec")


class Command(migrate.Command):
    """Django's own, but safe for machines that start together, and for the ids of deleted rows."""

    def handle(self, *args: Any, **options: Any) -> None:
        with _one_at_a_time():
            self._last_ids = tables.last_ids()
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        if action == "apply_success" and connection.vendor == "sqlite":
            tables.skip_ids(self._last_ids)  # a table that was rebuilt knows only the ids that it holds
        super().migration_progress_callback(action, migration, fake)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [LOCK])
