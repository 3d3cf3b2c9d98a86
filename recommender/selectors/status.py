"""How the parts of the instance are doing, for /health/ and the admin's front page alike."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, NamedTuple

from celery import current_app
from django.conf import settings

from recommender import disk, heartbeats, snapshots
from recommender.models import Process, TrainingRun

PATIENCE = 1  # seconds, for each step of asking the broker
_asker = ThreadPoolExecutor(4, thread_name_prefix="broker-check")


class Heard(NamedTuple):
    at: datetime | None

    @property
    def lately(self) -> bool:
        return heartbeats.is_recent(self.at)


class Queue(NamedTuple):
    name: str
    length: int | None  # unknown while the broker is down
    worker: Heard
    is_served: bool  # by a worker that has no fault


class Trouble(NamedTuple):
    process: Process
    faults: heartbeats.Faults

    @property
    def advice(self) -> str:
        return heartbeats.advice(self.faults)


class Status(NamedTuple):
    queues: list[Queue]
    beat: Heard
    is_trained: bool
    last_run: TrainingRun | None  # of those that ended or were cut off
    is_database_full: bool
    is_disk_full: bool  # this machine's
    troubles: list[Trouble]  # of the processes that run

    @property
    def parts(self) -> dict[str, str]:
        parts = {
            "database": "full" if self.is_database_full else "ok",
            "disk": "full" if self.is_disk_full else "ok",
            "storage": "ok",
            "key": "ok",
            "broker": "down" if any(queue.length is None for queue in self.queues) else "ok",
            "worker": self._workers,
            "beat": "ok" if self.beat.lately else "silent",
            "snapshot": "ok" if self.is_trained else "missing",
            "training": self.last_run.state if self.last_run and self.last_run.state != "done" else "ok",
        }
        return parts | {part: state for trouble in self.troubles for part, state in trouble.faults.items()}

    @property
    def _workers(self) -> str:
        if not all(queue.worker.lately for queue in self.queues):
            return "silent"
        return "ok" if all(queue.is_served for queue in self.queues) else "paused"

    @property
    def overall(self) -> str:
        return "ok" if set(self.parts.values()) == {"ok"} else "degraded"


def read() -> Status:
    last_run = next((run for run in TrainingRun.objects.order_by("-id")[:10] if run.state != "running"), None)
    lengths, everyone = _queue_lengths(), heartbeats.everyone()
    site = heartbeats.site_among(everyone)
    running = [one for one in everyone if heartbeats.is_recent(one.heard_at)]
    faults = {one: heartbeats.faults_of(one, site=site) for one in running}
    served = {role for one in running if not faults[one] for role in one.roles}

    def heard(role: str) -> Heard:
        return Heard(max((one.heard_at for one in everyone if role in one.roles), default=None))

    workers = {name: heartbeats.worker_of(name) for name in settings.CELERY_TASK_QUEUES}
    return Status(
        queues=[
            Queue(name, lengths.get(name), heard(role), role in served) for name, role in workers.items()
        ],
        beat=heard(heartbeats.BEAT),
        is_trained=bool(snapshots.current().fingerprint),
        last_run=last_run,
        is_database_full=disk.is_full_under_postgresql(),
        is_disk_full=disk.is_full(settings.DATA_DIR),
        troubles=[Trouble(one, faults[one]) for one in running if faults[one]],
    )


def _queue_lengths() -> dict[str, int]:
    """Empty if the broker does not answer. In a thread, as no socket timeout covers a name look-up."""
    asking = _asker.submit(_ask_broker)
    try:
        return asking.result(2 * PATIENCE)
    except Exception:
        asking.cancel()
        return {}


def _ask_broker() -> dict[str, int]:
    timeouts = {"socket_connect_timeout": PATIENCE, "socket_timeout": PATIENCE}
    with current_app.connection_for_read(settings.CELERY_BROKER_URL, transport_options=timeouts) as broker:
        channel: Any = broker.ensure_connection(max_retries=0).default_channel
        return {name: channel.queue_declare(name).message_count for name in settings.CELERY_TASK_QUEUES}
