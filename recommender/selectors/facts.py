"""Ratings, listens and totals as arrays of one plain shape, and what the engine makes of those."""

from collections.abc import Iterable
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import Case, Value, When

from recommender.bulk import Epoch
from recommender.contexts import NO_OFFSET, code, zone_offsets
from recommender.engine.arrays import Records
from recommender.engine.context import from_clock, overlay
from recommender.engine.diary import UNTIMED, Diary
from recommender.engine.history import RATING, SOURCES_DIFFER_BY
from recommender.models import Listen, PlayTotal, Rating

# Only a listen has a revision. `offset` is the distance of the listener's clock from UTC.
FACT = np.dtype(
    [
        ("user", "i4"),
        ("song", "i4"),
        ("amount", "i4"),
        ("stated", "i8"),
        ("time", "i8"),
        ("offset", "i4"),
        ("revision", "i4"),
    ]
)

NONE = np.empty(0, FACT)
LONGEST_SONG = 1_800  # seconds: iTunes dates a play by its end

# In order, because the engine's whole seconds cannot tell which of two quick ratings is the newer.
RATINGS = Rating.objects.order_by(*Rating.OLDEST_FIRST).values_list(
    "user", "song", "stars", "context", Epoch("rated_at"), "utc_offset", Value(0)
)
LISTENS = Listen.objects.values_list(
    "user",
    "song",
    Case(When(skipped=True, then=0), default=1),
    "context",
    Epoch("started_at"),
    "utc_offset",
    "revision",
)
TOTALS = PlayTotal.objects.values_list(
    "user", "song", "plays", "context", Epoch("last_played_at"), Value(NO_OFFSET), Value(0)
)


def of(rows: Iterable[tuple[Any, ...]], zone: ZoneInfo) -> Records:
    """From rows of the three kinds above, by listeners who live in this zone."""
    facts = np.fromiter(
        (
            (user, song, amount, code(context), time or 0, NO_OFFSET if offset is None else offset, revision)
            for user, song, amount, context, time, offset, revision in rows
        ),
        FACT,
    )
    if len(facts) and (in_zone := facts["offset"] == NO_OFFSET).any():
        facts["offset"][in_zone] = zone_offsets(zone, facts["time"][in_zone])
    return facts


def counted_once(plays: Records) -> Records:
    """A total whose last play is also a listen is of the same player, and counts only plays beyond those."""
    if plays["revision"].all() or not (dated := (plays["revision"] == 0) & (plays["time"] > 0)).any():
        return plays
    pairs = np.unique(plays["user"].astype(np.int64) << 32 | plays["song"], return_inverse=True)[1] << 34
    moments = pairs | plays["time"]
    heard, last = np.sort(moments[(plays["revision"] > 0) & (plays["amount"] > 0)]), moments[dated]
    first, near, end = map(heard.searchsorted, (pairs[dated], last - LONGEST_SONG, last + SOURCES_DIFFER_BY))
    counted = plays.copy()
    counted["amount"][dated] -= np.where(end > near, end - first, 0)
    return counted.compress(~dated | (counted["amount"] > 0))


def as_records(facts: Records, kind: np.dtype[np.void]) -> Records:
    """The engine's `RATING` or `PLAY`."""
    records = np.zeros(len(facts), kind)
    if len(facts):
        times = facts["time"]
        records["song"], records["time"] = facts["song"], times
        records["context"] = overlay(facts["stated"], np.where(times, from_clock(times + facts["offset"]), 0))
        if kind == RATING:
            records["stars"], records["stated"] = facts["amount"], facts["stated"]
        else:
            records["count"] = facts["amount"]
    return records


def as_diary(plays: Records) -> Diary:
    """Of listens and totals, none of them skipped."""
    is_listen, local = plays["revision"] > 0, plays["time"] + plays["offset"]
    hours = np.where(is_listen, local // 3_600, UNTIMED).astype(np.int32)
    contexts = overlay(plays["stated"], np.where(is_listen, from_clock(local), 0))
    return Diary(plays["song"].copy(), plays["amount"].copy(), hours, contexts)
