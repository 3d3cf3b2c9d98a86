"""A backup is a zip: a manifest, waiting uploads, and each table as JSON, one batch of rows a line."""

import json
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

FORMAT = 1
MANIFEST = "musicrec-backup.json"
NEWER = "It was made by a newer musicrec. Upgrade this one first."
_UPLOAD = re.compile(r"uploads/[\w-]+/(?!\.\.?$)[^/\\]+")

Batch = Sequence[Sequence[Any]]


class BackupError(Exception):
    """The message tells the admin what is wrong."""


class Manifest(NamedTuple):
    made_at: str
    secret_key: str
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]  # by table, as are the next two
    rows: dict[str, int]
    last_ids: dict[str, int]
    uploads: list[str]  # by their names in the storage, which they have here too


class Writer(ZipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w", ZIP_DEFLATED, compresslevel=1)
        self.uploads: list[str] = []

    def add_table(self, table: str, batches: Iterable[Batch]) -> int:
        rows = 0
        with self.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
            for batch in batches:
                member.write(json.dumps(batch, separators=(",", ":")).encode() + b"\n")
                rows += len(batch)
        return rows

    def add_upload(self, name: str, content: IO[bytes]) -> None:
        with self.open(name, "w", force_zip64=True) as member:
            shutil.copyfileobj(content, member)
        self.uploads.append(name)

    def finish(self, manifest: Manifest) -> None:
        self.writestr(MANIFEST, json.dumps({"format": FORMAT} | manifest._asdict(), indent=1))


class Reader(ZipFile):
    """Opening it checks every member against its sum."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            super().__init__(file)
            stated = json.loads(self.read(MANIFEST))
            if stated.pop("format") > FORMAT:
                raise BackupError(NEWER)
            self.manifest = manifest = Manifest(**stated)
            members = {f"tables/{table}.jsonl" for table in manifest.rows}
            members |= set(manifest.uploads)
            if (
                members - set(self.namelist())
                or not all(map(_UPLOAD.fullmatch, manifest.uploads))
                or self.testzip()
            ):
                raise BadZipFile
        # What zipfile raises depends on which byte is wrong.
        except BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError:
            raise BackupError("It is damaged or cut short, or is not a backup of musicrec.") from None

    def table(self, table: str) -> Iterator[Batch]:
        with self.open(f"tables/{table}.jsonl") as member:
            yield from map(json.loads, member)


def is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except BadZipFile:
        return False
