"""Everyone's ratings and plays as a training run read them, so that the next reads only those who changed.

No transaction is needed. Listens past the roster's revisions are left out, and any other later change has
marked its song stale, so requests read that song again.
"""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import Max, Q

from recommender import bulk
from recommender.engine.arrays import Flags, Longs, Records, locate
from recommender.engine.plan import Block
from recommender.models import HistoryVersion, Listen
from recommender.prepared import Ids, Prepared

from . import facts

BATCH = 1_000  # listeners read at once
_THEIRS = Q(user__in=Ids("users"))
_RATINGS = Prepared(facts.RATINGS.filter(_THEIRS))
_LISTENS = Prepared(facts.LISTENS.filter(_THEIRS).order_by("user", "revision", "pk"))
_TOTALS = Prepared(facts.TOTALS.filter(_THEIRS).order_by("pk"))
_NOBODY = np.empty(0, np.int64)


def checksum(zone: str) -> int:
    return zlib.crc32(zone.encode())


class Roster(NamedTuple):
    """Who has a history, and how far it had got."""

    listener_ids: Longs = _NOBODY  # ascending
    revisions: Longs = _NOBODY
    zones: Longs = _NOBODY  # checksums of their names
    zone_names: Sequence[str] = ()
    last_listen: int = 0

    @classmethod
    def read(cls) -> Self:
        last_listen = Listen.objects.aggregate(last=Max("pk", default=0))["last"]
        versions = list(
            HistoryVersion.objects.order_by("pk").values_list("pk", "revision", "user__time_zone")
        )
        numbers = np.array([(pk, revision, checksum(zone)) for pk, revision, zone in versions], np.int64)
        ids, revisions, zones = numbers.reshape(-1, 3).T.copy()
        return cls(ids, revisions, zones, sorted({zone for _, _, zone in versions}), last_listen)

    def unchanged(self, places: Longs, before: Roster) -> Flags:
        was = locate(before.listener_ids, self.listener_ids[places])
        same = np.append(before.revisions, -1)[was] == self.revisions[places]
        unchanged: Flags = same & (np.append(before.zones, -1)[was] == self.zones[places])
        return unchanged


class Ledger(NamedTuple):
    roster: Roster = Roster()
    ratings: Records = facts.NONE  # by listener
    plays: Records = facts.NONE
    changed_ids: Longs = _NOBODY  # the listeners who differ from the ledger before
    changes: int = 0  # the facts that are in only one of the two

    @classmethod
    def read(cls, block: Block, roster: Roster, before: Ledger | None) -> Self:
        """For one block of the listeners."""
        before, places = before or Ledger(), block.places(len(roster.listener_ids))
        ids, unchanged = roster.listener_ids[places], roster.unchanged(places, before.roster)
        columns, changes = [], 0
        for old, new in zip((before.ratings, before.plays), _read(roster, places[~unchanged]), strict=True):
            old = (
                old[bisect_left(old["user"], ids[0]) : bisect_right(old["user"], ids[-1])]
                if len(ids)
                else new
            )
            is_kept = locate(ids[unchanged], old["user"]) >= 0
            joined = np.concatenate([old.compress(is_kept), new])
            columns.append(joined.take(joined["user"].argsort(kind="stable")))
            changes += len(np.setxor1d(_hashes(old.compress(~is_kept)), _hashes(new)))
        return cls(Roster(), columns[0], columns[1], ids[~unchanged], changes)

    @classmethod
    def join(cls, roster: Roster, blocks: Sequence[Self]) -> Self:
        _, ratings, plays, changed_ids, changes = zip(*blocks, strict=True)
        return cls(
            roster, np.concatenate(ratings), np.concatenate(plays), np.concatenate(changed_ids), sum(changes)
        )


def _read(roster: Roster, places: Longs) -> tuple[Records, Records]:
    ratings, plays = [facts.NONE], [facts.NONE]
    with bulk.seldom_collecting():
        for name in roster.zone_names:
            there = roster.listener_ids[places[roster.zones[places] == checksum(name)]]
            for users in bulk.batches(there.tolist(), BATCH):
                ratings.append(facts.of(_RATINGS(users=users), ZoneInfo(name)))
                plays.append(facts.of(_LISTENS(users=users) + _TOTALS(users=users), ZoneInfo(name)))
    played = np.concatenate(plays)
    in_time = played["revision"] <= roster.revisions[locate(roster.listener_ids, played["user"])]
    return np.concatenate(ratings), facts.counted_once(played.compress(in_time))


def _hashes(some: Records) -> Longs:
    hashes = np.zeros(len(some), np.int64)
    for column in ("user", "song", "amount", "stated", "time"):
        hashes = hashes * 0x2545F4914F6CDD1D + some[column]
    return hashes
