"""Tells open dashboards and the workers that something changed.

All of it is sent after the commit and from another thread, so a slow or dead broker never holds up a
request. A lost message loses nothing: the change is in the database, and the schedule finds it.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

GROUP = "switchboards"  # one in each web process, which tells only the sockets of the listener concerned
EVERYONE = 0  # in place of a listener's id
TRAINING_DELAY = 1.0  # seconds in which further changes join the same run

Change = tuple[int, str]  # whose it is, and its cause


class _Courier:
    """Holds each message once until it is sent, so a burst of writes makes a short queue."""

    def __init__(self) -> None:
        self.socket_loop: asyncio.AbstractEventLoop | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="courier")
        self._lock = threading.Lock()
        self._messages: set[Change] = set()
        self._tasks: set[str] = set()
        self._training_wanted = self._queued = False
        self._next_training = 0.0

    def post(self, messages: Iterable[Change], *, train: bool = False, tasks: Iterable[str] = ()) -> None:
        with self._lock:
            self._messages.update(messages)
            self._tasks.update(tasks)
            self._training_wanted |= train and settings.AUTO_TRAIN
            if not self._queued:
                self._queued = True
                self._thread.submit(self._deliver)

    def _deliver(self) -> None:
        with self._lock:
            messages, train = self._messages, self._training_wanted
            tasks, self._tasks = self._tasks, set()
            self._messages, self._training_wanted, self._queued = set(), False, False
        try:
            if messages and self.socket_loop and self.socket_loop.is_running():
                # The in-memory layer works only on the server's loop, and Redis keeps its connections there.
                asyncio.run_coroutine_threadsafe(_send(messages), self.socket_loop).result(timeout=30)
            elif messages and settings.REDIS_URL:
                async_to_sync(_send)(messages)
            for task in tasks:
                current_app.send_task(task, expires=60)
            if train and time.monotonic() >= self._next_training:
                self._next_training = time.monotonic() + TRAINING_DELAY
                current_app.send_task("recommender.train_if_due", countdown=TRAINING_DELAY, expires=60)
        except Exception as error:
            logger.warning("Could not announce a change: %r", error)


async def _send(messages: Iterable[Change]) -> None:
    if layer := get_channel_layer():
        await layer.group_send(GROUP, {"type": "changed", "changes": list(messages)})


_courier = _Courier()


def serve_sockets_on(loop: asyncio.AbstractEventLoop) -> None:
    _courier.socket_loop = loop


def history_changed(user_ids: Iterable[int]) -> None:
    messages = [(user_id, "history") for user_id in user_ids]
    transaction.on_commit(lambda: _courier.post(messages, train=True))


def context_changed(user_id: int) -> None:
    transaction.on_commit(lambda: _courier.post([(user_id, "context")]))


def import_changed(user_id: int | None) -> None:
    if user_id:
        transaction.on_commit(lambda: _courier.post([(user_id, "import")]))


def task_wanted(name: str) -> None:
    """Run now a task that the schedule would run anyway."""
    transaction.on_commit(lambda: _courier.post([], tasks=[name]))


def training_wanted() -> None:
    transaction.on_commit(lambda: _courier.post([], train=True))


def snapshot_published() -> None:
    transaction.on_commit(lambda: _courier.post([(EVERYONE, "training")]))
