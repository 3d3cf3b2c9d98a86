"""Imports and undoes a listener's files in the background."""

from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from recommender import announcements
from recommender.identity import digest
from recommender.importers.walking import Limits
from recommender.models import Import

from . import background, imports, personal, undoing, upload_files

MAX_BYTES = 2**30
MAX_ROWS = 3_000_000  # fifteen years of three-minute songs, day and night, are 2.6 million
MAX_WAITING = 5  # for one listener
LIMITS = Limits(members=10_000, unpacked_bytes=4 * 2**30)


class BusyError(Exception):
    """The request must wait for another job. The message says which."""


def submit(files: Sequence[UploadedFile[Any]], *, user: User) -> Import:
    """The files as one import. The same files again are the same import, run again."""
    contents = sorted(imports.content_of(file) for file in files)
    with upload_files.received(files) as upload, transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=user.pk)  # so that uploads count each other
        origin, _ = imports.origin_of(
            digest(*contents) if contents[1:] else contents[0], name=upload_files.name_of(files), owner=user
        )
        if origin.task == Import.Task.UNDO:
            raise BusyError("This import is being undone. Upload it again when that has ended.")
        if not origin.task:
            if Import.objects.filter(owner=user, task=Import.Task.IMPORT).count() >= MAX_WAITING:
                raise BusyError(f"You have {MAX_WAITING} imports waiting. Try again when one has ended.")
            upload_files.hand_over(upload, origin)
            _queue(origin, Import.Task.IMPORT, started_at=timezone.now(), report={})
    return origin


def undo_later(origin: Import) -> None:
    if origin.task != Import.Task.UNDO and not _queue(origin, Import.Task.UNDO):
        raise BusyError("This import is still running. Undo it when it has ended.")


def _queue(origin: Import, task: str, **more: Any) -> bool:
    fresh = {"task": task, "attempts": 0, "alive_at": None, "step": "", "progress": 0, "error": ""}
    if queued := Import.objects.filter(pk=origin.pk, task="").update(**fresh, **more):
        origin.refresh_from_db()
        announcements.task_wanted("recommender.run_imports")
        announcements.import_changed(origin.owner_id)
    return bool(queued)


def run_waiting() -> None:
    background.run_waiting(Import.objects.exclude(task=""), _Attempt)
    upload_files.discard_spent()


class _Attempt(background.Attempt[Import]):
    def work(self) -> None:
        if self.job.task == Import.Task.UNDO:
            undoing.undo(self.job, self.show)
        else:
            with upload_files.opened(self.job) as path:
                personal.read_into(self.job, path, progress=self.show, limits=LIMITS, most_rows=MAX_ROWS)

    def end(self, **outcome: Any) -> None:
        self.while_ours.update(task="", **outcome)

    def announce(self) -> None:
        announcements.import_changed(self.job.owner_id)
