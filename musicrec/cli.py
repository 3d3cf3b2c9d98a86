"""The `musicrec` command, which is also `manage.py`."""

import os
import sqlite3
import sys
from importlib import import_module
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError

from .environment import get_data_directory

SQLITE_ACCESS_ERRORS = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
SQLITE_PRIMARY_CODE_MASK = 0xFF


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "musicrec.settings"
    # The demo has a database of its own, so settings must know before the command is parsed.
    if sys.argv[1:2] == ["serve"] and "--demo" in sys.argv:
        os.environ["MUSICREC_DEMO"] = "true"
    try:
        import_module("musicrec.settings")  # Django would defer its error, and raise another in its place
        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"CommandError: {error}")
    except (OSError, DatabaseError) as error:
        if not _is_data_directory_error(error):
            raise
        sys.exit(
            f"CommandError: Cannot write to the data directory {get_data_directory()}: {error}. "
            "Make it and its files writable for this user, or set MUSICREC_DATA_DIR to another directory."
        )


def _is_data_directory_error(error: OSError | DatabaseError) -> bool:
    if isinstance(error, OSError):
        path, data_directory = Path(str(error.filename)), get_data_directory()
        return path.is_relative_to(data_directory) or data_directory.is_relative_to(path)
    return getattr(error.__cause__, "sqlite_errorcode", 0) & SQLITE_PRIMARY_CODE_MASK in SQLITE_ACCESS_ERRORS
