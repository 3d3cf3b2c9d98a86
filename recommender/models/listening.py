"""What listeners did: these rows are the truth, and all else is derived from them."""

from datetime import datetime, timedelta, timezone

import numpy as np
from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommender.contexts import validate_packed
from recommender.engine.arrays import Records
from recommender.engine.history import SHOWING

from .catalogue import Artist, Song, SongSpelling
from .upkeep import Import


class InContext(models.Model):
    context = models.CharField(
        max_length=255,
        blank=True,
        validators=[validate_packed],
        help_text="As stated: activity=working,mood=calm",
    )

    class Meta:
        abstract = True


class Fact(InContext):
    """Something that a listener did with a song. Each kind declares the indexes that it is read by."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    song = models.ForeignKey(Song, models.PROTECT, db_index=False)

    class Meta:
        abstract = True


class Sourced(models.Model):
    """Where a row came from. There is no spelling when the source named the song by id."""

    source = models.CharField(max_length=32, editable=False)
    origin = models.ForeignKey(Import, models.CASCADE, null=True, editable=False, verbose_name="import")
    # Without an index, a constraint would scan the whole table for each spelling that is deleted.
    spelling = models.ForeignKey(
        SongSpelling, models.SET_NULL, null=True, editable=False, db_index=False, db_constraint=False
    )

    class Meta:
        abstract = True


class Keyed(Fact, Sourced):
    """The winning version of a fact. `services.replacing` keeps the others as former rows."""

    class Meta:
        abstract = True


class Timed(models.Model):
    started_at = models.DateTimeField()
    utc_offset = models.IntegerField(
        null=True, blank=True, help_text="Seconds, where the source gave a local time."
    )
    played_seconds = models.PositiveIntegerField(null=True, blank=True)
    skipped = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Rating(Keyed):
    OLDEST_FIRST = (models.F("rated_at").asc(nulls_first=True), "id")
    NEWEST_FIRST = (models.F("rated_at").desc(nulls_last=True), "-id")

    stars = models.PositiveSmallIntegerField(validators=[MinValueValidator(1), MaxValueValidator(5)])
    rated_at = models.DateTimeField(null=True, editable=False)
    utc_offset = models.IntegerField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "song", "context"], name="one_rating_per_context"),
            models.CheckConstraint(condition=models.Q(stars__range=(1, 5)), name="one_to_five_stars"),
        ]
        indexes = [models.Index(fields=["song"], name="ratings_by_song")]

    def __str__(self) -> str:
        return f"{self.stars} stars for {self.song}"


class Listen(Fact, Timed):
    """The context log: one play, however many sources saw it."""

    revision = models.BigIntegerField(editable=False)

    class Meta:
        indexes = [
            # With all that a search of the history reads, so that it counts and pages without the table.
            models.Index(fields=["user", "started_at", "id", "song", "skipped"], name="listens_by_time"),
            models.Index(fields=["user", "revision"], name="listens_by_revision"),
            models.Index(fields=["song", "user"], name="listens_by_song"),
        ]

    def __str__(self) -> str:
        return f"{self.song} at {self.started_at:%Y-%m-%d %H:%M}"

    @property
    def local_start(self) -> datetime:
        """By the play's own clock, or else the listener's."""
        own = self.utc_offset
        return self.started_at.astimezone(self.user.zone if own is None else timezone(timedelta(seconds=own)))


class ListenReport(InContext, Timed, Sourced):
    """One source's own account of a listen."""

    CORRECTION = "correction"  # the source of the listener's own account, which no other changes

    listen = models.ForeignKey(Listen, models.CASCADE, related_name="reports")
    lasted_seconds = models.PositiveIntegerField(
        null=True, blank=True, help_text="From start to end, pauses included, where the source gave the end."
    )

    def __str__(self) -> str:
        return f"{self.source} at {self.started_at:%Y-%m-%d %H:%M:%S}"


class FormerReport(models.Model):
    """What a source said of a listen that has been corrected since. If it says so again, that is no news."""

    listen = models.ForeignKey(Listen, models.CASCADE, related_name="former_reports")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    song = models.ForeignKey(Song, models.PROTECT)
    source = models.CharField(max_length=32)
    started_at = models.DateTimeField()
    skipped = models.BooleanField()
    played_seconds = models.PositiveIntegerField(null=True)
    lasted_seconds = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["user", "started_at"], name="former_reports_by_time")]

    def __str__(self) -> str:
        return f"{self.source} at {self.started_at:%Y-%m-%d %H:%M:%S}, corrected"


class PlayTotal(Keyed):
    """Plays without times. Each source has its own."""

    plays = models.PositiveIntegerField()
    last_played_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "song", "context", "source"], name="one_total_per_source")
        ]
        indexes = [models.Index(fields=["song"], name="totals_by_song")]

    def __str__(self) -> str:
        return f"{self.plays} plays of {self.song}"


class ArtistTotal(models.Model):
    """A reference listener's plays of an artist, from a data set that names no songs."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    artist = models.ForeignKey(Artist, models.PROTECT)
    plays = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "artist"], name="one_total_per_artist")]

    def __str__(self) -> str:
        return f"{self.plays} plays of {self.artist}"


class Showings(models.Model):
    """The songs that a listener's clients have shown lately. One row, because every request reads it all."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, verbose_name="listener"
    )
    packed = models.BinaryField(db_default=b"")

    class Meta:
        verbose_name = verbose_name_plural = "songs shown"

    def __str__(self) -> str:
        return f"Songs shown to listener {self.user_id}"

    @property
    def records(self) -> Records:
        return np.frombuffer(self.packed, SHOWING)


class ContextStatement(models.Model):
    """One dimension of a listener's current context. Past ones are kept for plays that arrive late."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    dimension = models.CharField(max_length=32)
    value = models.CharField(max_length=32, blank=True, help_text="Blank where the listener cleared it.")
    sensed = models.BooleanField(default=False)
    stated_at = models.DateTimeField()
    # Empty unless an import restored the statement. It is then deleted with the last of these imports.
    imports = models.ManyToManyField(Import, related_name="statements", editable=False)

    class Meta:
        indexes = [models.Index(fields=["user", "stated_at"], name="statements_by_time")]

    def __str__(self) -> str:
        return f"{self.dimension}: {self.value or 'unknown'}"
