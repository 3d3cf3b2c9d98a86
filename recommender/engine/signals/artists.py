"""The artists that the listener plays, now and over time, and the best of each one's songs.

Every term is about the artist's *other* songs. What a song earned itself belongs to other signals.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Reals, locate, look_up
from ..listener import Listener
from ..query import Cause, Why
from ..tally import Tally
from ..trained.airplay import UNHEARD
from .contract import Pool, Signal, Term

LAST, JUST_NOW, RECENCY, CURRENT, OPENINGS, NOVELTY, FRESH = range(7)
PLAYS, POINTS, HEARD = range(3)
OFTEN = 5  # plays


class Artists(Signal):
    terms = (
        Term("last played", 1, 0.5),
        Term("just now", 0.02, 0.2),
        Term("recency", 1, 0.7),
        Term("this sitting", 1, 0.0),
        Term("opens sittings", 0.1, 0.1),
        Term("share of new songs", 0.1, 0.2),
        Term("plays", 3, 0.0),
        Term("points", 2, 0.5),
        Term("unheard rivals", 1, -0.3),
        Term("played rivals", 1, 0.0),
        Term("songs", 3, 0.0),
    )

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.own.songs) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        plays, own = listener.timeline, listener.own
        fresh = plays.freshness**1.4
        weights = (
            plays.back == 0,
            np.exp2(-np.minimum(plays.back, 100)),
            plays.recency,
            plays.current,
            plays.openings,
            fresh * (plays.earlier < 0),
            fresh,
        )
        self._lately, self._songs_lately = Tally(plays.artists, *weights), Tally(plays.by_song, *weights)
        self._songs_ever = own.plays, listener.points, listener.fans(own.songs) + np.float32(UNHEARD)
        self._ever = Tally(listener.catalogue.artists(own.songs), *self._songs_ever)

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        lately = self._lately
        last = lately.top(JUST_NOW, 8)
        groups = [
            (last[:3], 2 * depth),
            (np.concatenate([last[3:], lately.top(NOVELTY, depth // 2)]), 5),
            (np.concatenate([lately.top(RECENCY, 2 * depth), self._ever.top(POINTS, depth)]), 4),
        ]
        for part in self.listener.airplay:
            for artists, each in groups:
                yield part.discographies.first_allowed(locate(part.artist_ids, artists), each, allowed)

    def _others(self, pool: Pool) -> tuple[Reals, Reals]:
        """The sums of late and of ever, over each artist's other songs."""
        lately = np.maximum(self._lately.at(pool.artists) - self._songs_lately.at(pool.songs), 0)
        return lately, self._ever.at(pool.artists) - [
            look_up(values, pool.own) for values in self._songs_ever
        ]

    def measure(self, pool: Pool) -> Sequence[Reals | Flags]:
        listener, (lately, ever) = self.listener, self._others(pool)
        fans = listener.fans(pool.songs) + np.float32(UNHEARD)
        rivals, songs = -fans - ever[HEARD], np.full(len(fans), -1, np.float32)
        for part in listener.airplay:
            rows = locate(part.artist_ids, pool.artists)
            rivals, songs = rivals + look_up(part.artist_fans, rows), songs + look_up(part.artist_songs, rows)
        return [
            *lately[:NOVELTY],
            lately[NOVELTY] / (lately[FRESH] + 0.5),
            ever[PLAYS],
            ever[POINTS],
            np.maximum(rivals, 0) / (fans + 0.5),
            lately[RECENCY] / (self._songs_lately.at(pool.songs)[RECENCY] + 0.1) * (pool.own >= 0),
            np.maximum(songs, 0),
        ]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        lately, ever = self._others(pool)
        listener, liked = self.listener, self.listener.liked
        by_artist = Tally(listener.catalogue.artists(liked.songs), np.ones(len(liked.songs), np.float32))
        liked_counts = (by_artist.at(pool.artists)[0] - liked.contains(pool.songs)) * (ever[POINTS] > 0)
        holding = (
            (lately[JUST_NOW] > 0.1) & listener.in_sitting,
            ever[PLAYS] >= OFTEN,
            liked_counts > 1,
            liked_counts > 0,
            (ever[PLAYS] > 0) & (ever[POINTS] > 0) & (pool.own < 0),
        )
        whys = (
            Why.ARTIST_JUST_PLAYED,
            Why.ARTIST_PLAYED,
            Why.ARTIST_LIKED,
            Why.ARTIST_SONG_LIKED,
            Why.ARTIST_HEARD,
        )
        return [
            Cause(whys[holds.index(True)]) if any(holds) else None
            for holds in np.column_stack(holding).tolist()
        ]
