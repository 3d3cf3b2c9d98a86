"""Each listener's own plays by their own clock. Nothing is learned from them: they are counted and shown."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .arrays import Indices, Ints, Longs, locate, offsets

UNTIMED = 0  # the hour of a total of plays


class Diary(NamedTuple):
    """An entry for each play, skips aside, and for each total."""

    songs: Ints = np.empty(0, np.int32)  # by id
    plays: Ints = np.empty(0, np.int32)
    hours: Ints = np.empty(0, np.int32)  # since 1970, on the wall clock
    contexts: Longs = np.empty(0, np.int64)

    @classmethod
    def join(cls, parts: Sequence[Diary]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(cls(), *parts, strict=True)))

    def take(self, entries: Indices | slice) -> Self:
        return type(self)(
            self.songs[entries], self.plays[entries], self.hours[entries], self.contexts[entries]
        )

    def updated(self, stale_songs: Indices, news: Diary) -> Self:
        """Without what it holds on `stale_songs`, with the new entries, and in order of song."""
        joined = self.join([self, news])
        order = joined.songs.argsort(kind="stable")  # which is quick on what is nearly sorted
        outdated = np.append(np.isin(self.songs, stale_songs), np.zeros(len(news.songs), np.bool_))
        return joined.take(order[~outdated[order]])


class Diaries(NamedTuple):
    """Everyone's, each in order of song, with the revision and the time zone that it was written for."""

    listener_ids: Longs = np.empty(0, np.int64)  # ascending
    revisions: Longs = np.empty(0, np.int64)
    zones: Longs = np.empty(0, np.int64)  # checksums of their names
    starts: Longs = np.zeros(1, np.int64)
    entries: Diary = Diary()

    @classmethod
    def collect(
        cls, listener_ids: Longs, revisions: Longs, zones: Longs, rows: Longs, entries: Diary
    ) -> Self:
        """`rows` has the place of each entry's listener."""
        order = (rows << 32 | entries.songs).argsort(kind="stable")
        return cls(
            listener_ids, revisions, zones, offsets(rows[order], len(listener_ids)), entries.take(order)
        )

    def of(self, listener_id: int, zone: int) -> tuple[Diary, int]:
        """A diary and its revision; an empty one at revision 0 if there is none for that zone."""
        row = locate(self.listener_ids, np.array([listener_id]))[0]
        if row < 0 or self.zones[row] != zone:
            return Diary(), 0
        return self.entries.take(slice(self.starts[row], self.starts[row + 1])), int(self.revisions[row])
