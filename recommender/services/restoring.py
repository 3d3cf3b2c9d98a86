"""Makes this instance the one that a backup holds, in a single transaction."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings
from django.core.files import File
from django.db import connection, transaction

from accounts.models import User
from recommender import bulk, conflicts, disk, stored_files, training_files
from recommender.backups import archive, schema, tables
from recommender.backups.archive import BackupError, Manifest
from recommender.models import Song
from recommender.models.machines import UPLOADS, Process

KEY = "secret-key"
OTHER_KEY = (
    "MUSICREC_SECRET_KEY is not its key, without which its credentials cannot be read. "
    f"Unset it, or set it to the `secret_key` in the backup's {archive.MANIFEST}."
)


class Restored(NamedTuple):
    manifest: Manifest
    returned: list[str]  # listeners whom this same instance had deleted since the backup


@bulk.seldom_collecting()
def restore(file: IO[bytes], *, replace: bool) -> Restored:
    with archive.Reader(file) as backup, conflicts.all_stopped():  # a process would go on with the old key
        manifest = backup.manifest
        migrations = [(app, name) for app, name in manifest.migrations]
        if not schema.is_known(migrations):
            raise BackupError(archive.NEWER)
        if settings.GIVEN_SECRET_KEY not in ("", manifest.secret_key):
            raise BackupError(OTHER_KEY)
        if (has_data := _has_data()) and not replace:
            raise BackupError(
                "This database already holds data. To delete it for the backup's, add --replace."
            )
        is_rewound = has_data and manifest.secret_key == settings.SECRET_KEY
        listeners = set(User.objects.values_list("pk", flat=True)) if is_rewound else None
        with ExitStack() as if_it_fails:
            if_it_fails.callback((key := _draft_of(manifest.secret_key)).unlink)
            _store_uploads(backup, if_it_fails)
            with connection.constraint_checks_disabled(), transaction.atomic():
                _replace_tables(backup, migrations)
                Process.objects.all().delete()
                # Even one of the same database may know of things that happened after the backup.
                training_files.discard(up_to_run=sys.maxsize)
            if_it_fails.pop_all()
        disk.replace(key, settings.DATA_DIR / KEY)
        for name in set(stored_files.names_in(UPLOADS)) - _upload_names(backup):
            stored_files.delete_folder(f"{UPLOADS}/{name}")
    names = User.objects.filter(reference_set=None).values_list("pk", "username").iterator()
    return Restored(
        manifest, [] if listeners is None else [name for pk, name in names if pk not in listeners]
    )


def _has_data() -> bool:
    """A site that was started and never used has none. Another program's tables are data."""
    present = set(connection.introspection.table_names())
    if not {User._meta.db_table, Song._meta.db_table} <= present:
        return bool(present)
    return User.objects.exists() or Song.objects.exists()


def _replace_tables(backup: archive.Reader, migrations: list[schema.Migration]) -> None:
    given_since = tables.last_ids()  # clients may still hold them
    tables.drop(schema.own_tables())
    with schema.creating(migrations) as models:
        columns = backup.manifest.columns
        if {name: set(tables.kinds(model)) for name, model in models.items()} != {
            name: set(names) for name, names in columns.items()
        }:
            raise BackupError("Its tables are not those of any version of musicrec that this one knows.")
        for name, model in models.items():
            tables.write(model, columns[name], backup.table(name))
    tables.skip_ids(backup.manifest.last_ids)
    schema.migrate()
    tables.skip_ids(backup.manifest.last_ids)  # SQLite forgets them when a migration rebuilds a table
    tables.skip_ids(given_since)


def _store_uploads(backup: archive.Reader, if_it_fails: ExitStack) -> None:
    present = stored_files.names_in(UPLOADS)
    for name in _upload_names(backup).difference(present):
        if_it_fails.callback(stored_files.delete_folder, f"{UPLOADS}/{name}")
    for name in backup.manifest.uploads:
        with backup.open(name) as content:
            stored_files.save(name, File(content))


def _upload_names(backup: archive.Reader) -> set[str]:
    return {name.split("/")[1] for name in backup.manifest.uploads}


def _draft_of(key: str) -> Path:
    """Written before the commit, so that a full disk cannot part the data from its key."""
    (draft := Path(settings.DATA_DIR, f".{KEY}")).touch(mode=0o600)
    draft.write_text(key)
    disk.sync(draft)
    return draft
