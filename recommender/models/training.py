"""Training runs and their steps. Through these rows workers share a run, and resume it after a crash."""

import uuid
from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from .upkeep import PRESUMED_DEAD_AFTER


class TrainingRuns(models.QuerySet["TrainingRun"]):
    def under_way(self) -> Self:
        return self.filter(finished_at=None)

    def published(self) -> Self:
        return self.exclude(snapshot="")

    def withdraw(self) -> bool:
        """Whether one of them was published."""
        return bool(self.published().update(snapshot="", ledger=""))


class TrainingRun(models.Model):
    """At most one is under way, and at most one is published."""

    LARGE = 1_000_000  # a size from which a snapshot takes a while to train, and to load

    token = models.UUIDField(default=uuid.uuid4, editable=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    summary = models.CharField(max_length=255, blank=True)
    error = models.TextField(blank=True)
    size = models.BigIntegerField(
        db_default=0, help_text="Roughly how many ratings and plays it has to read."
    )
    from_scratch = models.BooleanField(db_default=False, help_text="It takes nothing from the last run.")
    fingerprint = models.CharField(max_length=32, db_default="", help_text="Of the data when it started.")
    snapshot = models.CharField(max_length=100, db_default="", help_text="Its file, while it is published.")
    ledger = models.CharField(max_length=100, db_default="", help_text="The file of what it read.")
    drifting_since = models.DateTimeField(
        null=True, help_text="The start of the first in a row of runs that only refreshed the snapshot."
    )

    objects = TrainingRuns.as_manager()

    class Meta:
        constraints = [
            # No run under way has an error yet, so all such runs would collide.
            models.UniqueConstraint("error", condition=models.Q(finished_at=None), name="one_run_under_way")
        ]

    def __str__(self) -> str:
        return f"Training run {self.pk}"

    @property
    def state(self) -> str:
        if not self.finished_at:
            return "cut off" if self.steps.cut_off().exists() else "running"
        return "failed" if self.error else "done"

    @property
    def working_time(self) -> timedelta:
        """Its length, less the time for which no worker was there."""
        times = self.steps.values_list("started_at", "finished_at")
        steps = sum((end - start for start, end in times if end), timedelta())
        return min(steps, (self.finished_at or timezone.now()) - self.started_at)

    @property
    def folder(self) -> str:
        """The token tells our files from those of another database in the same storage."""
        return f"{self.pk:012}-{self.token.hex}"


class TrainingSteps(models.QuerySet["TrainingStep"]):
    def cut_off(self) -> Self:
        return self.filter(finished_at=None, alive_at__lt=timezone.now() - PRESUMED_DEAD_AFTER)


class TrainingStep(models.Model):
    """A worker has taken this step of the run's plan."""

    run = models.ForeignKey(TrainingRun, models.CASCADE, related_name="steps", db_index=False)
    name = models.CharField(max_length=40)
    attempts = models.PositiveSmallIntegerField(default=1)
    started_at = models.DateTimeField(default=timezone.now)
    alive_at = models.DateTimeField(default=timezone.now, help_text="Its worker's last sign of life.")
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = TrainingSteps.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_worker_per_step")]

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> str:
        """Of its result. A worker that was wrongly taken for dead cannot overwrite that of the next."""
        return f"{self.run.folder}/{self.name.replace(' ', '-')}.{self.attempts}"
