"""The embedded runtime: a real Celery worker and beat, as threads of the web process."""

import sys
from threading import Thread

from celery import Celery
from celery.beat import Service

from .celery import app

TURN = 0.001  # seconds for which a thread may keep the GIL; Python's own is five times that


def start_worker_and_beat() -> None:
    sys.setswitchinterval(TURN)  # after each query, a request waits this long for a busy worker
    app.loader.import_default_modules()  # the tasks, which every lane shares
    # Daemon threads and the solo pool let Ctrl-C end a long task. What it left undone is found again.
    for queue in app.conf.task_queues:
        lane = Celery(app.main, set_as_current=False)  # the choice of queues belongs to an app, not a worker
        lane.config_from_object("django.conf:settings", namespace="CELERY")
        worker = lane.WorkController(
            queues=[queue],
            pool="solo",
            concurrency=1,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler)
    Thread(target=beat.start, name="celery-beat", daemon=True).start()
