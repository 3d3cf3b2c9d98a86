"""Outside services: the admin's addresses, listeners' accounts there, and what is kept from and for them."""

from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from recommender.integrations.subsonic import LONGEST_ID

from .catalogue import Song


def validate_address(address: str) -> None:
    """Django's own validator turns away a bare host name, as on a home network."""
    try:
        url = urlsplit(address)
        usable = url.scheme in ("http", "https") and bool((url.hostname or "").encode("idna"))
        usable = usable and url.port != 0 and address.isprintable() and not set(address) & set(" @?#")
    except ValueError:
        usable = False
    if not usable:
        raise ValidationError("Use an address such as http://nas:4533, with no password or query in it.")


class Called(models.Model):
    """Something that a worker calls, and how that has gone."""

    secret = models.TextField(blank=True, editable=False)  # see `recommender.sealing`
    problem = models.CharField(max_length=255, blank=True, editable=False)
    failures = models.PositiveIntegerField("failures in a row", default=0, editable=False)
    retry_at = models.DateTimeField("not called before", default=timezone.now, editable=False)
    worked_at = models.DateTimeField("last worked", null=True, editable=False)

    class Meta:
        abstract = True


class Queued(models.Model):
    """An item that waits for a call. One whose call fails goes to the back, in case it is the cause."""

    MOST_REFUSALS = 3
    LONGEST_WAITING_FIRST = (models.F("failed_at").asc(nulls_first=True), "id")

    failed_at = models.DateTimeField("last failed", null=True, editable=False)
    refusals = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

    def note_failure(self, called: Called, *, refused: bool = False) -> bool:
        """Whether to give it up. Unless refused, it is blamed only if a call worked since it last failed."""
        if refused or (self.failed_at and called.worked_at and called.worked_at > self.failed_at):
            self.refusals += 1
        row = type(self)._default_manager.filter(pk=self.pk)  # which may have been dropped meanwhile
        row.update(failed_at=timezone.now(), refusals=self.refusals)
        return self.refusals >= self.MOST_REFUSALS


class OutsideService(Called):
    """Without its row, a service is never called."""

    class Kind(models.TextChoices):
        SUBSONIC = "subsonic", "Music server"
        LISTENBRAINZ = "listenbrainz", "ListenBrainz"
        LASTFM = "lastfm", "Last.fm"
        WEATHER = "weather", "Weather"

    kind = models.CharField("service", max_length=16, choices=Kind, unique=True)
    address = models.CharField(max_length=255, validators=[validate_address])
    contact = models.CharField(max_length=200, blank=True)  # sent to ListenBrainz in the User-Agent header
    held_until = models.DateTimeField(default=timezone.now, editable=False)  # by the one worker calling it

    def __str__(self) -> str:
        return self.get_kind_display()


class Connection(Called):
    """A listener's account on the music server or on ListenBrainz."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    service = models.ForeignKey(OutsideService, models.CASCADE, related_name="connections")
    address = models.CharField(max_length=255, help_text="The one for which the credentials were given.")
    username = models.CharField(max_length=150, blank=True)

    # Only for the music server.
    sends_password = models.BooleanField(default=False, help_text="The server cannot take a token.")
    sync_at = models.DateTimeField("next sync", default=timezone.now)
    synced_at = models.DateTimeField("last sync", null=True)
    sync_state = models.JSONField(default=dict, help_text="Where a sync under way has got to.")
    listed_at = models.DateTimeField(null=True, help_text="Start of the last complete library listing.")
    library_account = models.JSONField(
        null=True, help_text="[address, username] of the stored library, until new credentials are verified."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "service"], name="one_account_per_service")]

    def __str__(self) -> str:
        return f"Listener {self.user_id} on {self.service}"


class LibraryTrack(models.Model):
    """A file on the music server. Each listener has their own rows, as a server may show each other files."""

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="tracks")
    remote_id = models.CharField(max_length=LONGEST_ID)
    song = models.ForeignKey(Song, models.CASCADE, related_name="library_tracks")
    path = models.TextField(blank=True)
    stars = models.PositiveSmallIntegerField(default=0, help_text="As last seen there; 0 for none.")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "remote_id"], name="one_row_per_track")]
        indexes = [
            models.Index(fields=["connection", "song"], name="tracks_by_song"),
            models.Index(fields=["connection", "seen_at"], name="tracks_by_sighting"),
        ]

    def __str__(self) -> str:
        return self.path or self.remote_id


class RelayedListen(Queued):
    """The relay's outbox. A row goes only when ListenBrainz has taken it."""

    class State(models.IntegerChoices):
        SUSPECT = 0, "In a batch that was refused"
        WAITING = 1
        REFUSED = 2

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="outbox")
    document = models.TextField(help_text="The listen, as JSON.")
    state = models.PositiveSmallIntegerField(choices=State, default=State.WAITING)

    class Meta:
        verbose_name = "listen to relay"
        verbose_name_plural = "listens to relay"
        indexes = [models.Index(fields=["connection", "state", "id"], name="outbox_in_order")]

    def __str__(self) -> str:
        return f"Listen {self.pk} to relay"
