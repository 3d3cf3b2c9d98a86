"""Decides when to train, and starts runs."""

import os
import time
from datetime import timedelta
from functools import lru_cache

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from recommender import training_files
from recommender.engine.scope import blocks_for
from recommender.models import Erasure, TrainingRun, TrainingStep
from recommender.selectors import dataset

from . import training_plan, training_steps

REST = 4  # times the last run's length: a busy instance spends at most a fifth of its time training
QUICK = timedelta(seconds=5)  # a rest shorter than this is not taken
LONGEST_REST = timedelta(hours=1)  # a machine may have slept in the middle of a step
RETRY_AFTER = timedelta(minutes=1)
POLL = 0.05  # seconds


class TrainingError(Exception):
    """Another worker's step failed."""


def is_outdated() -> bool:
    last = TrainingRun.objects.published().first()
    return (
        not last
        or last.fingerprint != dataset.fingerprint()
        or training_plan.has_drifted_long(last, timezone.now())
    )


def is_due() -> bool:
    """Whether to train unasked. A deleted listener is trained away even where training waits to be told."""
    is_owed = Erasure.objects.filter(last_run__gt=0).exclude(last_run__lt=published_run()).exists()
    if not (is_owed or settings.AUTO_TRAIN):
        return False
    if last := TrainingRun.objects.order_by("pk").last():
        if not last.finished_at:
            return False
        rest = min(REST * last.working_time, LONGEST_REST) if last.snapshot or last.error else timedelta()
        if timezone.now() < last.finished_at + (max(rest, RETRY_AFTER) if last.error else rest - QUICK):
            return False
    return is_owed or is_outdated()


def published_run() -> int:
    """Its id, or 0."""
    return TrainingRun.objects.published().values_list("pk", flat=True).first() or 0


def start(*, from_scratch: bool = False) -> TrainingRun | None:
    """A run for the workers to share; None if one is under way."""
    # The fingerprint comes first, so that a change during the reading calls for another run.
    run = TrainingRun(fingerprint=dataset.fingerprint(), size=dataset.size(), from_scratch=from_scratch)
    try:
        with transaction.atomic():
            run.save()
            TrainingStep.objects.filter(run__lt=run).delete()
    except IntegrityError:
        return None
    training_steps.wake_a_worker()
    return run


def catch_up() -> None:
    """Start a run if one is due, or remind the workers of the one under way, whose messages may be lost."""
    if is_due():
        start()
    elif TrainingRun.objects.under_way().exists():
        training_steps.wake_a_worker()
    _sweep_after(published_run())


@lru_cache(1)
def _sweep_after(run: int) -> None:
    """The worker that published it may have been cut off before it could."""
    training_files.sweep()


def take_step() -> bool:
    """As a worker. One on Redis has a process for each core; the embedded one has the machine to itself."""
    return training_steps.take_one(1 if settings.REDIS_URL else os.cpu_count() or 1)


def train(*, from_scratch: bool = False) -> TrainingRun:
    """Publish a snapshot of all that is stored now. This process takes steps too, beside any workers."""
    if (earlier := TrainingRun.objects.under_way().first()) and blocks_for(earlier.size) == 1:
        TrainingRun.objects.under_way().filter(pk=earlier.pk).delete()  # sooner done again than waited for
    elif earlier:
        _see_through(earlier)
    while True:  # until one has ended that started after this call
        own = start(from_scratch=from_scratch)
        run = own or TrainingRun.objects.under_way().first()
        try:
            ended = run and _see_through(run)
        except KeyboardInterrupt:
            if own:  # the workers' run goes on without us
                TrainingRun.objects.under_way().filter(pk=own.pk).delete()
                training_files.sweep()
            raise
        if ended:
            if ended.error:
                raise TrainingError(ended.error)
            if ended.from_scratch or not from_scratch:
                return ended


def _see_through(run: TrainingRun) -> TrainingRun | None:
    """The run once it has ended; None if it was given up."""
    row = TrainingRun.objects.filter(pk=run.pk)
    while row.under_way().exists():
        if not training_steps.take_one(os.cpu_count() or 1):
            time.sleep(POLL)
    return row.first()
