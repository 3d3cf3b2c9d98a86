"""Saves mixes, and fills them again on their schedules."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from recommender.contexts import unpack
from recommender.engine.query import Mode, Query
from recommender.models import Mix
from recommender.selectors import outlets, recommendations

MOST_MIXES = 50
REFRESHES_A_TURN = 20
PERIODS: dict[str, timedelta] = {
    Mix.Schedule.HOURLY: timedelta(hours=1),
    Mix.Schedule.DAILY: timedelta(days=1),
    Mix.Schedule.WEEKLY: timedelta(weeks=1),
}
RETRY_AFTER = timedelta(minutes=5)
QUERY_FIELDS = ("context", "mode", "size", "playable")  # a change to one of these refills the mix


def save(mix: Mix) -> None:
    """Create or update `mix`. It is filled if it is new or one of QUERY_FIELDS changed."""
    with transaction.atomic():
        User.objects.select_for_update().get(pk=mix.user_id)  # so that a double click cannot pass the checks
        others = Mix.objects.filter(user=mix.user_id).exclude(pk=mix.pk)
        if others.filter(name=mix.name).exists():
            raise ValidationError({"name": "You already have a mix of this name."})
        if others.count() >= MOST_MIXES:
            raise ValidationError({"name": f"You can keep {MOST_MIXES} mixes. Delete one first."})
        stored = Mix.objects.filter(pk=mix.pk).first()
        if stored:
            _update_settings(mix, stored)
        else:
            mix.save()
    if not stored or any(getattr(mix, name) != getattr(stored, name) for name in QUERY_FIELDS):
        refresh(mix)


def _update_settings(mix: Mix, stored: Mix) -> None:
    """Write only the listener's settings: a worker may have changed the other fields since `mix` was read."""
    changes = {name: getattr(mix, name) for name in ("name", "schedule", *QUERY_FIELDS)}
    if mix.name != stored.name:  # the new edition keeps a playlist write in progress from setting `sent`
        changes |= {"sent": False, "edition": F("edition") + 1}
    if mix.schedule != stored.schedule and stored.song_ids:
        changes["refresh_at"] = timezone.now() + PERIODS[mix.schedule]
    Mix.objects.filter(pk=mix.pk).update(**changes)
    mix.refresh_from_db()


def refresh(mix: Mix) -> None:
    """Each edition has its own seed, so a mix changes even when the listener's history does not."""
    among = outlets.playable_ids(mix.user) if mix.playable else None
    query = Query(n=mix.size, mode=Mode(mix.mode), seed=mix.edition, among=among, loosens_cap=True)
    found, now = recommendations.recommend(mix.user, query, context=unpack(mix.context)), timezone.now()
    filled = {
        "song_ids": [entry.song.pk for entry in found.results],
        "refreshed_at": now,
        "refresh_at": now + (PERIODS[mix.schedule] if found.results else RETRY_AFTER),
        "sent": False,
    }
    if Mix.objects.filter(pk=mix.pk).update(edition=F("edition") + 1, **filled):
        mix.refresh_from_db(fields=["edition", *filled])


def refresh_due() -> None:
    now = timezone.now()
    due = Mix.objects.filter(refresh_at__lte=now, user__is_active=True)
    for mix in due.select_related("user").order_by("refresh_at")[:REFRESHES_A_TURN]:
        # Put off first: no other worker takes it, and one that fails does not hold up the rest.
        if due.filter(pk=mix.pk).update(refresh_at=now + RETRY_AFTER):
            refresh(mix)
