"""Listeners from public data sets, who come and go a whole set at a time."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from accounts.models import ReferenceSet, User
from accounts.services import ensure_listeners
from recommender import announcements, bulk
from recommender.models import HistoryVersion, Listen, ListenReport, PlayTotal

from . import history
from .reports import Progress, unseen

TASTE_PROFILE = "Taste Profile"
LASTFM_1K = "Last.fm 1K"
HETREC = "HetRec 2011"
REMOVED_AT_ONCE = 900  # listeners, so that other writers never wait long


def listeners(set_name: str, ids: Iterable[str]) -> dict[str, User]:
    """The listener for each of the set's own ids. Unknown ones are added."""
    # Nobody else's name can hold a tab.
    names = {f"{set_name}\t{own_id}": own_id for own_id in dict.fromkeys(ids)}
    if not names:
        return {}
    group, _ = ReferenceSet.objects.get_or_create(name=set_name)
    users = ensure_listeners(names, kind=User.Kind.REFERENCE, reference_set=group, is_active=False)
    return {names[name]: user for name, user in users.items()}


def revise(user_ids: Collection[int]) -> None:
    """With each change, for listeners who never ask for a list: no stale marks, no sockets told."""
    HistoryVersion.objects.filter(pk__in=user_ids).update(revision=F("revision") + 1)
    announcements.training_wanted()


def remove(group: ReferenceSet, progress: Progress = unseen) -> None:
    """Delete its listeners and all that they did. Songs, artists and tags stay."""
    members = group.listeners.values_list("pk", flat=True)
    with_listens = list(members.filter(Exists(Listen.objects.filter(user=OuterRef("pk")))))
    for done, user in enumerate(history.giving_way(with_listens)):
        progress("Removing listens", done / len(with_listens))
        with transaction.atomic():
            ListenReport.objects.filter(listen__user=user).delete()
            bulk.delete(Listen.objects.filter(user=user))
            revise([user])
    batches = list(bulk.batches(members, REMOVED_AT_ONCE))
    for done, batch in enumerate(history.giving_way(batches)):
        progress("Removing listeners", done / len(batches))
        with transaction.atomic():
            bulk.delete(PlayTotal.objects.filter(user__in=batch))
            User.objects.filter(pk__in=batch).only("pk").delete()
    group.delete()
    announcements.training_wanted()
