"""Refuses a process that cannot run beside the others: one that is set up otherwise, or a restore."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError
from django.db import connection

from . import heartbeats
from .heartbeats import (
    EVERY,
    WEB,
    Faults,
    advice,
    faults_of,
    is_one_of_several,
    is_recent,
    look_around,
    site_among,
)
from .models import Process

logger = logging.getLogger(__name__)


class ConflictError(CommandError):
    """This process cannot run beside another. The message says why."""


def join(*roles: str) -> None:
    """Take these roles in the instance, unless that would spoil it."""
    if not locks.lock(_folder_lock(), locks.LOCK_SH | locks.LOCK_NB):
        raise ConflictError("A restore is under way in this data folder. Start again when it has ended.")
    if WEB in roles:
        check_against_the_site()
    heartbeats.start(*roles)


def differences() -> Faults:
    """Between this process's key and storage, and those that the site had when it last ran."""
    faults = faults_of(look_around(Process(), makes_mark=False), site=site_among(_recorded()))
    return {part: state for part, state in faults.items() if state == "differs"}


def check_against_the_site() -> None:
    """Only against one that runs, so that an admin who has stopped it can change the key or storage."""
    if not (is_one_of_several() and (unlike := differences())):
        return
    if other := _one_that_runs(WEB):
        raise ConflictError(f"This process cannot join the site on {other.machine}. {advice(unlike)}")
    if "key" in unlike:
        logger.warning("The secret key has changed. Sign-ins and stored credentials need the former one.")


@contextmanager
def all_stopped() -> Iterator[None]:
    """Checks that nothing runs on this data folder or database, and keeps the folder so for the while."""
    with _open_lock() as lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise ConflictError("musicrec is running on this data folder.")
        if other := _one_that_runs():
            raise ConflictError(f"musicrec is running on this database: {other}.")
        yield


def _one_that_runs(role: str = "") -> Process | None:
    """One that has only just been killed is told from the living by its next sign of life."""
    last = {one.pk: one.heard_at for one in _recorded() if is_recent(one.heard_at)}
    deadline = time.monotonic() + 2 * EVERY
    while last and time.monotonic() < deadline:
        time.sleep(0.2)
        for one in _recorded():
            if one.heard_at != last.get(one.pk, one.heard_at) and (not role or role in one.roles):
                return one
    return None


def _recorded() -> list[Process]:
    """`backup` and `restore` also meet databases that have no such table."""
    if Process._meta.db_table not in connection.introspection.table_names():
        return []
    return list(Process.objects.all())


def _open_lock() -> IO[bytes]:
    return Path(settings.DATA_DIR, "lock").open("a+b")


_folder_lock = cache(_open_lock)
