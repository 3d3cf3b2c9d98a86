"""Takes a backup of a running instance."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from recommender import bulk, conflicts, disk, heartbeats, stored_files
from recommender.backups import archive, schema, tables
from recommender.backups.archive import BackupError, Manifest
from recommender.models import Upload

from . import upload_files


def save(path: Path) -> Manifest:
    """The file is private, and has this name only once it is whole and on the disk."""
    if path.exists() and not (path.is_file() and archive.is_backup(path)):
        raise BackupError(f"{path} exists, and is not a backup. Choose another name.")
    path = path.resolve()
    with NamedTemporaryFile(dir=path.parent, prefix=".musicrec-", suffix=".partial", delete=False) as draft:
        try:
            manifest = write(draft)
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            disk.replace(Path(draft.name), path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    return manifest


@bulk.seldom_collecting()
def write(file: IO[bytes]) -> Manifest:
    with archive.Writer(file) as backup:
        _check_settings()
        _add_uploads(backup)  # before the moment, since an import that ends just after it deletes its files
        with tables.one_moment():
            made_at = timezone.now().isoformat(" ", "seconds")
            if not (migrations := schema.applied()):
                raise BackupError("There is no instance here. Check MUSICREC_DATA_DIR and DATABASE_URL.")
            if not schema.is_known(migrations):
                raise BackupError("A newer musicrec has used this database. Take the backup with that one.")
            _add_uploads(backup)
            models = schema.models_after(migrations)
            manifest = Manifest(
                made_at=made_at,
                secret_key=settings.SECRET_KEY,
                migrations=migrations,
                columns={table: list(tables.kinds(model)) for table, model in models.items()},
                rows={table: backup.add_table(table, tables.read(model)) for table, model in models.items()},
                last_ids=tables.last_ids(),
                uploads=backup.uploads,
            )
        backup.finish(manifest)
    return manifest


def _check_settings() -> None:
    """With the site's database but not its key or storage, the backup would seem whole, and not be."""
    unlike = conflicts.differences()
    if "key" in unlike or (unlike and _waiting_uploads()):
        raise BackupError(f"This command is not set up as the site is. {heartbeats.advice(unlike)}")


def _waiting_uploads() -> list[Upload]:
    is_migrated = Upload._meta.db_table in connection.introspection.table_names()
    return list(upload_files.waiting().only("pk")) if is_migrated else []


def _add_uploads(backup: archive.Writer) -> None:
    for upload in _waiting_uploads():
        for file in stored_files.names_in(upload.folder):
            if (name := f"{upload.folder}/{file}") not in backup.uploads:
                with suppress(FileNotFoundError), default_storage.open(name) as content:
                    backup.add_upload(name, content)
