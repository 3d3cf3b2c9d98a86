"""What the admin's front page lists."""

from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from recommender.models import Erasure, Evaluation, Import, Job, OutsideService, RelayedListen, TrainingRun

SHOWN = 5  # of each kind


class Overview(NamedTuple):
    runs: list[TrainingRun]
    snapshot_run: TrainingRun | None
    pending: list[Job | Import]
    waiting: dict[str, int]
    ended: list[Job | Import]
    services: list[OutsideService]  # each with the number of its `failing` connections
    evaluation: Evaluation | None
    evaluation_error: str  # of a try since then

    @property
    def failing_services(self) -> list[OutsideService]:
        return [service for service in self.services if service.problem]


def read() -> Overview:
    """Work under way is read before its results, so that none is missed by ending in between."""
    jobs = Job.objects.filter(finished_at=None).order_by("pk")
    imports = Import.objects.exclude(task="").select_related("owner").order_by("started_at")
    pending: list[Job | Import] = [*jobs[:SHOWN], *imports[:SHOWN]]
    runs, evaluation = TrainingRun.objects.order_by("-pk"), Evaluation.objects.order_by("pk").last()
    tries = Job.objects.filter(task=Job.Task.EVALUATE).order_by("-pk")
    last_try = (tries.filter(started_at__gt=evaluation.made_at) if evaluation else tries).first()
    failing = Count("connections", filter=Q(connections__problem__gt=""))
    return Overview(
        runs=list(runs[:SHOWN]),
        snapshot_run=runs.filter(error="").exclude(finished_at=None).first(),
        pending=pending,
        waiting={
            "Admins' jobs": jobs.count(),
            "Imports and undoes": imports.count(),
            "Deleted listeners to train without": Erasure.objects.count(),
            "Listens to relay": RelayedListen.objects.exclude(state=RelayedListen.State.REFUSED).count(),
        },
        ended=_ended_imports(),
        services=list(OutsideService.objects.annotate(failing=failing).order_by("kind")),
        evaluation=evaluation,
        evaluation_error=last_try.error if last_try else "",
    )


def _ended_imports() -> list[Job | Import]:
    """A job stands for the imports of the tables that it read."""
    jobs, began = Job.objects.filter(task__in=[Job.Task.IMPORT, Job.Task.REMOVE]), OuterRef("started_at")
    reading = jobs.filter(Q(finished_at=None) | Q(finished_at__gte=began), started_at__lte=began)
    imports = Import.objects.filter(~Q(owner=None) | ~Exists(reading), task="").select_related("owner")
    ended: list[Job | Import] = [
        *jobs.exclude(finished_at=None).order_by("-pk")[:SHOWN],
        *imports.order_by("-started_at")[:SHOWN],
    ]
    return sorted(ended, key=lambda work: work.started_at, reverse=True)[:SHOWN]
