import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import Error

from recommender.backups.archive import BackupError
from recommender.services import backups


class Command(BaseCommand):
    """It applies no migration, so that a backup can come between installing an upgrade and starting it."""

    help = "Write the whole instance, with its secret key, to one file. The site can go on running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="where to write it, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        if file == "-" and sys.stdout.isatty():
            raise CommandError("A backup is not text. Send it to a file or a pipe.")
        try:
            manifest = backups.write(sys.stdout.buffer) if file == "-" else backups.save(Path(file))
        except (BackupError, Error, ConnectionError) as error:
            raise CommandError(f"No backup was made. {error}") from None
        except OSError as error:
            raise CommandError(f"No backup was made. Cannot write {file}: {error.strerror}.") from None
        if file != "-":
            self.stdout.write(f"Wrote {sum(manifest.rows.values()):,} rows and the secret key to {file}.")
