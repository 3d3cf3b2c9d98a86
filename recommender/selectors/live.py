"""What has happened since the snapshot, apart from the asker's own history."""

import threading
import weakref
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, Subquery

from accounts.models import User
from recommender import bulk
from recommender.bulk import Epoch
from recommender.engine.arrays import Records, locate
from recommender.engine.catalogue import Catalogue
from recommender.engine.dataset import NO_DATA
from recommender.engine.history import PLAY, SHOWING, Events
from recommender.engine.snapshot import Snapshot
from recommender.engine.trained.airplay import RECENT_STEP, Recent
from recommender.models import Block, Listen
from recommender.prepared import Prepared, Slot
from recommender.snapshots import Published

from . import dataset, visibility

MOST_RECENT = 60_000  # listens


class Pulse(NamedTuple):
    revision: int
    last_edit: int
    shown: Records | None
    has_blocks: bool
    last_listen: int  # the id of anyone's
    visibility_version: int


_PULSE = Prepared(
    User.objects.filter(pk=Slot("user")).values_list(
        "historyversion__revision",
        "historyversion__last_edit",
        "showings__packed",
        Exists(Block.objects.filter(user=OuterRef("pk"))),
        Subquery(Listen.objects.order_by("-pk").values("pk")[:1]),
        Subquery(visibility.VERSION),
    )
)


def pulse(user: User) -> Pulse:
    """What every request needs, and what else it has to read, in one query."""
    [(revision, last_edit, packed, has_blocks, last_listen, version)] = _PULSE(user=user.pk) or [(None,) * 6]
    shown = np.frombuffer(packed, SHOWING) if packed else None
    return Pulse(revision or 0, last_edit or 0, shown, bool(has_blocks), last_listen or 0, version or 0)


class _RecentPlays:
    """Everyone's listens after one snapshot, read once by each process and a step at a time."""

    def __init__(self, published: Published) -> None:
        self.song_ids = weakref.ref(published.snapshot.catalogue.ids)  # so as not to keep its file mapped
        self.read_to = published.last_listen
        self.recent: Recent | None = None
        self._plays, self._songs = NO_DATA.plays, NO_DATA.catalogue

    def follows(self, snapshot: Snapshot) -> bool:
        return self.song_ids() is snapshot.catalogue.ids

    def read(self, snapshot: Snapshot, last_listen: int) -> None:
        rows = Listen.objects.filter(
            pk__range=(max(self.read_to, last_listen - MOST_RECENT) + 1, last_listen)
        )
        # Years of imported history are no news, and can wait for training.
        rows = rows.annotate(time=Epoch("started_at")).filter(
            skipped=False, time__gte=snapshot.airplay.log.latest
        )
        rows = rows.filter(user__keeps_listening_private=False)
        listeners, songs, times = bulk.columns(rows.order_by("pk"), ("user", "song", "time"), np.int64)
        self.read_to = last_listen
        if not len(songs):
            return
        records = np.zeros(len(songs), PLAY)
        records["song"], records["count"], records["time"] = songs, 1, times
        joined = Events(np.append(self._plays.listeners, listeners), np.append(self._plays.records, records))
        self._plays = joined.where(slice(-MOST_RECENT, None))
        new = np.unique(
            songs[(locate(snapshot.catalogue.ids, songs) < 0) & (locate(self._songs.ids, songs) < 0)]
        )
        self._songs = Catalogue.union(self._songs, dataset.catalogue_of(new))
        self.recent = Recent.build(snapshot.catalogue, self._plays, self._songs)


_lock = threading.Lock()
_plays: _RecentPlays | None = None


def recent(published: Published, last_listen: int) -> Recent | None:
    """Whole steps only, so that every process sees the same plays and seldom has to read any."""
    global _plays
    last_listen -= (last_listen - published.last_listen) % RECENT_STEP
    if last_listen <= published.last_listen or not published.fingerprint:
        return None
    if _lock.acquire(blocking=False):  # while one request reads a step, the others do without it
        try:
            if not (_plays and _plays.follows(published.snapshot)):
                _plays = _RecentPlays(published)
            if last_listen > _plays.read_to:
                _plays.read(published.snapshot, last_listen)
        finally:
            _lock.release()
    return plays.recent if (plays := _plays) and plays.follows(published.snapshot) else None
