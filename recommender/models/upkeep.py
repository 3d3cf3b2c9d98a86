"""The application's own records: imports, jobs, and what changed since a snapshot."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from .catalogue import Song

PRESUMED_DEAD_AFTER = timedelta(minutes=1)  # without a sign of life from whoever does the work


def _is_recent(sign_of_life: datetime) -> bool:
    return timezone.now() - sign_of_life < PRESUMED_DEAD_AFTER


class Work(models.Model):
    """Something that a worker does, and how far it has got. The row is the job, so a restart loses none."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        UNDOING = "undoing"
        DONE = "done"
        FAILED = "failed"
        UNFINISHED = "unfinished"  # by `import_data`, which may still be running

    task: models.CharField[str, str]
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    report = models.JSONField(default=dict, blank=True, help_text="Of the last complete run.")
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    alive_at = models.DateTimeField(null=True, blank=True, help_text="When its worker last made progress.")
    step = models.CharField(max_length=255, blank=True)
    progress = models.FloatField(default=0)

    class Meta:
        abstract = True

    @property
    def is_stalled(self) -> bool:
        """Its worker has stopped. The next one takes it up."""
        return self.alive_at is not None and not _is_recent(self.alive_at)


class Import(Work):
    """One file, or one listener's folder or archive. Importing it again, for them, resumes this row."""

    class Task(models.TextChoices):
        IMPORT = "import"
        UNDO = "undo"

    name = models.CharField(max_length=255)
    format = models.CharField(max_length=32)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    digest = models.CharField(max_length=32, unique=True, help_text="Of the content and the owner.")
    zones = models.JSONField(default=dict, help_text="By listener: the zone in which bare times were read.")
    stored = models.PositiveIntegerField(default=0, help_text="Rows, by all complete runs.")
    stored_since = models.PositiveIntegerField(default=0, help_text="Rows, since the last complete run.")
    untracked_counts = models.JSONField(
        default=dict, help_text="By outcome: rows that left no row linked to the import, such as songs."
    )
    task = models.CharField(max_length=8, choices=Task, blank=True, help_text="What a worker has yet to do.")

    def __str__(self) -> str:
        return self.name

    @property
    def last_report(self) -> dict[str, Any] | None:
        return None if self.task else self.report or None

    @property
    def state(self) -> str:
        if self.task == self.Task.UNDO:
            return self.State.UNDOING
        if self.task:
            return self.State.RUNNING if self.alive_at else self.State.WAITING
        if self.error:
            return self.State.FAILED
        return self.State.DONE if self.finished_at else self.State.UNFINISHED


class Job(Work):
    """What an admin asked for. It is pending until it has finished."""

    class Task(models.TextChoices):
        TRAIN = "train", "Training"
        EVALUATE = "evaluate", "Evaluation"
        IMPORT = "import", "Import"
        REMOVE = "remove", "Removal"
        ERASE = "erase", "Deletion"

    task = models.CharField(max_length=8, choices=Task)
    name = models.CharField(max_length=255, blank=True, help_text="The data set to import or remove.")
    is_upload = models.BooleanField(default=False, help_text="Otherwise its files are on the server.")

    def __str__(self) -> str:
        return f"{self.get_task_display()} of {self.name}" if self.name else self.get_task_display()

    @property
    def state(self) -> str:
        if not self.finished_at:
            return self.State.RUNNING if self.alive_at else self.State.WAITING
        return self.State.FAILED if self.error else self.State.DONE


class Evaluation(models.Model):
    """A comparison of the algorithms on this instance's data. Its figures are averages, and name nobody."""

    made_at = models.DateTimeField(default=timezone.now)
    tables = models.JSONField(help_text="As `evaluate --json` prints them.")

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"


class Erasure(models.Model):
    """Someone was deleted, and no snapshot has been trained without them yet. It does not say who."""

    made_at = models.DateTimeField(default=timezone.now)
    last_run = models.BigIntegerField(null=True, help_text="The last training run that may have read them.")

    def __str__(self) -> str:
        return f"Erasure {self.pk}"


class HistoryVersion(models.Model):
    """Counts the writes to a listener's history. Its row lock puts those writes in order."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, verbose_name="listener"
    )
    revision = models.BigIntegerField(db_default=0)
    last_edit = models.BigIntegerField(db_default=0, help_text="The last revision that made a song stale.")

    def __str__(self) -> str:
        return f"Revision {self.revision}"


class StaleSong(models.Model):
    """A snapshot older than this revision is wrong about this listener and song."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    song = models.ForeignKey(Song, models.DO_NOTHING, db_index=False, db_constraint=False)  # outlives a merge
    revision = models.BigIntegerField()
    marked_at = models.DateTimeField(db_index=True)
    only_ratings = models.BooleanField(db_default=False, help_text="It is still right about the plays.")

    class Meta:
        indexes = [models.Index(fields=["user", "revision"], name="stale_songs_by_revision")]

    def __str__(self) -> str:
        return f"Song {self.song_id} at revision {self.revision}"
