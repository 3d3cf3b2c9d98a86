"""Listeners, their tokens, and the links that let them in."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from . import usage
from .models import NAME_TAKEN, Link, SignUpPolicy, Token, User, fold
from .throttling import forget_failures

LINK_LIFETIME = timedelta(days=7)
MAILED_LINK_LIFETIME = timedelta(hours=1)
_PAGES: dict[str, str] = {
    Link.Purpose.FIRST_ADMIN: "join",
    Link.Purpose.INVITATION: "join",
    Link.Purpose.SET_PASSWORD: "set-password",
    Link.Purpose.CONFIRM_EMAIL: "confirm-email",
}


class LinkUsedError(Exception):
    """Someone else followed the link first."""


def digest_of(secret: str) -> str:
    # Secrets are long and random, so a fast hash is as safe as a slow one.
    return sha256(secret.encode()).hexdigest()


def issue_token(*, user: User, name: str) -> tuple[Token, str]:
    """The token, and its secret, which cannot be shown again."""
    secret = secrets.token_hex(20)
    return Token.objects.create(user=user, name=name, digest=digest_of(secret)), secret


def find_token(secret: str) -> Token | None:
    try:
        token = Token.objects.select_related("user").get(digest=digest_of(secret), user__is_active=True)
    except Token.DoesNotExist:
        return None
    usage.note(token)
    return token


def revoke_token(token: Token) -> None:
    token.delete()


def set_time_zone(*, user: User, time_zone: str) -> None:
    user.time_zone = time_zone
    user.save(update_fields=["time_zone"])


def ensure_listeners(names: Iterable[str], **fields: Any) -> dict[str, User]:
    """The listener of each name. Unknown ones are added, with these fields and without a password."""
    folded = {name: fold(name) for name in names}
    users = User.objects.in_bulk(set(folded.values()), field_name="folded_name")
    missing = {key: name for name, key in reversed(folded.items()) if key not in users}
    User.objects.bulk_create(
        [
            User(username=name, folded_name=key, password=UNUSABLE_PASSWORD_PREFIX, **fields)
            for key, name in reversed(missing.items())
        ],
        ignore_conflicts=True,
    )
    users |= User.objects.in_bulk(list(missing), field_name="folded_name")
    return {name: users[key] for name, key in folded.items()}


def without_password(name: str) -> User | None:
    """The listener of this name, if an import added them and they have never had a way in."""
    people = User.objects.filter(kind=User.Kind.PERSON, is_active=True, last_login=None)
    user = people.filter(folded_name=fold(name).replace("\0", "")).first()
    return None if user and user.has_usable_password() else user


def sign_up_is_open() -> bool:
    return SignUpPolicy.objects.filter(is_open=True).exists()


def has_admin() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


@transaction.atomic
def issue_link(purpose: str, *, user: User | None = None, email: str = "") -> str:
    """The path of a new link. Invitations aside, it replaces earlier links to the same end.

    Anyone can ask for a password link by mail, so such a link replaces none.
    """
    Link.objects.filter(expires_at__lt=timezone.now()).delete()
    if purpose != Link.Purpose.INVITATION and not (email and purpose == Link.Purpose.SET_PASSWORD):
        Link.objects.filter(purpose=purpose, user=user).delete()
    secret = secrets.token_urlsafe(24)
    expires_at = timezone.now() + (MAILED_LINK_LIFETIME if email else LINK_LIFETIME)
    Link.objects.create(
        purpose=purpose, user=user, email=email, digest=digest_of(secret), expires_at=expires_at
    )
    return reverse(_PAGES[purpose], args=[secret])


def public_address(request: HttpRequest, path: str) -> str:
    """An address to hand to someone else, who may not reach the host that this request named."""
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


def find_link(secret: str, *purposes: str) -> Link | None:
    live = Link.objects.filter(purpose__in=purposes, expires_at__gt=timezone.now())
    link = live.filter(digest=digest_of(secret)).exclude(user__is_active=False).first()
    return None if link and link.purpose == Link.Purpose.FIRST_ADMIN and has_admin() else link


def _spend(link: Link) -> None:
    deleted, _ = Link.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise LinkUsedError


@transaction.atomic
def sign_up(*, user: User, link: Link | None) -> None:
    if link:
        _spend(link)
        user.is_staff = user.is_superuser = link.purpose == Link.Purpose.FIRST_ADMIN
    try:
        user.save()
    except IntegrityError:  # the same sign-up, sent twice at once
        raise ValidationError({"username": NAME_TAKEN}) from None


@transaction.atomic
def change_password(*, user: User, password: str, revoke_tokens: bool, keep: Token | None = None) -> None:
    """Signs every browser out, and ends the links that were made under the old password."""
    user.set_password(password)
    user.save(update_fields=["password"])
    user.link_set.all().delete()
    if revoke_tokens:
        user.tokens.exclude(pk__in=[keep.pk] if keep else []).delete()
    forget_failures(user.username)


@transaction.atomic
def reset_password(*, user: User, password: str, link: Link) -> None:
    """Also signs the listener's clients out: whoever knew the old password may hold a token."""
    _spend(link)
    change_password(user=user, password=password, revoke_tokens=True)


def sign_out_browsers(user: User) -> None:
    user.session_salt = secrets.token_hex(8)
    user.save(update_fields=["session_salt"])


@transaction.atomic
def set_email(*, user: User, email: str) -> None:
    """A confirmed address, or none. Links that went to any other stop working."""
    user.link_set.exclude(email="").delete()
    user.email = email
    user.save(update_fields=["email"])


def unconfirmed_email(user: User) -> str:
    waiting = user.link_set.filter(purpose=Link.Purpose.CONFIRM_EMAIL, expires_at__gt=timezone.now())
    return waiting.values_list("email", flat=True).first() or ""
