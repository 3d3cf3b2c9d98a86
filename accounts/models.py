import unicodedata
from datetime import timedelta
from functools import cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.auth import models as auth
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

NAME_TAKEN = "That name is taken."


def fold(username: str) -> str:
    return unicodedata.normalize("NFKC", username).strip().casefold()


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("Unknown time zone. Use a name such as Europe/Paris.")


class ReferenceSet(models.Model):
    """A public data set. Its listeners inform recommendations, and are nobody's account."""

    name = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class UserManager(auth.UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(folded_name=fold(username or ""))


class User(auth.AbstractUser):
    """A listener. Names are told apart without regard to case."""

    class Kind(models.TextChoices):
        PERSON = "person"
        SIMULATED = "simulated"
        REFERENCE = "reference"

    username = models.CharField(
        "name",
        max_length=150,
        unique=True,
        validators=[RegexValidator(r"[\x00-\x1f\x7f]", "Use no tabs or line breaks.", inverse_match=True)],
        error_messages={"unique": NAME_TAKEN},
    )
    folded_name = models.TextField(unique=True, editable=False)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PERSON)
    keeps_listening_private = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Out of other people's recommendations."
    )
    reference_set = models.ForeignKey(
        ReferenceSet, models.PROTECT, null=True, editable=False, related_name="listeners"
    )
    session_salt = models.CharField(
        max_length=16, default="", db_default="", editable=False, help_text="A new one signs browsers out."
    )

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        verbose_name = "listener"
        constraints = [
            # Every way of signing in turns an inactive listener away.
            models.CheckConstraint(
                condition=~models.Q(kind="reference", is_active=True),
                name="reference_listeners_are_inactive",
                violation_error_message="A reference listener cannot be active.",
            )
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.folded_name = fold(self.username)
        super().save(*args, **kwargs)
        if self.is_superuser:  # that link may be in a log, and must stay dead if this admin goes
            Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()

    def clean(self) -> None:
        super().clean()
        if (
            self.username
            and User.objects.filter(folded_name=fold(self.username)).exclude(pk=self.pk).exists()
        ):
            raise ValidationError({"username": NAME_TAKEN})

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Token(models.Model):
    """Signs one client in to the API. Only a hash is kept; deleting the row revokes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    last_used_at = models.DateTimeField(null=True, editable=False, help_text="To within five minutes.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_in_use(self) -> bool:
        return bool(self.last_used_at and self.last_used_at > timezone.now() - timedelta(minutes=5))


class Link(models.Model):
    """A link that works once, so that nothing depends on mail. Only a hash is kept."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first-admin"
        INVITATION = "invitation"
        SET_PASSWORD = "set-password"
        CONFIRM_EMAIL = "confirm-email"

    purpose = models.CharField(max_length=16, choices=Purpose)
    user = models.ForeignKey(
        User, models.CASCADE, null=True, blank=True, help_text="Whose account it changes."
    )
    email = models.EmailField(blank=True, editable=False, help_text="Where it was sent, if it was mailed.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = "one-time link"

    def __str__(self) -> str:
        return f"{self.get_purpose_display()} link"


class SignUpPolicy(models.Model):
    """At most one row. Without it, sign-up is by invitation."""

    is_open = models.BooleanField("anyone may sign up", default=False, help_text="Otherwise, by invitation.")

    class Meta:
        verbose_name_plural = "sign-up policy"

    def __str__(self) -> str:
        return "Open to anyone" if self.is_open else "By invitation"


class SignInAttempt(models.Model):
    """A failed sign-in, or a request for mail. Its name and address are kept briefly, as keyed hashes."""

    name_digest = models.CharField(max_length=64, db_index=True)
    address_digest = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "failed sign-in"

    def __str__(self) -> str:
        return f"Failed sign-in at {self.made_at:%H:%M:%S}"


class IdempotencyRecord(models.Model):
    """A recent POST from a page, and its encrypted response. See `accounts.idempotency`."""

    request_digest = models.CharField(
        max_length=64,
        unique=True,
        null=True,
        blank=True,
        help_text="Null after a later request in the scope.",
    )
    scope_digest = models.CharField(max_length=64, db_index=True)
    encrypted_response = models.TextField(blank=True, help_text="Empty while the request runs.")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Idempotency record {self.pk}"
