"""One limit on password guessing for every way in (the site, the admin and the API), and one on mail."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from .models import SignInAttempt, User, fold

WINDOW = timedelta(minutes=15)
FAILURES_PER_NAME = 10
FAILURES_PER_ADDRESS = 100
MAILS_PER_NAME = 3
MAILS_PER_ADDRESS = 20
_FAILURES, _MAILS = "failed sign-ins", "requests for mail"


class TooManyAttemptsError(ValidationError):
    """A validation error, so that every form shows it."""

    def __init__(self, what: str) -> None:
        super().__init__(f"Too many {what}. Try again in {WINDOW.seconds // 60} minutes.")


def _digest(kind: str, text: str) -> str:
    return salted_hmac(f"{__name__} {kind}", text, algorithm="sha256").hexdigest()


def _count(kind: str, request: HttpRequest | None, name: str, per_name: int, per_address: int) -> None:
    name = _digest(kind, fold(name))
    address = _digest(kind, request.META.get("REMOTE_ADDR", "") if request else "")
    attempts = SignInAttempt.objects
    attempts.filter(made_at__lt=timezone.now() - WINDOW).delete()
    # Recorded first, so that attempts made in parallel count each other.
    attempt = attempts.create(name_digest=name, address_digest=address)
    if (
        attempts.filter(name_digest=name).count() > per_name
        or attempts.filter(address_digest=address).count() > per_address
    ):
        attempt.delete()
        raise TooManyAttemptsError(kind)


def count_mail(request: HttpRequest, name: str) -> None:
    """Whether or not anyone has that name, so that the limit tells nothing."""
    _count(_MAILS, request, name, MAILS_PER_NAME, MAILS_PER_ADDRESS)


def forget_failures(username: str) -> None:
    SignInAttempt.objects.filter(name_digest=_digest(_FAILURES, fold(username))).delete()


class ThrottledBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **kwargs: Any,
    ) -> User | None:
        _count(_FAILURES, request, username or "", FAILURES_PER_NAME, FAILURES_PER_ADDRESS)
        if user := super().authenticate(request, username, password, **kwargs):
            forget_failures(user.username)
        return user
