"""Where a listener plays music: the apps that report plays, the service they search, their saved mixes."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.models import Token
from recommender.engine.query import Mode
from recommender.integrations.subsonic import LONGEST_ID
from recommender.search_links import SearchService

from .listening import InContext


class Scrobbler(models.Model):
    """What was last heard from the app that holds a token."""

    token = models.OneToOneField(Token, models.CASCADE, primary_key=True, related_name="scrobbler")
    heard_at = models.DateTimeField(null=True)
    last_play = models.TextField(blank=True)
    playing = models.JSONField(null=True, help_text="The fields of a spelling.")
    playing_until = models.DateTimeField(null=True)
    playing_now_log = models.JSONField(
        default=list, help_text="[song digest, Unix time] of each recent playing_now, oldest first."
    )
    problem = models.TextField(blank=True, help_text="Why some of its last plays were not stored.")

    def __str__(self) -> str:
        return str(self.token)

    @property
    def now_playing(self) -> dict[str, str] | None:
        return self.playing if self.playing_until and self.playing_until > timezone.now() else None


class PendingFeedback(models.Model):
    """A love or hate of a recording MBID that no song has yet. It becomes a rating when one does."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    recording_mbid = models.CharField(max_length=36, db_index=True)
    score = models.SmallIntegerField(help_text="1 for a love, -1 for a hate.")
    given_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "pending feedback"
        constraints = [
            models.UniqueConstraint(fields=["user", "recording_mbid"], name="one_feedback_per_recording")
        ]

    def __str__(self) -> str:
        return f"Score {self.score} for recording {self.recording_mbid}"


class SearchChoice(models.Model):
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, verbose_name="listener"
    )
    service = models.CharField(max_length=16, choices=SearchService)

    def __str__(self) -> str:
        return self.get_service_display()


class Mix(InContext):
    """A saved question, and its latest answer."""

    LONGEST = 200
    LONGEST_NAME = 100

    class Schedule(models.TextChoices):
        HOURLY = "hourly"
        DAILY = "daily"
        WEEKLY = "weekly"

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    name = models.CharField(max_length=LONGEST_NAME)
    mode = models.CharField(
        max_length=16, choices=[(mode.value, mode.title()) for mode in Mode], default=Mode.MIX.value
    )
    size = models.PositiveSmallIntegerField(default=30)
    playable = models.BooleanField("only songs I can play", default=True)
    schedule = models.CharField(max_length=16, choices=Schedule, default=Schedule.DAILY)

    song_ids = models.JSONField(default=list)
    edition = models.PositiveIntegerField(default=0, help_text="How often it has been filled.")
    refreshed_at = models.DateTimeField(null=True)
    refresh_at = models.DateTimeField("next refresh", default=timezone.now, db_index=True)
    sent = models.BooleanField(default=False, help_text="Whether this edition has gone to the music server.")
    sent_as = models.TextField(blank=True, help_text="The playlist's name there.")
    playlist_id = models.CharField(max_length=LONGEST_ID, blank=True, help_text="The playlist's id there.")
    problem = models.CharField(max_length=255, blank=True)

    class Meta:
        verbose_name_plural = "mixes"
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_mix_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def shortfall(self) -> str:
        """Why the latest edition has fewer songs than `size`; empty if it is full or was never filled."""
        if not self.refreshed_at or len(self.song_ids) >= self.size:
            return ""
        kind = {Mode.DISCOVER.value: "new ", Mode.FAMILIAR.value: "familiar "}.get(self.mode, "")
        return (
            f"It has {len(self.song_ids)} of {self.size} songs, because no other {kind}song"
            f"{' that you can play' if self.playable else ''} fits. Songs that you blocked or disliked, and "
            "other versions of its songs, are left out."
        )
