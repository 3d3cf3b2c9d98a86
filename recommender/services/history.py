"""The one way to write to listeners' histories, so that requests can tell what a snapshot lacks.

Each write takes a listener's next revision. A new listen carries that revision; any other change marks
its song stale. A snapshot records the revisions it was trained on.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import connection, transaction
from django.db.models import F, QuerySet

from recommender import announcements, bulk
from recommender.engine.history import CLOCK_SKEW
from recommender.models import HistoryVersion, Listen, Rating, StaleSong

from . import retractions

EARLIEST = datetime(1971, 1, 1, tzinfo=UTC).timestamp()  # a time in 1970 is a clock that was never set
SUPERSEDED_RATING = "a newer rating of the song counts"
SUPERSEDED_TOTAL = "a newer play count of the song counts"
BATCH = 2_000
LONGEST_TURN = 0.8  # seconds
PAUSE = 0.11  # SQLite has no queue: a waiting writer only looks again every 0.1 s


@dataclass
class Counts:
    """What became of the rows given: each is stored, a duplicate, or skipped for a reason."""

    stored: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def valid_row_count(self) -> int:
        """Excludes the rows that were skipped as errors. A superseded or deleted row is no error."""
        expected_skips = (SUPERSEDED_RATING, SUPERSEDED_TOTAL, retractions.DELETED)
        return self.stored + self.duplicates + sum(self.skipped[reason] for reason in expected_skips)

    def add(self, other: Counts) -> None:
        self.stored += other.stored
        self.duplicates += other.duplicates
        self.skipped += other.skipped

    def as_dict(self) -> dict[str, Any]:
        read = self.stored + self.duplicates + self.skipped.total()
        return {
            "read": read,
            "stored": self.stored,
            "duplicates": self.duplicates,
            "skipped": dict(self.skipped),
        }


def implausible(seconds: float) -> str:
    """Why a time cannot be learned from; blank if it can."""
    if seconds < EARLIEST:
        return "time before 1971"
    return "time in the future" if seconds > time.time() + CLOCK_SKEW else ""


def plausible[T](given: Iterable[T], time_of: Callable[[T], datetime]) -> tuple[list[T], Counts]:
    """Those whose time can be learned from, and the counts of the others."""
    judged = [(each, implausible(time_of(each).timestamp())) for each in given]
    reasons = Counter(reason for _, reason in judged if reason)
    return [each for each, reason in judged if not reason], Counts(skipped=reasons)


def local_offset(at: datetime) -> int | None:
    """The offset of a time that a source gave as local. UTC is how machines write, and tells no place."""
    if at.tzinfo is UTC:
        return None
    offset = at.utcoffset() or timedelta()
    return int(offset.total_seconds()) if offset or isinstance(at.tzinfo, ZoneInfo) else None


class Edit:
    def __init__(self, revisions: dict[int, int]) -> None:
        self._revisions = revisions
        self._changed: set[int] = set()
        self._stale: defaultdict[int, dict[int, bool]] = defaultdict(dict)  # whether only ratings changed

    def revision(self, user_id: int) -> int:
        """The revision for a listener's new listens."""
        self._changed.add(user_id)
        return self._revisions[user_id] + 1

    def mark_stale(self, user_id: int, song_id: int) -> None:
        self._stale[user_id][song_id] = False

    def mark_rerated(self, user_id: int, song_id: int) -> None:
        """Spares requests from reading the song's plays again, of which a favourite has thousands."""
        self._stale[user_id].setdefault(song_id, True)

    def finish(self) -> None:
        now = int(time.time())
        marks = [
            (user, song, self.revision(user), now, only_ratings)
            for user, songs in self._stale.items()
            for song, only_ratings in songs.items()
        ]
        bulk.insert(StaleSong, ["user", "song", "revision", "marked_at", "only_ratings"], marks)
        if self._changed:
            HistoryVersion.objects.filter(pk__in=self._changed).update(revision=F("revision") + 1)
            HistoryVersion.objects.filter(pk__in=list(self._stale)).update(last_edit=F("revision"))
            announcements.history_changed(self._changed)


@contextmanager
def editing(user_ids: Iterable[int]) -> Iterator[Edit]:
    """A transaction in which nobody else writes to these listeners' histories."""
    ordered = sorted(set(user_ids))  # locks taken in one order cannot deadlock
    with transaction.atomic():
        bulk.insert(HistoryVersion, ["user"], [(user_id,) for user_id in ordered])
        versions = HistoryVersion.objects.filter(pk__in=ordered).order_by("pk").select_for_update()
        edit = Edit(dict(versions.values_list("pk", "revision")))
        yield edit
        edit.finish()


def giving_way[T](batches: Iterable[T]) -> Iterator[T]:
    """Pauses now and then between the transactions of a long job, so that other writers get a turn."""
    since = time.monotonic()
    for batch in batches:
        if connection.vendor == "sqlite" and time.monotonic() - since > LONGEST_TURN:
            time.sleep(PAUSE)
            since = time.monotonic()
        yield batch


def change(
    facts: QuerySet[Any],
    apply: Callable[[list[int]], object],
    progress: Callable[[float], None] | None = None,
) -> None:
    """Apply a change to the ids of ratings, listens or play totals, in short transactions."""
    rows = list(facts.values_list("pk", "user", "song"))
    for done, batch in enumerate(giving_way(bulk.batches(rows, BATCH))):
        if progress:
            progress(done * BATCH / len(rows))
        with editing(user for _, user, _ in batch) as edit:
            apply([pk for pk, _, _ in batch])
            mark = edit.mark_rerated if facts.model is Rating else edit.mark_stale
            for _, user, song in batch:
                mark(user, song)


def forget(facts: QuerySet[Any]) -> None:
    """Delete ratings, listens or play totals."""

    def delete(ids: list[int]) -> None:
        if facts.model is Rating:
            retractions.record_deleted_ratings(ids)
        elif facts.model is Listen:
            retractions.record_deleted_listens(ids)
        facts.model.objects.filter(pk__in=bulk.among(ids)).only("pk").delete()

    change(facts, delete)
