"""Uploaded files, which wait in the storage only until their import has ended."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q, QuerySet
from django.utils import timezone

from recommender import stored_files
from recommender.importers.table.cells import clean
from recommender.models import Import, Job, Upload

logger = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(hours=1)
LONGEST_NAME = 200  # bytes


class LostError(Exception):
    """The message is for whoever uploaded the files."""


def name_of(files: Sequence[UploadedFile[Any]]) -> str:
    return f"{files[0].name} and {len(files) - 1} more" if files[1:] else files[0].name or ""


@contextmanager
def received(files: Sequence[UploadedFile[Any]]) -> Iterator[Upload]:
    """These files, safely stored. They are deleted again unless they are handed over meanwhile."""
    upload = Upload.objects.create(name=secrets.token_hex(16), arriving_since=timezone.now())
    try:
        taken = {"", ".", ".."}
        for number, file in enumerate(files, 1):
            name = clean(file.name or "").encode()[-LONGEST_NAME:].decode(errors="ignore")  # it has no path
            while name.casefold() in taken:
                name = f"{number} {name}"
            taken.add(name.casefold())
            stored_files.save(f"{upload.folder}/{name}", file)
        yield upload
    finally:
        _discard(Upload.objects.filter(pk=upload.pk).exclude(arriving_since=None))


def hand_over(upload: Upload, holder: Import | Job) -> None:
    """In the transaction that queues the holder."""
    Upload.objects.filter(**_held_by(holder)).update(origin=None, job=None)
    Upload.objects.filter(pk=upload.pk).update(arriving_since=None, **_held_by(holder))


def _held_by(holder: Import | Job) -> dict[str, Import | Job]:
    return {"job" if isinstance(holder, Job) else "origin": holder}


def waiting() -> QuerySet[Upload]:
    return Upload.objects.filter(
        Q(origin__task=Import.Task.IMPORT) | Q(job__isnull=False, job__finished_at=None)
    )


@contextmanager
def opened(holder: Import | Job) -> Iterator[Path]:
    """What to import: the one file, or the folder of several."""
    upload = Upload.objects.filter(**_held_by(holder)).first()
    if not (upload and (names := stored_files.names_in(upload.folder))):
        raise LostError("The server no longer has the files. Upload them again.")
    with stored_files.on_this_machine(upload.folder) as folder:
        yield folder if names[1:] else folder / names[0]


def discard_spent() -> None:
    """After the commit that ends their import, or a crash would leave one that has no files."""
    not_arriving = Q(arriving_since=None) | Q(arriving_since__lt=timezone.now() - ABANDONED_AFTER)
    _discard(Upload.objects.filter(not_arriving).exclude(pk__in=waiting()))


def _discard(uploads: QuerySet[Upload]) -> None:
    try:
        for upload in uploads:
            stored_files.delete_folder(upload.folder)
            upload.delete()
    except OSError as error:
        logger.warning("An upload will be deleted later: %s", error)
