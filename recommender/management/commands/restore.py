import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import Error

from recommender.backups.archive import BackupError
from recommender.conflicts import ConflictError
from recommender.services import restoring


class Command(BaseCommand):
    help = "Make this instance the one in a backup, which may come from SQLite or PostgreSQL."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.allow_abbrev = False
        parser.add_argument("file", help="what `backup` wrote, or - for standard input")
        parser.add_argument("--replace", action="store_true", help="delete the data that this instance has")

    def handle(self, *args: Any, file: str, replace: bool, **options: Any) -> None:
        try:
            with _opened(file) as content:
                manifest, returned = restoring.restore(content, replace=replace)
        except ConflictError as error:
            raise CommandError(f"Cannot restore {file}. {error} Stop the site, workers and beat.") from None
        except (BackupError, Error, OSError) as error:
            raise CommandError(f"Cannot restore {file}. {error}") from None
        self.stdout.write(
            f"Restored {sum(manifest.rows.values()):,} rows, as they were at {manifest.made_at}."
        )
        if returned:
            self.stdout.write(f"Deleted since then, and now back: {', '.join(returned)}. Delete them again.")
        if not settings.AUTO_TRAIN:
            self.stdout.write("Run `train`: lists come from a fallback until then.")


@contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """A zip is read from its end, so what comes through a pipe is set down first."""
    with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as content:
        if content.seekable():
            yield content
        else:
            with TemporaryFile(dir=settings.DATA_DIR) as copy:
                shutil.copyfileobj(content, copy)
                yield copy
