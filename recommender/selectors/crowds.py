"""How well known songs are, in a way that tells of no one listener."""

import numpy as np

from accounts.models import User
from recommender.engine.arrays import Floats, Ints, locate
from recommender.engine.history import History
from recommender.engine.query import SMALLEST_CROWD
from recommender.engine.snapshot import Snapshot


def others(snapshot: Snapshot, user: User | None) -> Floats:
    """By place in the snapshot: the fans besides this listener, or 0 where they are fewer than a crowd."""
    fans = snapshot.airplay.fans.copy()
    fans[_songs(snapshot, snapshot.summary, user)] -= 1
    fans[fans < SMALLEST_CROWD] = 0
    return fans


def own(snapshot: Snapshot, user: User | None) -> Ints:
    """The places of the songs that the listener had played or rated, with repeats."""
    return np.concatenate([_songs(snapshot, part.summary, user) for part in (snapshot, snapshot.private)])


def _songs(snapshot: Snapshot, history: History, user: User | None) -> Ints:
    theirs = history.of(int(locate(snapshot.listener_ids, np.array([user.pk if user else 0]))[0]))
    return np.concatenate([theirs.plays["song"], theirs.ratings["song"]])
