"""Writes that survive a power cut, and whether there is room for them."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryFile

from django.db import OperationalError, connection

LEAST_ROOM = 16 * 2**20  # bytes
NO_ROOM = ("53100", "53400")  # PostgreSQL's disk_full and configuration_limit_exceeded


def sync(path: Path) -> None:
    """A file's content, or a folder's list of names. Windows can open no folder, and needs no such call."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace(draft: Path, path: Path) -> None:
    draft.replace(path)
    sync(path.parent)


def is_full(folder: Path) -> bool:
    """It tries a write too, since a quota or a read-only disk leaves space free."""
    try:
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"?")
        return shutil.disk_usage(folder).free < LEAST_ROOM
    except OSError:
        return True


def is_full_under_postgresql() -> bool:
    """That disk may be on another machine. A query that is given too little memory has to write to it."""
    if connection.vendor != "postgresql":
        return False
    try:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT COUNT(*) FROM set_config('work_mem', '64kB', true) AS low, "
                "generate_series(length(low), 5000)"  # which refers to the setting so as to come after it
            )
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") in NO_ROOM:
            return True
        raise
    return False
