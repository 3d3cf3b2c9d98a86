"""Each process tells the database that it runs, and whether it has the site's key and storage.

A process that is the whole instance, on SQLite without Redis, has nobody to tell and writes nothing.
"""

import logging
import socket
import uuid
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from threading import Event, Thread

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac

from . import disk, stored_files
from .models import Process

logger = logging.getLogger(__name__)

EVERY = 5  # seconds
SILENT_AFTER = timedelta(seconds=30)
WEB, BEAT = "web", "beat"
ADVICE = {
    ("key", "differs"): "Its key is not the site's. It needs the same MUSICREC_SECRET_KEY, or disk.",
    ("storage", "differs"): "Its storage is not the site's. It needs the same MUSICREC_STORAGE_URL, or disk.",
    ("storage", "down"): "It cannot use the storage. Its log says why.",
    ("disk", "full"): "Its data folder has no room, or cannot be written to.",
}

Faults = dict[str, str]  # by part: the keys of ADVICE


_this = Process(id=uuid.uuid4(), machine=socket.gethostname()[:255])
_faults: Faults | None = None  # unknown until the database has answered


def worker_of(queue: str) -> str:
    return f"worker-{queue}"


def start(*roles: str) -> None:
    """For as long as this process lives, however long its present task takes."""
    is_first = not _this.roles
    _this.roles = sorted({*_this.roles, *roles})
    _try(_beat)
    _try(_forget_predecessors)
    if is_first:
        repeat(_beat, until=Event())


def stop(*roles: str) -> None:
    _this.roles = sorted(set(_this.roles) - set(roles))


def is_fit_to_work() -> bool:
    return _faults == {}


def repeat(action: Callable[[], object], *, until: Event) -> None:
    def run() -> None:
        while not until.wait(EVERY):
            with closing(connection):
                _try(action)

    Thread(target=run, name="heartbeat", daemon=True).start()


def _try(action: Callable[[], object]) -> None:
    try:
        action()
    except Exception as error:
        logger.warning("Could not give a sign of life: %r", error)


def is_one_of_several() -> bool:
    return bool(settings.REDIS_URL) or connection.vendor != "sqlite"


def _beat() -> None:
    global _faults
    look_around(_this, makes_mark=WEB in _this.roles)
    if not is_one_of_several():
        return
    _this.is_disk_full = disk.is_full(settings.DATA_DIR)
    before, _faults = _faults, faults_of(_this, site=site_among(everyone()))
    if _faults and _faults != before:
        logger.error("This process is at fault, and takes no background work. %s", advice(_faults))
    _this.save()


def look_around(process: Process, *, makes_mark: bool) -> Process:
    process.key = salted_hmac("musicrec.heartbeats", "", algorithm="sha256").hexdigest()
    try:
        process.storage, process.is_storage_down = stored_files.mark(make=makes_mark), False
    except OSError as error:
        if not process.is_storage_down:
            logger.error("The storage is down: %s", error)
        process.is_storage_down = True
    process.heard_at = timezone.now()
    return process


def everyone() -> list[Process]:
    """Those that have stopped too."""
    return [*Process.objects.exclude(pk=_this.pk), *([_this] if _this.roles else [])]


def is_recent(heard_at: datetime | None) -> bool:
    return heard_at is not None and timezone.now() - heard_at < SILENT_AFTER


def site_among(processes: list[Process]) -> Process | None:
    """The web process whose key and storage count: the one that started last."""
    return max((one for one in processes if WEB in one.roles), key=lambda one: one.started_at, default=None)


def faults_of(process: Process, *, site: Process | None) -> Faults:
    faults = {}
    if site and process.key != site.key:
        faults["key"] = "differs"
    if process.is_storage_down:
        faults["storage"] = "down"
    elif site and not (process.storage and site.storage in ("", process.storage)):
        faults["storage"] = "differs"
    if process.is_disk_full:
        faults["disk"] = "full"
    return faults


def advice(faults: Faults) -> str:
    return " ".join(ADVICE[fault] for fault in faults.items())


def _forget_predecessors() -> None:
    if is_one_of_several():
        Process.objects.filter(roles=_this.roles, heard_at__lt=timezone.now() - SILENT_AFTER).delete()
    elif Process.objects.exists():
        Process.objects.all().delete()
