"""A web process, from its start until it takes requests. `serve` runs one, or watches over several."""

import gc
import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Thread
from typing import Any, NoReturn

from django.conf import settings
from django.db import Error, close_old_connections, connection
from django.urls import reverse

LOOK_EVERY = 5  # seconds, for a new snapshot


def application(host: str) -> Any:
    """uvicorn accepts no connection until this has returned."""
    if supervisor := multiprocessing.parent_process():
        Thread(target=_end_with, args=[supervisor], name="supervisor-watch", daemon=True).start()
    from . import asgi  # which sets Django up

    settings.ALLOWED_HOSTS.append(host)
    with ThreadPoolExecutor(1) as thread:  # Django allows no query on the thread of an event loop
        thread.submit(_warm_up).result()
    follow_snapshots()
    gc.collect()
    gc.freeze()  # a collection stops every request, and need not look through all that was imported
    return asgi.application


def _warm_up() -> None:
    """Does all that a first request would otherwise wait for."""
    from recommender import snapshots
    from recommender.engine.warm_up import warm_up
    from recommender.selectors import search_index

    reverse("sign-in")  # which imports every view
    warm_up()
    with suppress(Error):  # a process that replaces another during an outage can still answer 503
        snapshots.current()
        search_index.segments()
    connection.close()


def follow_snapshots() -> None:
    """So that a process with no requests lets go of an old one, which may hold erased listeners."""
    from recommender import snapshots

    def look() -> NoReturn:
        while True:
            time.sleep(LOOK_EVERY)
            with suppress(Error, OSError):  # which requests meet too, and report
                snapshots.current()
            close_old_connections()

    Thread(target=look, name="snapshot-watch", daemon=True).start()


def _end_with(supervisor: multiprocessing.process.BaseProcess) -> None:
    """Otherwise the processes of a `serve` that was killed would keep its port from the next."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
