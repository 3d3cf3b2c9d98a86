"""A listener's own listens and ratings, newest first, searched and in pages."""

from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from accounts.models import User
from recommender.models import Listen, Rating, Song

from . import search


class Found[Fact: (Listen, Rating)]:
    """For a paginator. It skips through an index from the nearer end, and reads only the page's rows."""

    def __init__(self, user: User, matching: QuerySet[Fact]) -> None:
        self._user = user
        self._matching: QuerySet[Fact] = matching

    @cached_property
    def _count(self) -> int:
        return self._matching.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, span: slice) -> list[Fact]:
        start, stop, _ = span.indices(count := len(self))
        ids = self._matching.values_list("pk", flat=True)
        from_end = start > count - stop
        page = list(ids.reverse()[count - stop : count - start])[::-1] if from_end else list(ids[start:stop])
        # Not narrowed by listener again: SQLite would then read all their rows.
        rows = self._matching.model.objects.select_related("song").in_bulk(page)
        for row in rows.values():
            row.user = self._user
        return [rows[pk] for pk in page if pk in rows]


def listens(user: User, **wanted: Any) -> Found[Listen]:
    return Found(user, _narrow(user.listen_set.all(), "started_at", **wanted).order_by("-started_at", "-id"))


def ratings(user: User, **wanted: Any) -> Found[Rating]:
    return Found(user, _narrow(user.rating_set.all(), "rated_at", **wanted).order_by(*Rating.NEWEST_FIRST))


def _narrow[Fact: (Listen, Rating)](
    rows: QuerySet[Fact],
    time: str,
    *,
    q: str = "",
    artist_id: int | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    **columns: Any,
) -> QuerySet[Fact]:
    """A filter that is None is not applied."""
    songs = Song.objects.filter(artist=artist_id).values("pk") if artist_id else None
    lookups = columns | {"song__in": songs, f"{time}__gte": since, f"{time}__lt": before}
    return search.narrow(rows, q).filter(
        **{name: value for name, value in lookups.items() if value is not None}
    )
