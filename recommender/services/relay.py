"""Passes plays on to ListenBrainz, through an outbox."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from accounts.models import User
from recommender.integrations.http import RefusedError, UnavailableError
from recommender.integrations.listenbrainz import AccountRestrictedError, ListenBrainz, sanitize_listen
from recommender.models import Connection, OutsideService, RelayedListen

from . import connections

BATCH = 100
PATIENCE = 2  # failures in a row that are put down to the service alone
State = RelayedListen.State
_UNSENT = RelayedListen.objects.filter(state__lt=State.REFUSED)
HAS_WORK = Q(worked_at=None) | Q(Exists(_UNSENT.filter(connection=OuterRef("pk"))))


def enqueue(user: User, listens: Iterable[dict[str, Any]]) -> None:
    """Call it in the transaction that stores the plays. It does nothing unless the relay is on."""
    relays = Connection.objects.filter(user=user, service__kind=OutsideService.Kind.LISTENBRAINZ)
    if connection := relays.first():
        RelayedListen.objects.bulk_create(
            RelayedListen(connection=connection, document=json.dumps(listen)) for listen in listens
        )


def step(connection: Connection) -> timedelta:
    """Make at most one call. Return the time until the rate limit allows the next."""
    server = ListenBrainz(
        connection.service.address, connections.secret_of(connection), _get_contact(connection)
    )
    if connection.worked_at:
        _send_batch(connection, server)
    else:
        Connection.objects.filter(pk=connection.pk).update(username=server.user_name())
    return timedelta(seconds=server.cooldown_seconds)


def _get_contact(connection: Connection) -> str:
    """Return the admin's contact, or else the instance's URL, or else the listener's user name there."""
    account = f"user {connection.username}" if connection.username else ""
    return connection.service.contact or settings.PUBLIC_URL or account


def _send_batch(connection: Connection, server: ListenBrainz) -> None:
    listens = {row: sanitize_listen(json.loads(row.document)) for row in _next_batch(connection)}
    _set_state([row for row, listen in listens.items() if not listen], State.REFUSED)
    if not (valid_listens := {row: listen for row, listen in listens.items() if listen}):
        return
    batch = list(valid_listens)
    try:
        server.submit(list(valid_listens.values()))
    except AccountRestrictedError:
        raise
    except RefusedError:
        _isolate_batch(connection, batch, State.SUSPECT if len(batch) > 1 else State.REFUSED)
    except UnavailableError as error:
        first = batch[0]
        in_doubt = first.failed_at or first.state == State.SUSPECT or connection.failures >= PATIENCE
        if error.may_be_the_item and in_doubt:
            if len(batch) > 1:
                _isolate_batch(connection, batch, State.SUSPECT)
            elif first.note_failure(connection):
                _set_state(batch, State.REFUSED)
        raise
    else:
        RelayedListen.objects.filter(pk__in=[row.pk for row in batch]).delete()


def _isolate_batch(connection: Connection, batch: list[RelayedListen], state: int) -> None:
    """Record that `batch` contains the cause of a failure, which clears the other suspects."""
    connection.outbox.filter(state=State.SUSPECT).update(state=State.WAITING)
    _set_state(batch, state)


def _set_state(rows: list[RelayedListen], state: int) -> None:
    RelayedListen.objects.filter(pk__in=[row.pk for row in rows]).update(state=state)


def _next_batch(connection: Connection) -> list[RelayedListen]:
    """Suspects are bisected, to find the one that failed their batch. One that failed alone goes last."""
    unsent = _UNSENT.filter(connection=connection)
    if batch := list(unsent.filter(failed_at=None).order_by("state", "id")[:BATCH]):
        suspects = [row for row in batch if row.state == State.SUSPECT]
        return suspects[: (len(suspects) + 1) // 2] or batch
    return list(unsent.order_by(*RelayedListen.LONGEST_WAITING_FIRST)[:1])
