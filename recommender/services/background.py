"""Does the work that waits in a table: each job by one worker at a time, and again if that one stops."""

import errno
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from recommender import bulk, disk, heartbeats, stored_files
from recommender.importers.table.cells import clean
from recommender.models.upkeep import PRESUMED_DEAD_AFTER, Work

from . import upload_files

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
OUTAGES = (OperationalError, InterfaceError, ConnectionError)  # the last is the bucket's
PROGRESS_EVERY = 0.4  # seconds


class _TakenOverError(Exception):
    """The job is no longer this worker's."""


@contextmanager
def kept_alive(row: QuerySet[Any]) -> Iterator[None]:
    """Renews its `alive_at` meanwhile, so that a long step is not taken for a dead worker."""

    def renew() -> None:
        row.update(alive_at=timezone.now())

    heartbeats.repeat(renew, until=(ended := Event()))
    try:
        yield
    finally:
        ended.set()


class Attempt[Row: Work](ABC):
    """One worker's try at a job."""

    def __init__(self, job: Row, pending: QuerySet[Row]) -> None:
        self.job, self._next_shown = job, 0.0
        self.while_ours = pending.filter(pk=job.pk, task=job.task, attempts=job.attempts + 1)

    @abstractmethod
    def work(self) -> None: ...

    @abstractmethod
    def end(self, **outcome: Any) -> None:
        """Store these fields, and take the job out of those that are pending."""

    def announce(self) -> None:  # noqa: B027, since not every job is watched
        """Tell whoever watches the job that it has moved on."""

    def explain(self, error: Exception) -> str:
        return "Something went wrong on the server. What was stored is kept: try again."

    @bulk.seldom_collecting()
    def run(self) -> None:
        ending = {}
        try:
            if self.job.attempts >= MAX_ATTEMPTS:
                ending = {
                    "error": f"It was cut off {MAX_ATTEMPTS} times. The server may lack memory or room."
                }
            else:
                with kept_alive(self.while_ours):
                    self.work()
        except _TakenOverError:
            return
        except upload_files.LostError as error:
            ending = {"error": str(error)}
        except Exception as error:
            if _is_outage(error):
                raise  # no fault of the job's, which is taken up again as a dead worker's is
            if not self.while_ours.exists():  # it was cancelled, or its listener has gone
                return
            logger.exception("%s %s failed.", type(self.job).__name__, self.job.pk)
            ending = {"error": self.explain(error)}
        with transaction.atomic():
            self.end(alive_at=None, step="", progress=1, **ending)
        upload_files.discard_spent()
        self.announce()

    def show(self, step: str, fraction: float) -> None:
        if time.monotonic() < self._next_shown:
            return
        if not self.while_ours.update(step=clean(step)[:255], progress=fraction, alive_at=timezone.now()):
            raise _TakenOverError
        self._next_shown = time.monotonic() + PROGRESS_EVERY
        self.announce()


def _is_outage(error: Exception) -> bool:
    """Of the database, the bucket or the disk. That has room again if the job's own files filled it."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return isinstance(error, OUTAGES) or disk.is_full(settings.DATA_DIR)


def run_waiting[Row: Work](pending: QuerySet[Row], attempt: type[Attempt[Row]]) -> None:
    """Do the jobs that no living worker has, oldest first."""
    stored_files.discard_abandoned_copies()
    while True:
        # The embedded runtime has one worker for these, so any that it finds begun was cut off by a restart.
        dead_before = timezone.now() - (PRESUMED_DEAD_AFTER if settings.REDIS_URL else timedelta())
        free = pending.filter(Q(alive_at=None) | Q(alive_at__lte=dead_before))
        if not (job := free.order_by("started_at").first()):
            return
        if disk.is_full(settings.DATA_DIR) or disk.is_full_under_postgresql() or not stored_files.answers():
            return  # trying would only use up its attempts
        if free.filter(pk=job.pk, attempts=job.attempts).update(
            attempts=F("attempts") + 1, alive_at=timezone.now()
        ):
            attempt(job, pending).run()
