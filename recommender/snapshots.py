"""The published snapshot, mapped into this process. The database names it; Django's storage holds it.

It is derived data. If it cannot be read, an empty one stands in and training is asked for.
"""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from django.db import DatabaseError

from . import announcements, training_files
from .engine.arrays import Longs
from .engine.dataset import NO_DATA
from .engine.diary import Diaries
from .engine.snapshot import Snapshot
from .engine.training import train
from .models import TrainingRun
from .packing import UnreadableError
from .prepared import Prepared
from .training_files import Stamp, stamp

logger = logging.getLogger(__name__)

PATIENCE = 20  # seconds that requests wait for a snapshot. On a large instance they go on with the last one
RETRY_AFTER = 5  # seconds, when the storage does not answer
_PUBLISHED = Prepared(TrainingRun.objects.published().values_list("snapshot", "size"))


class Published(NamedTuple):
    snapshot: Snapshot
    revisions: Longs  # of each listener's history, in the order of the snapshot's listener ids
    fingerprint: str  # of the data it was trained on; blank for the stand-in
    last_listen: int  # the id of the newest one that it was trained on
    diaries: Diaries = Diaries()


@cache
def _stand_in() -> Published:
    return Published(train(NO_DATA), NO_DATA.listener_ids, "", 0)


class _Mapped(NamedTuple):
    name: str
    path: Path
    stamp: Stamp | None
    published: Published


class _Loading(NamedTuple):
    name: str
    since: float
    awaited_until: float  # however often it is tried again
    outcome: Future[_Mapped | None]

    @property
    def has_long_failed(self) -> bool:
        failed = self.outcome.done() and bool(self.outcome.exception() or not self.outcome.result())
        return failed and time.monotonic() > self.since + RETRY_AFTER


_lock, _loader = threading.Lock(), ThreadPoolExecutor(1, thread_name_prefix="snapshot")
_mapped: _Mapped | None = None
_loading: _Loading | None = None


def current() -> Published:
    """While it stays the same, this costs one query and one look at its file."""
    failed = None
    while True:
        [(name, size)] = _PUBLISHED() or [("", 0)]
        if (mapped := _mapped) and mapped.name == name and stamp(mapped.path) == mapped.stamp:
            return mapped.published
        try:
            return _change_to(name, is_large=size >= TrainingRun.LARGE) or _stand_in()
        except (FileNotFoundError, UnreadableError) as error:
            if failed == name:
                return _stand_in()
            _withdraw(failed := name, error)  # unless a newer one has just replaced it


def _change_to(name: str, *, is_large: bool) -> Published | None:
    """The last snapshot still gives right lists, since each request adds what its listener did since."""
    global _mapped, _loading
    with _lock:
        if _mapped and (not name or stamp(_mapped.path) not in (_mapped.stamp, None)):
            _mapped = None
            training_files.sweep_copies()
        if not name:
            _loading = None
            return None
        now = time.monotonic()
        if not (_loading and _loading.name == name):
            _loading = _Loading(name, now, now + PATIENCE, _loader.submit(_map, name))
        elif _loading.has_long_failed:
            _loading = _loading._replace(since=now, outcome=_loader.submit(_map, name))
        loading, last = _loading, _mapped and _mapped.published
    if not (is_large and last):
        wait([loading.outcome], max(0, loading.awaited_until - now))
    if not (loading.outcome.done() and (mapped := loading.outcome.result())):
        return last
    with _lock:
        if _loading is loading:
            _mapped, _loading = mapped, None
            training_files.sweep_copies()
    return mapped.published


def _map(name: str) -> _Mapped | None:
    try:
        published = training_files.load(name)
    except FileNotFoundError, UnreadableError:
        raise
    except Exception as error:
        logger.warning("Could not fetch the snapshot: %r", error)
        return None
    return _Mapped(name, path := training_files.path_of(name), stamp(path), published)


def _withdraw(name: str, error: Exception) -> None:
    with suppress(DatabaseError):  # a full disk must not stop the lists
        if TrainingRun.objects.filter(snapshot=name).withdraw():
            logger.warning("Discarding an unreadable snapshot: %r", error)
            announcements.training_wanted()
