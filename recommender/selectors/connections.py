"""How a listener's outside services are doing, and what is wrong that they can put right."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.models import Token, User
from recommender.models import Connection, OutsideService, RelayedListen

Kind = OutsideService.Kind
PERSONAL = (Kind.SUBSONIC, Kind.LISTENBRAINZ)  # the services on which each listener has an account
MOVED = "The admin has changed its address, so your credentials are no longer sent. Enter them again."


class Status(NamedTuple):
    service: OutsideService
    connected: bool = False
    username: str = ""
    problem: str = ""  # the listener's to put right
    outage: str = ""  # the admin's
    busy: bool = False
    synced_at: datetime | None = None
    songs: int = 0
    waiting: int = 0
    refused: int = 0


class Problem(NamedTuple):
    text: str
    path: str  # where it is put right


def statuses(user: User) -> dict[str, Status]:
    """By kind, for the services that the admin has set up."""
    own = {connection.service_id: connection for connection in _connections(user)}
    return {
        service.kind: _status(own[service.pk]) if service.pk in own else Status(service)
        for service in OutsideService.objects.filter(kind__in=PERSONAL)
    }


def problems(user: User) -> list[Problem]:
    found = [
        Problem(f"{connection.service}: {problem}", f"{reverse('players')}#{connection.service.kind}")
        for connection in _connections(user)
        if (problem := _own_problem(connection))
    ]
    if user.has_perm("recommender.change_outsideservice"):
        change = "admin:recommender_outsideservice_change"
        found += [
            Problem(f"{service}: {service.problem}", reverse(change, args=[service.pk]))
            for service in OutsideService.objects.exclude(problem="")
        ]
    return found


def scrobblers(user: User) -> QuerySet[Token]:
    """The tokens that were made for a player, or have been used by one."""
    return user.tokens.exclude(scrobbler=None).select_related("scrobbler")


def _connections(user: User) -> QuerySet[Connection]:
    return Connection.objects.filter(user=user).select_related("service")


def _own_problem(connection: Connection) -> str:
    return connection.problem if connection.address == connection.service.address else MOVED


def _status(connection: Connection) -> Status:
    service, problem = connection.service, _own_problem(connection)
    refused = connection.outbox.filter(state=RelayedListen.State.REFUSED).count()
    syncing = service.kind == Kind.SUBSONIC and connection.sync_at <= timezone.now()
    outage = service.problem or ("Its last answer was an error." if connection.failures else "")
    return Status(
        service,
        connected=True,
        username=connection.username,
        problem=problem,
        outage="" if problem else outage,
        busy=not problem and (syncing or not connection.worked_at),
        synced_at=connection.synced_at,
        songs=connection.tracks.values("song").distinct().count(),
        waiting=connection.outbox.count() - refused,
        refused=refused,
    )
