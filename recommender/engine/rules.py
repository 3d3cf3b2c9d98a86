"""Which songs a listener may be offered now, and which should wait."""

import numpy as np

from .arrays import Flags, Indices, Longs, locate
from .history import SHOWINGS_LAST
from .listener import Listener
from .log import DAY
from .profiles.attributes import songs_having
from .query import Mode, Query
from .tally import Tally

DISLIKED = 2  # stars, or fewer
MOST_RESTING = 10
ON_REPEAT, HABIT_PLAYS = 3, 30  # this many repeats within a sitting, among this many plays


def eligible(listener: Listener, query: Query) -> tuple[Flags, Indices]:
    """The songs that may be listed, and those to list last because they were just played."""
    plays, own, mode = listener.summary.plays, listener.own, query.mode
    allowed = np.full(len(listener.catalogue), mode != Mode.FAMILIAR)
    if mode != Mode.MIX:
        allowed[own.songs] = mode == Mode.FAMILIAR
    if mode == Mode.DISCOVER:
        allowed[plays["song"]] = False  # skipped songs too
    allowed[own.songs[(own.nearest > 0) & (own.nearest <= DISLIKED)]] = False
    if blocked := listener.moment.blocked:
        places = listener.catalogue.locate(blocked.songs)
        allowed[places[places >= 0]] = False
        if len(blocked.artists):
            allowed[_songs_by(listener, blocked.artists)] = False
    if hidden := listener.moment.hidden:
        allowed[hidden.indexes] = False
        untrained = np.arange(len(listener.snapshot.catalogue.ids), len(allowed))
        allowed[untrained] &= locate(hidden.untrained_ids, listener.catalogue.ids(untrained)) < 0
    if query.having:
        matching = songs_having(query.having, listener.snapshot.features)
        allowed &= np.pad(matching, (0, len(allowed) - len(matching)))
    if query.among is not None:
        listed = np.zeros(len(allowed) + 1, np.bool_)  # the last is for unknown songs
        listed[listener.catalogue.locate(query.among)] = True
        allowed &= listed[:-1]
    return allowed, _resting(listener)


def _songs_by(listener: Listener, artists: Longs) -> Longs:
    airplay, catalogue = listener.snapshot.airplay, listener.catalogue
    rows = locate(airplay.artist_ids, artists)
    added = np.arange(len(listener.snapshot.catalogue.ids), len(catalogue))
    trained = airplay.discographies.take(rows[rows >= 0]).columns
    return np.append(trained, added[np.isin(catalogue.artists(added), artists)])


def _resting(listener: Listener) -> Indices:
    """The songs just skipped and, unless the listener plays songs on repeat, those just played."""
    since = listener.moment.at - listener.snapshot.parameters.rest_seconds
    plays, skips = listener.plays_and_skips
    played = plays.songs[plays.times.searchsorted(since, "right") :][-MOST_RESTING:]
    if len(played) and np.count_nonzero(plays.repeats[-HABIT_PLAYS:]) >= ON_REPEAT:
        played = played[:0]
    return np.append(played, skips.songs[skips.times > since])


def ignored(listener: Listener) -> Tally | None:
    """By song: the earlier days on which it was shown, since the listener last played or rated it."""
    if (shown := listener.moment.shown) is None:
        return None
    # Today's do not count, so that reporting a list does not change it.
    ages = listener.moment.at - shown["time"]
    shown = listener.catalogue.renumber(shown.compress((ages >= DAY) & (ages < SHOWINGS_LAST)))
    if not len(shown):
        return None
    counted = np.ones(len(shown), np.bool_)
    for records in (listener.summary.plays, listener.ratings):
        heeded = records.compress(records["time"] >= shown["time"].min())
        songs, places = np.unique(heeded["song"], return_inverse=True)
        latest = np.zeros(len(songs) + 1, np.int64)
        np.maximum.at(latest, places, heeded["time"])
        counted &= shown["time"] > latest[locate(songs, shown["song"])]
    return Tally(shown["song"], counted)
