"""Gives Celery's workers and beat their heartbeats, and keeps work from a worker that would spoil it."""

from threading import Event
from typing import Any

from celery import bootsteps, signals
from django.conf import settings
from django.db import connection
from redis import Redis

from . import conflicts, heartbeats, training_files

LONGEST_QUEUE = 1_000  # messages


class _Gate(bootsteps.StartStopStep):
    """Leaves messages in Redis for other workers, in the way that `worker_disable_prefetch` does."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, parent: Any) -> None:
        limits = parent.task_consumer.channel.qos
        has_room = limits.can_consume
        limits.can_consume = lambda: heartbeats.is_fit_to_work() and has_room()


def _roles(worker: Any) -> list[str]:
    return [heartbeats.worker_of(queue) for queue in worker.app.amqp.queues.consume_from]


def _start(*roles: str) -> None:
    try:
        conflicts.join(*roles)
    except conflicts.ConflictError as error:
        raise SystemExit(str(error)) from None  # Celery would log any other exception, and go on


@signals.worker_init.connect
def _worker_started(sender: Any, **details: Any) -> None:
    _start(*_roles(sender))
    if settings.REDIS_URL:
        sender.app.steps["consumer"].add(_Gate)
        heartbeats.repeat(training_files.sweep_copies, until=Event())  # whichever queues it serves
        connection.close()  # before the pool forks


@signals.worker_shutdown.connect
def _worker_stopped(sender: Any, **details: Any) -> None:
    if not settings.REDIS_URL:  # an embedded one that crashes leaves its process running
        heartbeats.stop(*_roles(sender))


@signals.beat_init.connect
def _beat_started(**details: Any) -> None:
    _start(heartbeats.BEAT)
    if settings.REDIS_URL:
        heartbeats.repeat(trim_queues, until=Event())


def trim_queues() -> None:
    """A message only wakes a worker. With none there to drop the expired ones, they would fill Redis."""
    with Redis.from_url(settings.REDIS_URL, socket_timeout=heartbeats.EVERY) as redis:
        for queue in settings.CELERY_TASK_QUEUES:
            redis.ltrim(queue, 0, LONGEST_QUEUE - 1)  # the newest come first
