"""What an admin asks for, done in the background: training, evaluation, and data sets coming and going."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import ReferenceSet, User
from recommender import announcements, stored_files
from recommender.importers.table.cells import clean
from recommender.models import Job

from . import background, bundles, erasure, evaluations, reference_sets, training, upload_files

KEPT = 200
DATA_SETS = "data-sets"  # the only folder of the storage that the admin's pages import from
Task = Job.Task
_PENDING = Job.objects.filter(finished_at=None)


def server_folder() -> str:
    """Where an admin finds DATA_SETS."""
    return str(stored_files.path(DATA_SETS) or f"{DATA_SETS}/ in the bucket")


def on_the_server() -> list[str]:
    try:
        names = stored_files.names_in(DATA_SETS)
    except OSError:  # the front page tells of it
        return []
    return [name for name in names if name.isprintable() and not name.startswith(".")]


def ask(task: str, name: str = "") -> None:
    """Asking twice makes one job. Only training follows its like, which may have read older data."""
    same = _PENDING.filter(task=task, name=name, is_upload=False)
    with transaction.atomic():
        if not (same.filter(alive_at=None) if task == Task.TRAIN else same).exists():
            Job.objects.create(task=task, name=name)
        _wake(task)


def import_upload(files: Sequence[UploadedFile[Any]]) -> None:
    with upload_files.received(files) as upload, transaction.atomic():
        job = Job.objects.create(
            task=Task.IMPORT, name=clean(upload_files.name_of(files))[:255], is_upload=True
        )
        upload_files.hand_over(upload, job)
        _wake(job.task)


@transaction.atomic
def erase_later(user: User) -> None:
    """They are locked out at once. The job, which outlives them, knows them only by number."""
    User.objects.filter(pk=user.pk).update(is_active=False)
    ask(Task.ERASE, f"listener {user.pk}")


def _wake(task: str) -> None:
    announcements.task_wanted("recommender.train_if_due" if task == Task.TRAIN else "recommender.run_jobs")


def cancel(jobs: QuerySet[Job]) -> None:
    """One that is running stops when it next reports progress. What it has stored stays."""
    jobs.delete()
    upload_files.discard_spent()


def train_if_asked() -> None:
    """Apart from the other jobs, so that it never waits for hours behind an import."""
    background.run_waiting(_PENDING.filter(task=Task.TRAIN), _Attempt)


def run_waiting() -> None:
    background.run_waiting(_PENDING.exclude(task=Task.TRAIN), _Attempt)


class _Attempt(background.Attempt[Job]):
    def work(self) -> None:
        match self.job.task:
            case Task.TRAIN:
                training.train()
            case Task.EVALUATE:
                self._evaluate()
            case Task.IMPORT:
                self._import()
            case Task.REMOVE:
                with suppress(ReferenceSet.DoesNotExist):
                    reference_sets.remove(ReferenceSet.objects.get(name=self.job.name), self.show)
            case Task.ERASE:
                if user := User.objects.filter(pk=self.job.name.removeprefix("listener ")).first():
                    erasure.erase(user)

    def _evaluate(self) -> None:
        try:
            evaluations.evaluate(on_table=lambda table: self.show(f"Done with {table['split']}", 0))
        except evaluations.TooLittleDataError as error:
            self.while_ours.update(error=str(error))

    def _import(self) -> None:
        job = self.job
        named = f"{DATA_SETS}/{job.name}"
        with upload_files.opened(job) if job.is_upload else stored_files.on_this_machine(named) as path:
            [report] = bundles.import_paths([path], owner_name=None, progress=self.show)
        self.while_ours.update(report=report.as_dict(), error=report.failure)

    def explain(self, error: Exception) -> str:
        return "".join(traceback.format_exception(error)).replace("\0", "")

    def end(self, **outcome: Any) -> None:
        self.while_ours.update(finished_at=timezone.now(), **outcome)
        Job.objects.exclude(finished_at=None).filter(pk__lte=self.job.pk - KEPT).delete()
