"""The rating matrix and the context log, as arrays sorted by listener and song."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from .arrays import Flags, Indices, Ints, Longs, Records, offsets, owners, spans
from .tally import is_among

# `context` is all that is known of the moment, `stated` the part that the listener gave. An unknown
# `time` is 0. A skip is a play with a `count` of 0: the song is known, but earns nothing.
RATING = np.dtype([("song", "i4"), ("stars", "i4"), ("stated", "i8"), ("context", "i8"), ("time", "i8")])
PLAY = np.dtype([("song", "i4"), ("count", "i4"), ("context", "i8"), ("time", "i8")])
# A client showed the song, by id, on the day that began at `time`.
SHOWING = np.dtype([("song", "<i4"), ("time", "<i8")])
LIKED = 4  # stars, or more
SHOWINGS_LAST = 14 * 86_400  # seconds
SOURCES_DIFFER_BY = 60  # seconds: some exports give only the minute
CLOCK_SKEW = 600  # seconds by which a time may be ahead of the present, as a client's clock may be


class Events(NamedTuple):
    """`RATING` or `PLAY` records in any order, and whose each one is."""

    listeners: Longs
    records: Records

    def where(self, keep: Flags | Indices | slice) -> Self:
        return type(self)(self.listeners[keep], self.records[keep])


class History(NamedTuple):
    rating_starts: Longs
    ratings: Records
    play_starts: Longs
    plays: Records

    @classmethod
    def collect(cls, ratings: Events, plays: Events, listener_count: int) -> Self:
        """Sort the events, and fold the plays of a song in one context into one record."""
        order = np.lexsort((ratings.records["song"], ratings.listeners))
        players, folded = _fold(plays)
        return cls(
            offsets(ratings.listeners[order], listener_count),
            ratings.records[order],
            offsets(players, listener_count),
            folded,
        )

    @classmethod
    def single(cls, ratings: Records, plays: Records) -> Self:
        return cls(np.array([0, len(ratings)]), ratings, np.array([0, len(plays)]), plays)

    @property
    def listener_count(self) -> int:
        return len(self.rating_starts) - 1

    def contexts(self) -> tuple[Longs, Longs]:
        """The distinct contexts on record, and how many records each has."""
        return np.unique(np.concatenate([self.ratings["context"], self.plays["context"]]), return_counts=True)

    def holds(self, listener: int) -> bool:
        """Whether it has any record of the listener."""
        return listener >= 0 and any(
            starts[listener] < starts[listener + 1] for starts in (self.rating_starts, self.play_starts)
        )

    def of(self, listener: int) -> Self:
        """One listener's history; an empty one for -1."""
        if listener < 0:
            return self.single(self.ratings[:0], self.plays[:0])
        return self.single(
            self.ratings[self.rating_starts[listener] : self.rating_starts[listener + 1]],
            self.plays[self.play_starts[listener] : self.play_starts[listener + 1]],
        )

    def take(self, listeners: Indices) -> Self:
        rating_starts, ratings = spans(self.rating_starts, listeners)
        play_starts, plays = spans(self.play_starts, listeners)
        return type(self)(rating_starts, self.ratings.take(ratings), play_starts, self.plays.take(plays))

    def summary(self) -> Self:
        """The same ratings, with one record for all the timed plays of a song, whatever their contexts."""
        plays = self.plays.copy()
        plays["context"][plays["time"] > 0] = 0
        players, folded = _fold(Events(owners(self.play_starts).astype(np.int64), plays))
        return self._replace(play_starts=offsets(players, self.listener_count), plays=folded)


def updated(old: Records, stale_songs: Indices, new: Records) -> Records:
    """One listener's records, without those of `stale_songs` and with the new ones. Songs stay in order."""
    if len(stale_songs):
        old = old.compress(~is_among(old["song"], stale_songs))
    if not len(new):
        return old
    merged = np.empty(len(old) + len(new), old.dtype)
    order = new["song"].argsort(kind="stable")
    places = old["song"].searchsorted(new["song"].take(order), "right")
    # As words, since NumPy would copy the records one field at a time.
    _insert(merged.view(np.int32), old.view(np.int32), new.view(np.int32), order, places, old.itemsize // 4)
    return merged


@njit(nogil=True, cache=True)
def _insert(merged: Ints, old: Ints, new: Ints, order: Longs, places: Longs, width: int) -> None:
    taken = 0
    for number in range(len(order) + 1):
        stop = places[number] * width if number < len(order) else len(old)
        kept, into = old[taken:stop], merged[taken + number * width :]
        for word in range(len(kept)):
            into[word] = kept[word]
        if number < len(order):
            for word in range(width):
                into[len(kept) + word] = new[order[number] * width + word]
        taken = stop


def _fold(plays: Events) -> Events:
    if not len(plays.records):
        return plays
    pairs = plays.listeners << 32 | plays.records["song"]
    order = np.lexsort((plays.records["context"], pairs))
    pairs, records = pairs[order], plays.records[order]
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1) | np.diff(records["context"], prepend=-1))
    folded = records[firsts]
    folded["count"] = np.minimum(np.add.reduceat(records["count"], firsts, dtype=np.int64), 2**31 - 1)
    folded["time"] = np.maximum.reduceat(records["time"], firsts)
    return Events(pairs[firsts] >> 32, folded)
