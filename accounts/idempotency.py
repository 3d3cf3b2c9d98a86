"""Runs a request once, and stores its response for duplicates. The database arbitrates between processes.

A response may contain a token, a one-time link or a session cookie. Its encryption key is derived from the
request, which contains a random CSRF token and is not stored, so the database and SECRET_KEY together cannot
decrypt it.
"""

import json
import time
from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from .models import IdempotencyRecord

LEASE_DURATION = timedelta(seconds=60)  # after this, the process that ran the request is presumed dead
POLL_INTERVAL_SECONDS = 0.05


class Claim(NamedTuple):
    record_id: int
    encryption_key: str


def _compute_hmac(purpose: str, value: str) -> bytes:
    return salted_hmac(f"{__name__} {purpose}", value, algorithm="sha256").digest()


def _get_identity(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]


def claim_request(*, fingerprint: str, scope: str) -> tuple[Claim, bool]:
    """Return the claim on `fingerprint` and whether it is new. Block while a duplicate is running.

    Only the latest request in `scope` can have duplicates, so the sequence A, B, A makes three claims.
    The caller passes a new claim to `store_response` or `release_claim`.
    """
    records = IdempotencyRecord.objects
    request_digest, scope_digest = (
        _compute_hmac("request", fingerprint).hex(),
        _compute_hmac("scope", scope).hex(),
    )
    encryption_key = urlsafe_b64encode(_compute_hmac("encryption", fingerprint)).decode()
    while True:
        records.filter(expires_at__lte=timezone.now()).delete()
        with transaction.atomic():
            replayable = records.filter(scope_digest=scope_digest, request_digest__isnull=False)
            replayable.exclude(request_digest=request_digest).update(request_digest=None)
            record, is_new = records.get_or_create(
                request_digest=request_digest,
                defaults={"scope_digest": scope_digest, "expires_at": timezone.now() + LEASE_DURATION},
            )
        if is_new or _wait_for_response(record.pk):
            return Claim(record.pk, encryption_key), is_new


def _wait_for_response(record_id: int) -> bool:
    """Return False if the claim is released or expires without a response."""
    records = IdempotencyRecord.objects.filter(pk=record_id)
    while record := records.filter(expires_at__gt=timezone.now()).first():
        if record.encrypted_response:
            return True
        time.sleep(POLL_INTERVAL_SECONDS)
    return False


def release_claim(claim: Claim) -> None:
    IdempotencyRecord.objects.filter(pk=claim.record_id).delete()


def store_response(claim: Claim, request: HttpRequest, response: HttpResponse, lifetime: timedelta) -> bool:
    """Return False if the record was deleted because its lease expired."""
    updated_cookies = request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    payload = {
        # Signing in or out changes the cookies, and a duplicate may be sent before or after they arrive.
        "identities": [_get_identity(request.COOKIES), _get_identity(updated_cookies)],
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": {name: [cookie.value, dict(cookie)] for name, cookie in response.cookies.items()},
        "content": response.content.decode("latin-1"),
    }
    encrypted = Fernet(claim.encryption_key).encrypt(json.dumps(payload).encode()).decode()
    records = IdempotencyRecord.objects.filter(pk=claim.record_id)
    return bool(records.update(encrypted_response=encrypted, expires_at=timezone.now() + lifetime))


def load_response(claim: Claim, request: HttpRequest) -> HttpResponse | None:
    """Return the stored response, or None if it has expired or `request` is from another session."""
    records = IdempotencyRecord.objects.filter(pk=claim.record_id, expires_at__gt=timezone.now())
    if not (record := records.first()):
        return None
    try:
        payload = json.loads(Fernet(claim.encryption_key).decrypt(record.encrypted_response))
    except InvalidToken:  # a restore has given `record_id` to another request
        return None
    if _get_identity(request.COOKIES) not in payload["identities"]:
        return None
    location = payload["headers"].get("Location")
    response = HttpResponseRedirect(location) if location else HttpResponse()
    response.status_code, response.content = payload["status"], payload["content"].encode("latin-1")
    for name, value in payload["headers"].items():
        response[name] = value
    for name, (value, attributes) in payload["cookies"].items():
        response.cookies[name] = value
        response.cookies[name].update(attributes)
    return response
