"""Everyone's plays in the order in which they happened, with an index from songs to their plays."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Indices, Ints, Longs, Records, Rows, locate, offsets
from .history import Events

DAY = 86_400
PAUSE = 1_800  # seconds: a longer one between two plays ends a sitting
INDEXED_PLAYS = 200  # of each song, the latest


def sittings_of(times: Longs, listeners: Indices | None = None) -> Ints:
    """Numbers the sittings of plays that are sorted by listener and time."""
    begins = np.ones(len(times), np.bool_)
    begins[1:] = times[1:] - times[:-1] > PAUSE
    if listeners is not None:
        begins[1:] |= listeners[1:] != listeners[:-1]
    return begins.cumsum(dtype=np.int32)


def days_since(times: Longs, now: int) -> Longs:
    """By the calendar, so that all of them change at once and only once a day."""
    return np.maximum(now // DAY - times // DAY, 0)


def marked_songs(plays: Records) -> Ints:
    """The songs, with the bits of a skipped one inverted so that it is negative."""
    return np.where(plays["count"] > 0, plays["song"], ~plays["song"])


class Log(NamedTuple):
    listener_ids: Longs  # ascending
    starts: Longs  # of each listener's plays
    songs: Ints  # as `marked_songs` gives them
    times: Longs
    contexts: Longs
    sittings: Ints
    heard: Ints  # the songs that were played, ascending
    by_song: Rows  # each of those × play, newest first, with how much each play should count
    latest: int  # the time of the last play

    @classmethod
    def build(cls, plays: Events) -> Self:
        """Listeners are named by id and songs by place. A play without a time is left out."""
        timed = np.flatnonzero(plays.records["time"] > 0)
        order = timed[np.lexsort((plays.records["time"][timed], plays.listeners[timed]))]
        listeners, records = plays.listeners[order], plays.records[order]
        songs, times = marked_songs(records), records["time"].copy()
        firsts = np.flatnonzero(np.diff(listeners, prepend=-1))
        latest = int(times.max(initial=0))

        heard = np.flatnonzero(songs >= 0)
        _, pairs, repeats = np.unique(listeners[heard] << 32 | songs[heard], False, True, True)
        # One listener's hundred plays of a song say less about it than those of a hundred listeners. A play
        # of last week counts about 1, and one of last year 0.4.
        weights = repeats[pairs] ** -0.5 * ((latest - times[heard]) / DAY + 7) ** -0.25 * 1.8
        newest = np.lexsort((-times[heard], songs[heard]))
        distinct, rows = np.unique(songs[heard[newest]], return_inverse=True)
        by_song = Rows(
            offsets(rows, len(distinct)), heard[newest].astype(np.int32), weights[newest].astype(np.float32)
        )
        return cls(
            listeners[firsts],
            np.append(firsts, len(listeners)),
            songs,
            times,
            records["context"].copy(),
            sittings_of(times, listeners),
            distinct,
            by_song.where(np.arange(len(rows)) - by_song.starts[rows] < INDEXED_PLAYS),
            latest,
        )

    def span(self, listener_id: int, most: int) -> slice:
        """Where the listener's latest plays are."""
        if (row := locate(self.listener_ids, np.array([listener_id]))[0]) < 0:
            return slice(0, 0)
        stop = int(self.starts[row + 1])
        return slice(max(int(self.starts[row]), stop - most), stop)
