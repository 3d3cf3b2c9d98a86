"""Turns outside services on and off, for the instance and for each listener."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from accounts.models import User
from recommender import sealing
from recommender.integrations.subsonic import Subsonic
from recommender.models import Connection, Mix, OutsideService, RelayedListen, SearchChoice

TOKEN = r"\A[!-~]{1,200}\Z"  # what can go in a header or a query
NOT_A_TOKEN = "Paste it as it was given: up to 200 letters, digits and signs, without spaces."


def _afresh() -> dict[str, Any]:
    return {"problem": "", "failures": 0, "retry_at": timezone.now()}


@sensitive_variables("key")
def save_service(service: OutsideService, *, key: str = "") -> None:
    """Without a key, it keeps the one that it has."""
    if key:
        service.secret = sealing.seal(key, service.address)
    for name, value in _afresh().items():
        setattr(service, name, value)
    service.save()
    service.connections.update(retry_at=timezone.now())


@sensitive_variables("secret", "given")
@transaction.atomic
def connect(*, user: User, service: OutsideService, secret: str, username: str = "") -> None:
    """Store credentials for a worker to verify, so that a slow service blocks no request.

    The stored library is kept. `library.step` replaces it after a successful sign-in to another account.
    """
    given: dict[str, Any] = {
        "address": service.address,
        "username": username,
        "secret": sealing.seal(secret, service.address),
    }
    if service.kind == OutsideService.Kind.SUBSONIC:
        if previous := Connection.objects.filter(user=user, service=service).first():
            given["library_account"] = previous.library_account or [previous.address, previous.username]
        Mix.objects.filter(user=user).update(sent=False)
    connection, _ = Connection.objects.update_or_create(
        user=user, service=service, defaults=given | {"worked_at": None, "sync_state": {}}
    )
    retry(connection)


def disconnect(*, user: User, kind: str) -> None:
    """Forget the credentials, the library and the outbox. Ratings and plays stay."""
    Connection.objects.filter(user=user, service__kind=kind).delete()
    if kind == OutsideService.Kind.SUBSONIC:
        Mix.objects.filter(user=user).update(sent=False, problem="")


def retry(connection: Connection) -> None:
    """Sync or send now, whatever went wrong before. A delay for an exhausted quota is kept."""
    now = timezone.now()
    Connection.objects.filter(pk=connection.pk).update(**_afresh(), sync_at=now)
    OutsideService.objects.filter(pk=connection.service_id, failures__gt=0).update(retry_at=now)
    connection.outbox.update(state=RelayedListen.State.WAITING)


def choose_search_service(*, user: User, service: str) -> None:
    SearchChoice.objects.update_or_create(user=user, defaults={"service": service})


def secret_of(connection: Connection) -> str:
    return sealing.unseal(connection.secret, connection.service.address)


def subsonic(connection: Connection) -> Subsonic:
    address = connection.service.address
    return Subsonic(address, connection.username, secret_of(connection), connection.sends_password)
