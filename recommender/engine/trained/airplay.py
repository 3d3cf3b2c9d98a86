"""What a stretch of listening shows of each song and artist, whoever asks."""

from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Longs, Rows, best, offsets, owners
from ..catalogue import Catalogue, LiveCatalogue
from ..history import Events
from ..log import DAY, Log

TREND_LIFE = 14 * DAY  # a listener's last play of a song counts 1/e after this long
CHART_LENGTH = 500
RECENT_STEP = 256  # plays: `Recent` is built again after this many
UNHEARD = 0.1  # the fans that a song is credited with before anyone has played it


class Airplay(NamedTuple):
    log: Log
    fans: Floats  # by song: the listeners who played it or rated it well
    trend: Floats  # by song: those who played it, weighted by how lately
    chart: Longs  # the songs of most trend or, failing that, most fans; best first
    artist_ids: Longs  # ascending
    discographies: Rows  # artist × song: its fans; most first, and then in the catalogue's order
    artist_fans: Floats  # the sum of each of those rows
    artist_songs: Floats  # how many of each one's songs have fans

    @classmethod
    def build(cls, plays: Events, song_count: int, artists: Longs, likes: Rows | None = None) -> Self:
        """`artists` are those of the catalogue's last songs, and only these go into discographies."""
        log, first_listed = Log.build(plays), song_count - len(artists)
        heard = np.flatnonzero(log.songs >= 0)
        songs, times = log.songs[heard], log.times[heard]
        pairs = owners(log.starts)[heard].astype(np.int64) << 32 | songs
        lasts = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]
        trend = np.bincount(songs[lasts], np.exp((times[lasts] - log.latest) / TREND_LIFE), song_count)
        fans = np.bincount(likes.columns if likes else songs[lasts], minlength=song_count).astype(np.float32)

        liked = np.flatnonzero(fans > 0)
        order = np.lexsort((-fans[first_listed:], artists))
        listed, (artist_ids, rows) = first_listed + order, np.unique(artists[order], return_inverse=True)
        shares = fans[listed] + np.float32(UNHEARD)
        return cls(
            log,
            fans,
            trend.astype(np.float32),
            liked[best(trend[liked] + fans[liked] / 100, CHART_LENGTH)],
            artist_ids,
            Rows(offsets(rows, len(artist_ids)), listed.astype(np.int32), shares),
            np.bincount(rows, shares, len(artist_ids)).astype(np.float32),
            np.bincount(rows, fans[listed] > 0, len(artist_ids)).astype(np.float32),
        )


class Recent(NamedTuple):
    """What everyone has played since the snapshot was built, so that a new release need not wait for it."""

    songs: Catalogue  # those that the snapshot lacks; their places follow its own
    airplay: Airplay

    @classmethod
    def build(cls, trained: Catalogue, plays: Events, mentioned: Catalogue) -> Self:
        """Songs are named by id. `mentioned` has at least those that the snapshot lacks."""
        live = LiveCatalogue(trained, mentioned)
        places = live.locate(plays.records["song"])
        events = Events(plays.listeners[places >= 0], live.renumber(plays.records))
        added = mentioned.without(trained)
        return cls(added, Airplay.build(events, len(live), added.artists))
