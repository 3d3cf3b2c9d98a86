"""Does the work that waits for outside services, a few seconds at a time, and records how it went.

All that is pending is in the database. One worker at a time calls a service, and one that fails is left
alone for longer each time, so a dead service costs a worker one timeout now and then.
"""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from recommender.integrations.http import DeniedError, RefusedError, ServiceError
from recommender.models import Connection, OutsideService

from . import connections, discovery, library, mixes, playlists, relay

logger = logging.getLogger(__name__)

TURN = 3.0  # seconds after which a service's turn takes no further step
# Nothing renews a turn, and its last step may be nine slow calls. After this, its worker has died.
LONGEST_TURN = timedelta(minutes=5)
FIRST_WAIT = timedelta(seconds=15)
LONGEST_WAIT = timedelta(hours=1)
DENIED_WAIT = timedelta(hours=6)  # servers lock out an account that keeps trying a wrong password
RELAY_INTERVAL_SECONDS = 1.0  # ListenBrainz allows a client one call a second
PING_INTERVAL = timedelta(minutes=5)  # an idle music server is pinged, so that an outage is noticed


def tend() -> None:
    mixes.refresh_due()
    queued = OutsideService.objects.exclude(kind=OutsideService.Kind.WEATHER)
    for service in queued.filter(retry_at__lte=timezone.now()):
        if service.kind != OutsideService.Kind.LASTFM and not _due(service).exists():
            continue
        now, row = timezone.now(), OutsideService.objects.filter(pk=service.pk)
        if row.filter(held_until__lte=now, retry_at__lte=now).update(held_until=now + LONGEST_TURN):
            try:
                _take_turn(service)
            finally:
                row.update(held_until=timezone.now())


def _take_turn(service: OutsideService) -> None:
    if service.kind == OutsideService.Kind.LASTFM:
        attempt(service, None, lambda: discovery.step(service))
        return
    end = time.monotonic() + TURN
    while time.monotonic() < end and (connection := _due(service).first()):
        may_continue = attempt(service, connection, lambda: _step(connection))
        if service.kind == OutsideService.Kind.LISTENBRAINZ:
            time.sleep(
                RELAY_INTERVAL_SECONDS
            )  # while `held_until` is set, so it delays every worker's next call
        if not may_continue:
            return


def _due(service: OutsideService) -> QuerySet[Connection]:
    """The one that was served longest ago comes first."""
    now = timezone.now()
    work = relay.HAS_WORK
    if service.kind == OutsideService.Kind.SUBSONIC:
        needs_ping = Q(service__worked_at__lte=now - PING_INTERVAL) | Q(failures__gt=0)
        work = Q(sync_at__lte=now) | playlists.HAS_WORK | needs_ping
    ready = service.connections.filter(retry_at__lte=now, address=F("service__address"), user__is_active=True)
    return ready.filter(work).order_by("retry_at")


def _step(connection: Connection) -> timedelta | None:
    if connection.service.kind == OutsideService.Kind.LISTENBRAINZ:
        return relay.step(connection)
    if connection.sync_at <= timezone.now():
        library.step(connection)
    elif Connection.objects.filter(playlists.HAS_WORK, pk=connection.pk).exists():
        playlists.step(connection)
    else:
        connections.subsonic(connection).ping()
    return None


def attempt(
    service: OutsideService, connection: Connection | None, step: Callable[[], timedelta | None]
) -> bool:
    """Return whether the service may be called again at once. `step` may return a delay before that."""
    try:
        rest = step() or timedelta()
    except DeniedError as error:
        _failed(connection or service, str(error), DENIED_WAIT)
        return True
    except ServiceError as error:
        if connection and isinstance(error, RefusedError):  # the service works, and may for the others
            _failed(connection, str(error), timedelta())
            return True
        problem, wait = str(error), timedelta(seconds=error.wait)
    except Exception:
        logger.exception("The work for %s failed.", service)
        problem, wait = "Something unexpected went wrong. See musicrec's log.", timedelta()
    else:
        _worked(service, rest)
        if connection:
            _worked(connection, rest)
        return not rest
    _failed(service, problem, wait)
    if connection:  # it waits too, in case only its own requests fail
        _failed(connection, "", wait)
    return False


def _worked(called: OutsideService | Connection, rest: timedelta) -> None:
    now = timezone.now()
    _record(called, problem="", failures=0, retry_at=now + rest, worked_at=now)


def _failed(called: OutsideService | Connection, problem: str, least: timedelta) -> None:
    wait = max(least, min(FIRST_WAIT * 2 ** min(called.failures, 20), LONGEST_WAIT))
    _record(called, problem=problem, failures=called.failures + 1, retry_at=timezone.now() + wait)


def _record(called: OutsideService | Connection, **outcome: Any) -> None:
    """Unless the address or the credentials were replaced meanwhile: the outcome is not theirs."""
    called.failures = outcome["failures"]
    type(called).objects.filter(pk=called.pk, address=called.address, secret=called.secret).update(**outcome)
