"""Puts the demo's songs, and in the demo its simulated listeners, into an instance."""

import secrets
from collections.abc import Iterator
from datetime import UTC
from functools import cache
from importlib.resources import files

from django.conf import settings
from django.utils import timezone

from accounts.models import User
from accounts.services import ensure_listeners
from recommender.importers.formats import open_source
from recommender.importers.records import Record, Source
from recommender.importers.table.columns import PLAIN
from recommender.models import Import
from recommender.selectors.visibility import get_visible_songs
from recommender.services import contributions, imports
from recommender.services.reports import Report

from .simulation import simulate, simulate_guest

STARTER = "Starter catalogue (model-labelled tags)"
SIMULATED = "Simulated listeners"
LISTENERS = 150
GUEST = "Demo guest"
MOST_GUESTS = 100
BARE = 100  # songs: a catalogue with fewer is too small to start from


@cache
def _songs() -> list[Record]:
    with files(__package__).joinpath("catalogue.csv").open("rb") as stream, open_source(stream) as source:  # type: ignore[arg-type]
        return [record for record in source.records if isinstance(record, Record)]


def _import(name: str, kind: str, records: Iterator[Record], owner: User | None = None) -> Report:
    return imports.import_records(Source(kind, records, lambda: 1.0), name=name, content=name, owner=owner)


def _imported(name: str) -> bool:
    return Import.objects.filter(name=name, owner=None, finished_at__isnull=False).exists()


def has_starter_catalogue() -> bool:
    return _imported(STARTER)


def may_add_starter_catalogue(user: User) -> bool:
    """Any listener may while the catalogue is bare: it adds nothing that their own upload could not."""
    allowed = user.has_perm("recommender.add_song") or get_visible_songs(user)[:BARE].count() < BARE
    return allowed and not has_starter_catalogue()


def add_starter_catalogue() -> int:
    """How many songs it added or filled in."""
    return _import(STARTER, PLAIN, iter(_songs())).counts.stored


def populate() -> None:
    if not settings.DEMO:
        raise RuntimeError("Simulated listeners belong only in the demo.")
    if not _imported(SIMULATED):
        add_starter_catalogue()
        names = [f"Simulated listener {number}" for number in range(1, LISTENERS + 1)]
        ensure_listeners(names, kind=User.Kind.SIMULATED)
        _import(SIMULATED, "simulation", simulate(_songs(), names, until=timezone.now(), seed=1))


def add_guest(time_zone: str) -> User:
    """An account for one visitor, with a simulated history so that the first list is a personal one."""
    guests = User.objects.filter(kind=User.Kind.SIMULATED, username__startswith=GUEST).order_by("-pk")
    for oldest_guest in guests[MOST_GUESTS - 1 :]:
        contributions.delete_user(oldest_guest)
    guest = User.objects.create_user(
        f"{GUEST} {secrets.token_hex(3)}", kind=User.Kind.SIMULATED, time_zone=time_zone
    )
    # Simulated on the wall clock, and then read in the guest's zone.
    until = timezone.now().astimezone(guest.zone).replace(tzinfo=UTC)
    records = simulate_guest(_songs(), guest.username, until=until, seed=secrets.randbits(32))
    history = (record._replace(at=record.at and record.at.replace(tzinfo=None)) for record in records)
    _import(f"Simulated history of {guest}", "simulation", history, guest)
    return guest
