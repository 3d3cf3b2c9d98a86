"""One listener's latest plays, oldest first, as seen from one moment."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Indices, Ints, Longs, Reals, Records, latest
from .catalogue import LiveCatalogue
from .history import CLOCK_SKEW
from .log import DAY, PAUSE, Log, marked_songs, sittings_of
from .tally import Tally, is_among

LENGTH = 5_000
# A longer silence counts as this long, so an export that ended years ago is as good as a fresh one.
LONGEST_ABSENCE = 3 * DAY
SONG = 240  # seconds
TAIL, TAIL_REACH = 10, 30  # the distinct songs that stand for "just now", and the plays searched for them


class Timeline:
    def __init__(self, songs: Ints, times: Longs, contexts: Longs, catalogue: LiveCatalogue, at: int) -> None:
        self.songs, self.times, self.contexts = songs, times, contexts
        self._catalogue, self._at = catalogue, at

    @classmethod
    def join(
        cls, log: Log, listener_id: int, stale: Indices, since: Records, catalogue: LiveCatalogue, at: int
    ) -> tuple[Self, Self]:
        """The plays and the skips up to `at`: those in the log, less the stale songs, and those since."""
        span = log.span(listener_id, LENGTH)
        columns: list[NDArray[Any]] = [log.songs[span], log.times[span], log.contexts[span]]
        if len(stale):
            kept = ~is_among(np.maximum(columns[0], ~columns[0]), stale)
            columns = [column[kept] for column in columns]
        if len(since) > LENGTH:
            since = since.take(latest(since["time"], np.flatnonzero(since["time"] < at + CLOCK_SKEW), LENGTH))
        if len(since):
            added = marked_songs(since), since["time"], since["context"]
            columns = [np.concatenate(parts) for parts in zip(columns, added, strict=True)]
            order = columns[1].argsort(kind="stable")
            columns = [column[order] for column in columns]
        songs, times, contexts = columns
        first, stop = times.searchsorted([1, at + CLOCK_SKEW]).tolist()
        span = slice(max(first, stop - LENGTH), stop)
        everything = cls(np.maximum(songs[span], ~songs[span]), times[span], contexts[span], catalogue, at)
        return everything.where(songs[span] >= 0), everything.where(songs[span] < 0)

    def __len__(self) -> int:
        return len(self.songs)

    def where(self, keep: Flags) -> Self:
        if keep.all():
            return self
        kept = keep.nonzero()[0]  # found once for the three
        return type(self)(self.songs[kept], self.times[kept], self.contexts[kept], self._catalogue, self._at)

    @property
    def under_way(self) -> bool:
        return len(self) > 0 and self._at - int(self.times[-1]) <= PAUSE

    @cached_property
    def artists(self) -> Longs:
        return self._catalogue.artists(self.songs)

    @cached_property
    def by_song(self) -> Tally:
        return Tally(self.songs)

    @cached_property
    def ages(self) -> Floats:
        """In days. The silence since the last play counts in doubling steps, so a list holds still."""
        last = int(self.times[-1]) if len(self) else 0
        pauses = min(self._at - last, LONGEST_ABSENCE) // PAUSE
        now = last + (SONG if self.under_way else PAUSE << max(pauses.bit_length() - 1, 0))
        return (now - self.times).astype(np.float32) / np.float32(DAY)

    @cached_property
    def recency(self) -> Reals:
        """Memory fades as a power of time."""
        return 1 / np.sqrt(self.ages)

    @cached_property
    def freshness(self) -> Reals:
        """Like `recency`, but level within a day: 1 today, and a half after three days."""
        return 1 / np.sqrt(self.ages + 1)

    @cached_property
    def back(self) -> Floats:
        """How many plays ago: 0 for the last."""
        return np.arange(len(self) - 1, -1, -1, dtype=np.float32)

    @cached_property
    def sittings(self) -> Ints:
        return sittings_of(self.times)

    @cached_property
    def current(self) -> Flags:
        """The plays of the last sitting."""
        current: Flags = self.sittings == self.sittings[-1:]
        return current

    @cached_property
    def openings(self) -> Reals:
        """How near each play is to the start of its sitting, from 1 down, and how fresh."""
        places, opens = np.arange(len(self)), np.diff(self.sittings, prepend=-1) != 0
        depths = places - np.maximum.accumulate(places * opens)
        nearness: Reals = np.exp(np.minimum(depths, 100).astype(np.float32) * np.float32(-0.3))
        return nearness * self.freshness

    @cached_property
    def earlier(self) -> Longs:
        """The place of the last play of the same song before each one, or -1."""
        return self.by_song.previous()

    @cached_property
    def repeats(self) -> Flags:
        """The plays of a song that their sitting already had."""
        return self.already(self.earlier)

    def already(self, earlier: Longs) -> Flags:
        """The plays whose earlier one was in the same sitting and context."""
        same: Flags = (self.sittings[earlier] == self.sittings) & (self.contexts[earlier] == self.contexts)
        return same & (earlier >= 0)

    @cached_property
    def tail(self) -> Ints:
        """The last distinct songs, newest first."""
        distinct = dict.fromkeys(self.songs[: -TAIL_REACH - 1 : -1].tolist())
        return np.array(list(distinct)[:TAIL], np.int32)
