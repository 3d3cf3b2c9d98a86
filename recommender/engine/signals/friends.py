"""What the listener's friends like."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals
from ..listener import Listener
from ..query import Cause, Why
from ..tally import Tally, is_among
from .contract import Pool, Signal, Term

MOST_FRIENDS = 150
FAVOURITE = 0.55  # points: more than one play or three stars give. Only then is the friend named


class Friends(Signal):
    terms = (Term("points", 0.1, 0.5),)

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.friends) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        friends = listener.friends[:MOST_FRIENDS]
        shares = np.full(len(friends), 1 / (len(friends) + 3))
        songs, points, self._whose = listener.snapshot.favourites.spread(friends, shares)
        if (blocks := listener.moment.friend_blocks) is not None:
            song_ids, artist_ids, _ = listener.catalogue.take(songs)
            friend_ids = listener.snapshot.listener_ids[self._whose] << 32
            is_blocked = is_among(friend_ids | song_ids, blocks.songs)
            points = points * ~(is_blocked | is_among(friend_ids | artist_ids, blocks.artists))
        self._tally = Tally(songs, points, points * (points > FAVOURITE * shares[:1]))

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield self._tally.top(0, 2 * depth, allowed)

    def measure(self, pool: Pool) -> Reals:
        return self._tally.at(pool.songs)[:1]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        ids = self.listener.snapshot.listener_ids
        return [
            Cause(Why.FRIEND, friend=int(ids[row])) if row >= 0 else None
            for row in self._tally.mainly(1, self._whose, pool.songs).tolist()
        ]
