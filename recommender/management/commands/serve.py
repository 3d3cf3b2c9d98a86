import logging
import os
import socket
import sys
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.db import connection
from uvicorn.supervisors import Multiprocess

from accounts import services as accounts
from accounts.management.base import InstanceCommand
from accounts.models import Link
from musicrec import embedded, web
from recommender import conflicts, heartbeats, snapshots
from recommender.demo import setup as demo
from recommender.engine.warm_up import warm_up
from recommender.services import training

FIRST_TRAINING_WAIT = 45  # seconds; a large instance starts on its fallback rather than stay down
ANY_ADDRESS = ("0.0.0.0", "::")
OPEN_FILES = 65_536  # each socket is one, and the usual limit is 1,024
CONNECTIONS_EACH = 16  # to the database: a web process's threads for requests, and four others
CONNECTIONS_SPARE = 20  # for Celery, commands and the database's own admin


class Command(InstanceCommand):
    help = "Migrate, then run the site. Without REDIS_URL, run the Celery worker and beat too."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.allow_abbrev = False  # `musicrec.cli` looks for --demo by its full name
        parser.add_argument("--demo", action="store_true", help="run the demo, in a data folder of its own")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="web processes; several need REDIS_URL")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        _check_room_for(workers)
        _allow_many_sockets()
        listener = _bind(host, port)  # first, so that a taken port is told of before any long work
        name = "localhost" if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
        address = settings.PUBLIC_URL or f"http://{name}:{listener.getsockname()[1]}"

        conflicts.join(heartbeats.WEB)  # before training, which would be spoilt by the wrong storage
        self._say(f"Preparing {'the demo' if settings.DEMO else 'musicrec'} in {settings.DATA_DIR} …")
        self._say("(The first start after installing compiles the engine, and takes longer.)")
        if settings.DEMO:
            demo.populate()
        warm_up()  # here first, so that the engine is compiled once for all processes
        first_training = Thread(target=_train_if_untrained, daemon=True)
        first_training.start()
        first_training.join(FIRST_TRAINING_WAIT)
        if not settings.REDIS_URL:
            embedded.start_worker_and_beat()

        config = uvicorn.Config(
            partial(web.application, name),
            factory=True,
            workers=workers,
            lifespan="off",
            log_config=None,
            access_log=False,  # it would keep addresses and one-time links
            ws_max_size=1_024,
            ws_per_message_deflate=False,  # it takes memory for each socket, and the messages are a few words
            timeout_graceful_shutdown=5,
            timeout_worker_healthcheck=30,  # a process is silent while it starts, which load makes slow
        )
        if workers == 1:
            config.load()
        listener.listen(config.backlog)  # so that the address works from the moment it is shown
        self._say(f"\n  musicrec is at {address}/")
        if not accounts.has_admin():
            self._say(f"  Create the admin account: {address}{accounts.issue_link(Link.Purpose.FIRST_ADMIN)}")
        if host in ANY_ADDRESS and not settings.PUBLIC_URL:
            self._say("  To let other machines in, set MUSICREC_URL to the address that they will use.")
        # This thread's connection stays open. If none were, SQLite would need free space even to read.
        with suppress(KeyboardInterrupt):
            if workers == 1:
                uvicorn.Server(config).run([listener])
            else:
                web.follow_snapshots()  # this process mapped one to see whether to train
                Multiprocess(config, [listener]).run()

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def _check_room_for(workers: int) -> None:
    if workers < 1:
        raise CommandError("--workers must be 1 or more.")
    if workers > 1 and not settings.REDIS_URL:
        raise CommandError(
            "Several web processes need Redis, to reach each other's sockets and the Celery workers. "
            "Set REDIS_URL (the demo ignores it), or leave --workers out."
        )
    if workers > 1 and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SHOW max_connections")
            allowed = int(cursor.fetchone()[0])
        if (needed := workers * CONNECTIONS_EACH + CONNECTIONS_SPARE) > allowed:
            raise CommandError(
                f"{workers} web processes and Celery need up to {needed} connections, and PostgreSQL allows "
                f"{allowed}. Raise its max_connections, or use fewer --workers."
            )


def _allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            with suppress(ValueError):  # the system may have a lower limit of its own
                wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _bind(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host} port {port}: {error}. Try another --port.") from None
    return listener


def _train_if_untrained() -> None:
    try:
        snapshots.current()  # which withdraws one that cannot be read
        if (settings.AUTO_TRAIN or settings.DEMO) and not training.published_run():
            training.train()
    except Exception:
        logging.getLogger(__name__).exception(
            "Training failed. Lists come from a fallback until it succeeds."
        )
    finally:
        connection.close()
