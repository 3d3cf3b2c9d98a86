"""Time training by one single-threaded worker and by two, and a refresh after a small change.

It starts the workers on REDIS_URL, and writes to each instance, such as one from `benchmarks.instances`.
"""

import argparse
import hashlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

from benchmarks import tables

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
WORKER = "worker --pool=solo --queues=training --without-mingle --without-gossip --loglevel=error"
CHANGED = 100  # listeners who each play a song before the refresh


class Timing(NamedTuple):
    seconds: float
    steps: int
    digest: str  # of the snapshot's file
    summary: str


class Results(NamedTuple):
    plays: int
    alone: Timing
    paired: Timing
    refresh: Timing
    peaks: list[int]  # bytes: of the lone worker, and of each of the two
    snapshot_size: int


@contextmanager
def workers(count: int, peaks: list[int]) -> Iterator[None]:
    from celery import current_app

    command = [sys.executable, "-m", "celery", "-A", "musicrec", *WORKER.split()]
    started = [
        subprocess.Popen([*command, f"--hostname=benchmark-{number}"], stdout=subprocess.DEVNULL)
        for number in range(count)
    ]
    try:
        while len(current_app.control.ping(timeout=1) or ()) < count:
            if any(process.poll() is not None for process in started):
                raise SystemExit("A worker did not start.")
        yield
    finally:
        for process in started:
            if process.poll() is None:
                process.kill()
                peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss * 1_024)


def timed_run(*, from_scratch: bool) -> Timing:
    from recommender import training_files
    from recommender.services import training

    began = time.perf_counter()
    if not (run := training.start(from_scratch=from_scratch)):
        raise SystemExit("A run is under way. Finish it with `manage.py train`.")
    while not run.finished_at:
        time.sleep(0.2)
        run.refresh_from_db()
    seconds = time.perf_counter() - began
    if run.error:
        raise SystemExit(run.error)
    with training_files.path_of(run.snapshot).open("rb") as file:
        digest = hashlib.file_digest(file, "blake2b").hexdigest()
    print(f"{seconds:.1f} s: {run.summary}", file=sys.stderr)
    return Timing(seconds, run.steps.count(), digest, run.summary)


def play_a_little() -> None:
    from accounts.models import User
    from recommender.models import Listen
    from recommender.services import history

    for user in User.objects.filter(historyversion__isnull=False).order_by("-pk")[:CHANGED]:
        with history.editing([user.pk]) as edit:
            again = Listen.objects.filter(user=user).latest("started_at")
            again.pk, again.revision = None, edit.revision(user.pk)
            again.started_at += timedelta(minutes=10)
            again.save()


def measure(folder: str, database_url: str = "", *, rehearse: bool) -> Results:
    """In a process of its own, since Django takes its settings only once."""
    os.environ.update(ONE_THREAD, MUSICREC_DATA_DIR=folder, DATABASE_URL=database_url)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")
    import django

    django.setup()
    from django.core.management import call_command

    from accounts.models import User
    from recommender import training_files
    from recommender.models import Listen, TrainingRun

    call_command("migrate", verbosity=0)
    if any(user.has_usable_password() for user in User.objects.only("password")):
        raise SystemExit("Someone can sign in to this instance, and the benchmark would write to it.")
    if rehearse:  # so that no timed run waits for the compiler
        with workers(1, []):
            timed_run(from_scratch=True)
            play_a_little()
            timed_run(from_scratch=False)
    plays, peaks = Listen.objects.count(), list[int]()
    with workers(1, peaks):
        alone = timed_run(from_scratch=True)
    with workers(2, peaks):
        paired = timed_run(from_scratch=True)
        play_a_little()
        refresh = timed_run(from_scratch=False)
    size = training_files.path_of(TrainingRun.objects.published().get().snapshot).stat().st_size
    return Results(plays, alone, paired, refresh, peaks, size)


def column(results: Results, first: Results) -> dict[str, str]:
    alone, paired, refresh = results.alone, results.paired, results.refresh
    return {
        "Steps": f"{alone.steps}",
        "One worker": f"{alone.seconds:.0f} s",
        "… as a multiple of the first instance's": f"{alone.seconds / first.alone.seconds:.1f}×",
        "… its peak memory": f"{results.peaks[0] / 1e9:.1f} GB",
        "Two workers": f"{paired.seconds:.0f} s",
        "… as fast as one": f"{alone.seconds / paired.seconds:.2f}×",
        "… the sum of their peaks": f"{sum(results.peaks[1:]) / 1e9:.1f} GB",
        "… their snapshot, byte for byte": "the same" if alone.digest == paired.digest else "**different**",
        f"Two workers, after {CHANGED} listeners played a song": f"{refresh.seconds:.1f} s",
        "… as fast as their rebuild": f"{paired.seconds / refresh.seconds:.1f}×",
        "The snapshot": f"{results.snapshot_size / 1e9:.2f} GB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--instance",
        nargs="+",
        action="append",
        required=True,
        metavar=("FOLDER", "DATABASE_URL"),
        help="a data folder and, unless the database is in it, the database. Give the smallest first",
    )
    parser.add_argument("--publish", action="store_true", help="replace the table in the docs")
    options = parser.parse_args()
    instances: list[Any] = options.instance
    if not os.environ.get("REDIS_URL"):
        parser.error("set REDIS_URL to a Redis server that nothing else uses")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as apart:
        found = [apart.submit(measure, *each, rehearse=each is instances[0]).result() for each in instances]
    print(table := tables.markdown("", {f"{each.plays:,} plays": column(each, found[0]) for each in found}))
    if options.publish:
        tables.publish("training", table)
    if any(each.alone.digest != each.paired.digest for each in found):
        raise SystemExit("Two workers gave another snapshot than one.")


if __name__ == "__main__":
    main()
