"""SQLite has no queue: a waiting writer looks again every 0.1 s, and under load newcomers get in first.

One can so wait until it times out. Here the threads of a process wait for a lock, and go in turn.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_WRITES = ("INSERT", "UPDATE", "DELETE")
_locks: dict[str, Lock] = {}  # by file
if hasattr(os, "register_at_fork"):  # a child has none of the threads that held them
    os.register_at_fork(after_in_child=_locks.clear)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: Lock | None = None
        self.execute_wrappers.append(self._execute_in_turn)

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self._held or not sql.startswith(("BEGIN IMMEDIATE", *_WRITES)):
            return execute(sql, *args)
        lock = _locks.setdefault(str(self.settings_dict["NAME"]), Lock())
        if not lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._held = lock
        try:
            return execute(sql, *args)
        finally:
            if not self.connection.in_transaction:
                self._end_turn()

    def _end_turn(self) -> None:
        if lock := self._held:
            self._held = None
            lock.release()

    def commit(self) -> None:
        super().commit()  # if it fails, a rollback follows
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()  # if it fails, the connection is closed
        self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _close(self) -> None:
        with suppress(sqlite3.Error):
            self.connection.rollback()  # or its lock would last as long as any of its cursors
        super()._close()  # type: ignore[misc]
