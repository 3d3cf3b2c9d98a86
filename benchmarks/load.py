"""Open many dashboards, and rate, scrobble and ask for lists from many clients, across a training run.

It starts `serve` on the configured instance, such as one from `benchmarks.instances`, and with REDIS_URL a
worker and beat too. It adds plays and ratings. It fails on any error, dropped connection or lost write.
"""
# ruff: noqa: E402

import argparse
import asyncio
import json
import os
import random
import resource
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import django
import numpy as np
from websockets import WebSocketException
from websockets.asyncio.client import connect

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")
django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from accounts.models import User
from accounts.services import issue_token
from benchmarks.tables import markdown
from recommender import snapshots
from recommender.models import Listen, Rating, Song, TrainingRun
from recommender.services import training

ROOT = Path(__file__).resolve().parents[1]
PLAYS = 20_000  # the newest, whose songs the clients rate and play; no client takes one twice
LEAD = 5  # seconds of writes before training starts
PATIENCE = 60  # seconds, after which a request counts as dropped
PERCENTILES = {"Median": 50, "95%": 95, "99%": 99, "Slowest": 100}
DROPPED = "dropped"


class Listener(NamedTuple):
    id: int
    token: str
    session: str


@dataclass
class Tally:
    """What the crowd saw. Times are seconds since 1970."""

    statuses: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by kind
    waits: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    ratings: list[tuple[int, ...]] = field(default_factory=list)  # acknowledged: listener, song, stars
    plays: list[tuple[int, ...]] = field(default_factory=list)  # acknowledged: listener, song
    opened: int = 0
    closed: int = 0  # by the server, or never opened
    told_at: dict[int, float] = field(default_factory=dict)  # of the new snapshot, by listener
    echoed: set[int] = field(default_factory=set)  # the listeners who were told of their own writes


class Crowd:
    def __init__(self, address: str) -> None:
        self.address, self.tally, self.ended = address, Tally(), Event()

    def send(
        self, kind: str, line: HTTPConnection, path: str, headers: Mapping[str, str], body: Any = None
    ) -> bool:
        """Whether it was acknowledged. Nothing is sent again."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        began = time.perf_counter()
        try:
            line.request(method, path, content, headers)
            (reply := line.getresponse()).read()
            status = str(reply.status)
        except OSError, HTTPException:
            line.close()
            status = DROPPED
        self.tally.waits[kind].append(time.perf_counter() - began)
        self.tally.statuses[kind].append(status)
        return status.startswith("2")

    def client(self, listener: Listener, songs: list[tuple[int, str, str]]) -> None:
        """On one kept connection, and with no pause between an answer and the next request."""
        line = HTTPConnection(self.address, timeout=PATIENCE)
        headers = {"Authorization": f"Token {listener.token}", "Content-Type": "application/json"}
        for song, artist, title in random.sample(songs, len(songs)):
            if self.ended.is_set():
                break
            stars = random.randint(1, 5)
            if self.send("Rate", line, "/api/v1/ratings/", headers, {"song": song, "stars": stars}):
                self.tally.ratings.append((listener.id, song, stars))
            names = {"artist_name": artist, "track_name": title}
            play = {"listened_at": int(time.time()), "track_metadata": names}
            body = {"listen_type": "single", "payload": [play]}
            if self.send("Scrobble", line, "/1/submit-listens", headers, body):
                self.tally.plays.append((listener.id, song))
            self.send("List", line, "/api/v1/recommendations/", headers)
        line.close()

    async def dashboard(self, listener: Listener) -> None:
        """Holds a socket, and fetches its list again when told of a new snapshot, as the home page does."""
        cookie, tally = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={listener.session}"}, self.tally
        line = HTTPConnection(self.address, timeout=PATIENCE)
        with suppress(OSError, WebSocketException):
            async with connect(
                f"ws://{self.address}/ws/",
                additional_headers=cookie | {"Origin": f"http://{self.address}"},
                open_timeout=PATIENCE,
                proxy=None,
            ) as socket:
                tally.opened += 1
                async for message in socket:
                    if json.loads(message) == {"changed": "history"}:
                        tally.echoed.add(listener.id)
                    elif json.loads(message) == {"changed": "training"}:
                        heard_at = time.time()
                        await asyncio.to_thread(self.send, "Dashboard", line, "/now/", cookie)
                        line.close()
                        tally.told_at.setdefault(listener.id, heard_at)
        tally.closed += 1

    async def run(self, listeners: list[Listener], clients: int, *, full: bool) -> TrainingRun:
        """Until each socket has been told of a new snapshot, which the site's own workers train."""
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(listeners) + clients + 1))
        songs, tally = await asyncio.to_thread(known_songs), self.tally
        dashboards = [asyncio.create_task(self.dashboard(listener)) for listener in listeners]  # all at once
        while tally.opened + tally.closed < len(listeners):
            await asyncio.sleep(0.1)
        busy = asyncio.gather(*(asyncio.to_thread(self.client, one, songs) for one in listeners[:clients]))
        try:
            await asyncio.sleep(LEAD)
            await asyncio.to_thread(training.start, from_scratch=full)
            run = await TrainingRun.objects.alatest("pk")
            while not run.finished_at and tally.closed < len(listeners):
                await asyncio.sleep(0.5)
                await run.arefresh_from_db()
            published = time.time()
            while len(tally.told_at) + tally.closed < len(listeners):
                if time.time() > max([published, *tally.told_at.values()]) + 2 * PATIENCE:
                    break  # the rest will not be told
                await asyncio.sleep(0.5)
        finally:
            self.ended.set()
        await busy
        for dashboard in dashboards:
            dashboard.cancel()
        return run


def known_songs() -> list[tuple[int, str, str]]:
    played = Listen.objects.order_by("-pk").values_list("song", flat=True)[:PLAYS]
    return list(Song.objects.filter(pk__in=set(played)).values_list("pk", "credit", "title"))


@transaction.atomic
def signed_in(count: int) -> list[Listener]:
    def sign_in(user: User) -> Listener:
        (browser := Client()).force_login(user)
        token = issue_token(user=user, name="Benchmark")[1]
        return Listener(user.pk, token, browser.cookies[settings.SESSION_COOKIE_NAME].value)

    return [sign_in(user) for user in User.objects.filter(is_active=True).order_by("?")[:count]]


@contextmanager
def serving(workers: int) -> Iterator[str]:
    env = os.environ | {"MUSICREC_AUTO_TRAIN": "false", "MUSICREC_URL": ""}
    with ExitStack() as running:

        def start(*args: str, **options: Any) -> subprocess.Popen[str]:
            process = subprocess.Popen([sys.executable, *args], cwd=ROOT, env=env, text=True, **options)
            running.enter_context(process)
            running.callback(process.terminate)
            return process

        server = start("manage.py", "serve", "--port=0", f"--workers={workers}", stdout=subprocess.PIPE)
        for role in (["worker", "--concurrency=2"], ["beat"]) if settings.REDIS_URL else ():
            start("-m", "celery", "--quiet", "-A", "musicrec", *role)
        if not (line := next((line for line in server.stdout or () if " is at " in line), "")):
            sys.exit("The site did not start.")
        yield urlsplit(line.split()[-1]).netloc


def requests_table(tally: Tally) -> str:
    columns: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for kind, waits in tally.waits.items():
        statuses = sorted(Counter(tally.statuses[kind]).items())
        columns["Requests"][kind] = f"{len(waits):,}"
        columns["Statuses"][kind] = ", ".join(f"{count:,} × {status}" for status, count in statuses)
        for name, percent in PERCENTILES.items():
            columns[name][kind] = f"{1000 * np.percentile(waits, percent):,.0f} ms"
    return markdown("", columns)


def checks(tally: Tally, sockets: int, clients: int, began: int) -> dict[str, tuple[int, int]]:
    """How many there are of each, and how many there should be."""
    since, writers = datetime.fromtimestamp(began, UTC), {listener for listener, *_ in tally.ratings}
    ratings = Rating.objects.filter(user__in=writers, rated_at__gte=since)
    plays = Listen.objects.filter(user__in=writers, started_at__gte=since)
    stored = Counter([*ratings.values_list("user", "song", "stars"), *plays.values_list("user", "song")])
    written = [*tally.ratings, *tally.plays]
    statuses = [status for of_kind in tally.statuses.values() for status in of_kind]
    return {
        "Requests answered with 2xx": (sum(status.startswith("2") for status in statuses), len(statuses)),
        "Acknowledged writes stored once": (sum(stored[write] == 1 for write in written), len(written)),
        "Sockets still open": (sockets - tally.closed, sockets),
        "Sockets told of the new snapshot": (len(tally.told_at), sockets),
        "Sockets told of their listener's writes": (len(tally.echoed), clients),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sockets", type=int, default=1_000)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--workers", type=int, default=1, help="web processes")
    parser.add_argument("--full", action="store_true", help="train as `train --full` does")
    options = parser.parse_args()
    call_command("migrate", verbosity=0)
    if any(user.has_usable_password() for user in User.objects.only("password")):
        parser.error("someone can sign in to this instance, and the benchmark would write to their history")
    if not 0 < options.clients <= options.sockets <= User.objects.filter(is_active=True).count():
        parser.error("each client needs a socket, and each socket a listener: see benchmarks.instances")
    if not snapshots.current().fingerprint:
        call_command("train")
    listeners = signed_in(options.sockets)
    with serving(options.workers) as address:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]  # only now: the site must raise its own
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 3 * options.sockets + 1_000), most))
        crowd, began = Crowd(address), int(time.time())
        run = asyncio.run(crowd.run(listeners, options.clients, full=options.full))
        tally, seconds = crowd.tally, time.time() - began

    found = checks(tally, options.sockets, options.clients, began)
    cells = {name: f"{count:,} of {wanted:,}" for name, (count, wanted) in found.items()}
    published = (run.finished_at or run.started_at).timestamp()
    told = max(tally.told_at.values(), default=published)
    cells |= {
        "Requests a second": f"{sum(map(len, tally.waits.values())) / seconds:,.0f}, for {seconds:.0f} s",
        "Training took": "failed" if run.error else f"{published - run.started_at.timestamp():.0f} s",
        "The last socket was told after": f"{told - published:.0f} s",
    }
    title = f"{connection.display_name}, `--workers {options.workers}`"
    print(requests_table(tally), markdown("", {title: cells}), sep="\n\n")
    if run.error or any(count != wanted for count, wanted in found.values()):
        sys.exit("The site did not hold.")


if __name__ == "__main__":
    main()
