"""Stores the loves and hates of the ListenBrainz protocol as ratings."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from recommender import bulk
from recommender.models import PendingFeedback
from recommender.selectors.scrobbles import STARS, song_of_mbid

from . import ratings

SOURCE = "scrobble"


@transaction.atomic
def give_feedback(*, user: User, song: int | None, mbid: str, score: int) -> None:
    """Rate `song`, or if it is None, keep `score` until a song has the recording MBID `mbid`.

    Some players send their verdict after every play, so 0 takes back only what a player said.
    """
    pending = PendingFeedback.objects.filter(user=user, recording_mbid=mbid)
    if song or not score:
        pending.delete()
    if song:
        _rate_song(user, song, score, timezone.now())
    elif score and not pending.filter(score=score).exists():
        values = {"score": score, "given_at": timezone.now()}
        PendingFeedback.objects.update_or_create(user=user, recording_mbid=mbid, defaults=values)


def apply_pending_feedback(mbids: Collection[str]) -> None:
    """Turn the pending feedback on `mbids` into ratings, dated when it was given."""
    waiting = PendingFeedback.objects.filter(recording_mbid__in=bulk.among(mbids))
    for pending in waiting.select_related("user").order_by("user", "given_at"):
        if song := song_of_mbid(pending.user, pending.recording_mbid):
            with transaction.atomic():
                if waiting.filter(pk=pending.pk).delete()[0]:  # 0 if another writer has applied it
                    _rate_song(pending.user, song, pending.score, pending.given_at)


def _rate_song(user: User, song: int, score: int, given_at: datetime) -> None:
    if not score:
        ratings.withdraw(user=user.pk, songs=[song], source=SOURCE)
    elif not user.rating_set.filter(song=song, context="", stars=STARS[score], source=SOURCE).exists():
        verdict = ratings.ImportedRating(
            user.pk, song, "", None, STARS[score], int(given_at.timestamp()), None
        )
        ratings.follow([verdict], user=user.pk, source=SOURCE)
