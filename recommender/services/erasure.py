"""Removes a listener altogether: from the database, and from all that was trained on it."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from accounts.models import User
from recommender import announcements, bulk, training_files
from recommender.models import Erasure, HistoryVersion, Import, Listen, PlayTotal, Rating, TrainingRun

from . import contributions, discovery, history, training, upload_files

logger = logging.getLogger(__name__)

LONGEST_STAY = timedelta(days=1)


def erase(user: User) -> None:
    """Delete the account and all that it did. Until the last step it can sign in, and so try again."""
    Import.objects.filter(owner=user).update(task="")  # a worker stops at its next step
    for model in (Listen, PlayTotal, Rating):
        own = list(model.objects.filter(user=user).values_list("pk", flat=True))
        for ids in history.giving_way(bulk.batches(own, history.BATCH)):
            with history.editing([user.pk]) as edit:
                edit.revision(user.pk)  # so that training forgets these, should the rest be cut off
                model.objects.filter(pk__in=bulk.among(ids)).only("pk").delete()
    contributions.delete_private_songs(user)
    with transaction.atomic():
        if HistoryVersion.objects.select_for_update().filter(pk=user.pk):  # or no snapshot knows of them
            Erasure.objects.create()
            announcements.task_wanted("recommender.finish_erasures")
        contributions.delete_user(user)
        discovery.drop_waiting()
    upload_files.discard_spent()
    try:
        _discard_snapshots()
    except Exception as error:  # the account is gone, and a worker tries again
        logger.warning("Could not delete the snapshots yet: %r", error)


def _discard_snapshots() -> None:
    """Delete those of every run that may have read an erased listener.

    A large instance would be without one for long, whenever anyone left. So it keeps its own until the next
    is published, or for a day if that fails.
    """
    # Only after the commit: until then, a run that started could read them.
    unnumbered = list(Erasure.objects.filter(last_run=None).values_list("pk", flat=True))
    last = TrainingRun.objects.order_by("pk").last()
    Erasure.objects.filter(pk__in=unnumbered).update(last_run=last.pk if last else 0)
    due = Erasure.objects.all()
    if last and last.size >= TrainingRun.LARGE:
        due = due.filter(made_at__lt=timezone.now() - LONGEST_STAY)
    training_files.discard(up_to_run=due.aggregate(last=Max("last_run", default=0))["last"])


def finish() -> None:
    """Have a snapshot trained without the deleted listeners, and forget them once it is the only one."""
    if Erasure.objects.exists():
        published = training.published_run()
        _discard_snapshots()
        Erasure.objects.filter(last_run__lt=max(published, 1)).delete()
        training.catch_up()
