"""Outranked versions, kept so that they can count again; and what was deleted, known so that it does not."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from .listening import PlayTotal, Rating, Sourced


class FormerRating(Sourced):
    current = models.ForeignKey(Rating, models.CASCADE, related_name="formers")
    stars = models.PositiveSmallIntegerField()
    rated_at = models.DateTimeField(null=True)
    utc_offset = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.stars} stars, replaced"


class FormerTotal(Sourced):
    current = models.ForeignKey(PlayTotal, models.CASCADE, related_name="formers")
    plays = models.PositiveIntegerField()
    last_played_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.plays} plays, replaced"


class Retraction(models.Model):
    """The tombstone of a deleted rating, or of a listen that was deleted before `DeletedReport` existed."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    digest = models.CharField(max_length=40)
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "digest"], name="retractions_by_digest")]

    def __str__(self) -> str:
        return f"Retraction {self.pk}"


class DeletedReport(models.Model):
    """The tombstone of one source's report of a deleted play. Incoming plays are matched against it."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    deleted_listen_id = models.BigIntegerField(help_text="Groups the reports of one play.")
    song_digest = models.CharField(max_length=40, help_text="A keyed hash of the user id and song key.")
    source = models.CharField(max_length=32)
    started_at = models.DateTimeField()
    skipped = models.BooleanField()
    played_seconds = models.PositiveIntegerField(null=True)
    lasted_seconds = models.PositiveIntegerField(null=True)
    deleted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "started_at"], name="deleted_reports_by_time")]

    def __str__(self) -> str:
        return f"{self.source} at {self.started_at:%Y-%m-%d %H:%M:%S}, deleted"
