"""Listens and totals as diaries: everyone's for a snapshot, and one listener's up to this moment."""

from collections.abc import Sequence

import numpy as np

from accounts.models import User
from recommender.engine.arrays import locate
from recommender.engine.diary import Diaries, Diary
from recommender.snapshots import Published

from . import facts, live, news
from .ledger import Ledger, checksum


def of_everyone(ledger: Ledger, reference_ids: Sequence[int]) -> Diaries:
    roster, plays = ledger.roster, ledger.plays
    people = ~np.isin(roster.listener_ids, reference_ids)
    rows = locate(roster.listener_ids[people], plays["user"])
    counted = (rows >= 0) & (plays["amount"] > 0)
    return Diaries.collect(
        roster.listener_ids[people],
        roster.revisions[people],
        roster.zones[people],
        rows[counted],
        facts.as_diary(plays.compress(counted)),
    )


def current(user: User, published: Published) -> Diary:
    """The listener's diary in a snapshot, joined with what they did since."""
    diary, revision = published.diaries.of(user.pk, checksum(user.time_zone))
    if (pulse := live.pulse(user)).revision <= revision:
        return diary
    since = news.since(user, revision, pulse, published.snapshot.catalogue)
    return diary.updated(since.stale, facts.as_diary(since.plays.compress(since.plays["amount"] > 0)))
