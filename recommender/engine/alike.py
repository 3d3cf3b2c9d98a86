"""More like this song: the blend's list for an imagined listener who is playing it, and knows no other."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numba import njit

from . import blend
from .arrays import Flags, Floats, Indices, Longs, Rows, locate
from .history import PLAY
from .listener import Listener
from .query import NO_CHANGES, SMALLEST_CROWD, Cause, Evidence, Stage, Why
from .ranking import Proposal
from .signals.contract import Source

NOBODY = -1
MIN_OWN_SESSIONS = 2  # in which the listener played two songs close together, for that to link them
MAX_PLAY_DISTANCE = 5  # plays between two songs that count as played together


def propose(listener: Listener, song_id: int, allowed: Flags, count: int) -> Iterator[Proposal]:
    catalogue, moment = listener.catalogue, listener.moment
    place = catalogue.locate(np.array([song_id]))
    if place[0] < 0:
        return
    _, artist, work = catalogue.take(place)
    play = np.array([(song_id, 1, 0, moment.at)], PLAY)
    changes = NO_CHANGES._replace(plays=play, songs=(moment.changes or NO_CHANGES).songs)
    imagined = Listener(
        listener.snapshot, replace(moment, listener=NOBODY, context=0, stated=0, changes=changes)
    )
    played_together = _find_songs_played_together(listener, int(place[0]))

    def compute_support(songs: Longs) -> Floats:
        """Listening links two songs only through a crowd that likes both, or the listener's own habit."""
        has_crowd = _share_enough_fans(listener.snapshot.taste.search.by_column, int(place[0]), songs)
        support: Floats = (has_crowd | (locate(played_together, songs) >= 0)).astype(np.float32)
        return support

    opinions = blend.Opinions(imagined, compute_support)
    pool = opinions.find_candidates(allowed, blend.depth_for(count), ignoring="trends")
    terms, (_, artists, works) = opinions.measure(pool), catalogue.take(pool.songs)
    is_alike = (
        (pool.support[Source.CO_LISTENING] > 0)
        | (terms[blend.SPANS["similars"]][0] > 0)
        | (artists == artist)
    )
    if tags := opinions.signals.get("tags"):
        is_alike |= np.array([cause is not None for cause in tags.explain(pool)], np.bool_)
    if not len(kept := np.flatnonzero((works != work) & is_alike)):
        return
    proposal = opinions.rank(pool.take(kept), terms.take(kept, axis=1))

    def explain(songs: Longs) -> list[Evidence]:
        """The imagined listener's habits are no reasons."""
        same_artist = (catalogue.artists(songs) == artist).tolist()
        is_habit = (locate(played_together, songs) >= 0).tolist()
        return [
            Evidence(
                causes=(
                    *[Cause(Why.SAME_ARTIST)] * same,
                    *[Cause(Why.PLAYED_TOGETHER)] * habit,
                    *(c for c in found.causes if c.anchor or c.traits),
                )
            )
            for same, habit, found in zip(same_artist, is_habit, proposal.explain(songs), strict=True)
        ]

    yield proposal._replace(stage=Stage.ALIKE, explain=explain)


def _find_songs_played_together(listener: Listener, song: int) -> Indices:
    """Return the songs, ascending, that the listener played near `song` in MIN_OWN_SESSIONS sessions."""
    plays, _ = listener.plays_and_skips
    positions = np.flatnonzero(plays.songs == song)[:, None]
    nearby = (positions + np.arange(-MAX_PLAY_DISTANCE, MAX_PLAY_DISTANCE + 1)).clip(0, len(plays) - 1)
    nearby = nearby[plays.sittings[nearby] == plays.sittings[positions]]
    pairs = np.unique(plays.songs[nearby].astype(np.int64) << 32 | plays.sittings[nearby])
    songs, session_counts = np.unique(pairs >> 32, return_counts=True)
    return songs[session_counts >= MIN_OWN_SESSIONS]


@njit(nogil=True, cache=True)
def _share_enough_fans(by_song: Rows, song: int, others: Longs) -> Flags:
    """Flag the `others` that at least SMALLEST_CROWD fans of `song` also like.

    `by_song` is song × user, with users ascending and a positive value for a fan.
    """
    starts, users, points = by_song
    has_crowd = np.zeros(len(others), np.bool_)
    for index, other in enumerate(others):
        if max(song, other) >= len(starts) - 1:
            continue
        left, right, shared_count = starts[song], starts[other], 0
        while left < starts[song + 1] and right < starts[other + 1] and shared_count < SMALLEST_CROWD:
            left_user, right_user = users[left], users[right]
            shared_count += left_user == right_user and points[left] > 0 and points[right] > 0
            left += left_user <= right_user
            right += right_user <= left_user
        has_crowd[index] = shared_count == SMALLEST_CROWD
    return has_crowd
