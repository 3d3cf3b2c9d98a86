"""One worker's turn at the run under way: take the most urgent step that is ready, do it, store its result.

Nobody directs a run. Its rows say what is done and who has what, and a message only wakes a worker to look.
"""

import traceback
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from recommender import announcements, snapshots, training_files
from recommender.engine.plan import Step, by_urgency, perform
from recommender.engine.scope import blocks_for
from recommender.models import StaleSong, TrainingRun, TrainingStep

from . import background
from .training_plan import LEDGER, SNAPSHOT, SURVEY, Steps, summary

KEPT_RUNS = 200
STALE_MARKS_LAST = timedelta(days=1)  # far longer than any process goes on reading a replaced snapshot


class CutOffError(Exception):
    pass


def wake_a_worker() -> None:
    announcements.task_wanted("recommender.train_step")


def take_one(threads: int) -> bool:
    """Whether there was a step to take."""
    if not (run := TrainingRun.objects.under_way().first()):
        return False
    try:
        return _Turn(run, threads).take()
    except background.OUTAGES:
        raise  # no fault of the step's, which is taken up again as a dead worker's is
    except Exception:  # a full disk too, since the run's files may be what fills it
        ending = {"finished_at": timezone.now(), "error": traceback.format_exc()}
        has_failed = TrainingRun.objects.under_way().filter(pk=run.pk).update(**ending)
        training_files.sweep()
        if has_failed:
            raise
        return True  # the run had ended meanwhile, and its files went with it


class _Turn:
    def __init__(self, run: TrainingRun, threads: int) -> None:
        self._run, self._taken = run, {row.name: row for row in run.steps.all()}
        self._done = {name: row.file for name, row in self._taken.items() if row.finished_at}
        steps = Steps(run, threads)
        self._survey = training_files.load(self._done[SURVEY]) if SURVEY in self._done else None
        goal = steps.snapshot(self._survey.scope) if self._survey else steps.survey
        # A small instance would spend longer on recording its steps than on taking them.
        self._plan = by_urgency(goal, None if blocks_for(run.size) > 1 else {LEDGER, SURVEY, SNAPSHOT})

    def take(self) -> bool:
        dead = set(self._run.steps.cut_off().values_list("name", flat=True))
        ready = [
            step
            for step, needs in self._plan.items()
            if (step.name in dead or step.name not in self._taken)
            and all(need.name in self._done for need in needs)
        ]
        for step in ready:
            if row := self._claim(step.name):
                if step is not ready[-1]:
                    wake_a_worker()
                self._do(step, row)
                return True
        return False

    def _claim(self, name: str) -> TrainingStep | None:
        if not (row := self._taken.get(name)):
            try:
                with transaction.atomic():
                    return self._run.steps.create(name=name)
            except IntegrityError:
                return None
        if row.attempts >= background.MAX_ATTEMPTS:
            raise CutOffError(
                f"“{name}” was cut off {row.attempts} times. The server may be short of memory."
            )
        free = self._run.steps.cut_off().filter(name=name, attempts=row.attempts)
        row.attempts += 1
        return (
            row
            if free.update(attempts=row.attempts, started_at=(now := timezone.now()), alive_at=now)
            else None
        )

    def _do(self, step: Step[Any], row: TrainingStep) -> None:
        ours = self._run.steps.filter(name=row.name, attempts=row.attempts)
        with background.kept_alive(ours):
            result = perform(step, self._stored)
            training_files.save(row.file, result)
        with transaction.atomic():
            run = TrainingRun.objects.under_way().filter(pk=self._run.pk)
            goes_on = run.update(summary=f"{len(self._done) + 1} steps done")
            if goes_on and ours.update(finished_at=timezone.now()) and step.name == SNAPSHOT:
                self._publish(row.file, result)
                goes_on = False
        if goes_on:
            wake_a_worker()
        else:
            training_files.sweep()

    def _stored(self, step: Step[Any]) -> Any:
        return training_files.load(self._done[step.name]) if step.name in self._done else None

    def _publish(self, file: str, published: snapshots.Published) -> None:
        run, last = self._run, TrainingRun.objects.published()
        assert self._survey
        if self._survey.scope.drift:
            run.drifting_since = last.values_list("drifting_since", flat=True).first() or run.started_at
        last.withdraw()
        run.snapshot, run.ledger = file, self._done[LEDGER]
        run.finished_at, run.summary = timezone.now(), summary(self._survey, published)
        run.save()
        TrainingRun.objects.filter(pk__lte=run.pk - KEPT_RUNS).delete()
        StaleSong.objects.filter(marked_at__lt=run.started_at - STALE_MARKS_LAST).delete()
        announcements.snapshot_published()
