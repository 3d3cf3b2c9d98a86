"""How far other users' listening may count for each song in one user's list.

A song with SMALLEST_CROWD fans or more is a fact about the instance. A song with fewer is one or two
people's own listening: it counts only where the user's taste overlaps with what surrounds it there.
"""

from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Indices, Longs, Reals, locate, look_up, sum_by
from .listener import Listener
from .query import SMALLEST_CROWD
from .tally import Tally

MIN_OVERLAP = 0.1  # below it, a basket supports none of its songs
FULL_OVERLAP = 0.3  # from it on, a basket supports its songs in full
FULL_ARTIST_POINTS = 1.0  # summed over an artist's songs: two plays, or one rating of 4
ARTIST_AGREEMENT = 0.5  # of an unheard song by a liked artist, against 1 for a liked song
MAX_SESSIONS_PER_SONG = 4  # the latest
_WINDOW_STEPS = np.array([step for step in range(-6, 7) if step])  # plays before and after the song
_WINDOW_WEIGHTS = np.float32(0.75) ** np.abs(_WINDOW_STEPS).astype(np.float32)


class SharedTaste:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def is_common(self, songs: Indices) -> Flags:
        """Flag the songs that the user knows, or that have at least SMALLEST_CROWD fans."""
        listener = self._listener
        # The maximum, since one user can be a fan both in the snapshot and in the plays after it.
        fan_counts = look_up(listener.snapshot.airplay.fans, songs) - self._is_in_snapshot_history(songs)
        for part in listener.airplay[1:]:
            fan_counts = np.maximum(fan_counts, look_up(part.fans, songs))
        is_common: Flags = (fan_counts >= SMALLEST_CROWD) | (locate(listener.own.songs, songs) >= 0)
        return is_common

    def compute_support(self, songs: Indices) -> Floats:
        """Return, for each song, the weight from 0 to 1 that evidence from co-listening deserves."""
        support = self.is_common(songs).astype(np.float32)
        if not len(rare := np.flatnonzero(support == 0)) or not self._liked_song_count:
            return support
        support[rare] = self._get_artist_agreement(songs[rare]).clip(0)
        if len(rare := rare[support[rare] < 1]):
            overlaps = self._compute_song_overlaps(songs[rare])
            by_overlap = np.minimum(overlaps / FULL_OVERLAP, 1) * (overlaps >= MIN_OVERLAP)
            support[rare] = np.maximum(support[rare], by_overlap)
        return support

    def is_supported(self, songs: Indices) -> Flags:
        return self.compute_support(songs) > 0

    def is_neutral(self, songs: Indices) -> Flags:
        """Flag the songs that may fill a list: all but those that only one or two other users have met."""
        listener = self._listener
        all_user_counts = look_up(listener.snapshot.popularity.user_counts, songs)
        user_counts = (all_user_counts - self._is_in_snapshot_history(songs)).astype(np.float32)
        is_met = sum((look_up(part.fans, songs) for part in listener.airplay[1:]), user_counts) > 0
        is_own = locate(listener.summary.plays["song"], songs) >= 0  # skipped songs too
        return ~is_met | is_own | (user_counts >= SMALLEST_CROWD) | self.is_common(songs)

    def _is_in_snapshot_history(self, songs: Indices) -> Flags:
        """Flag the songs whose counts in the snapshot include this user."""
        trained = self._listener.snapshot.summary.of(self._listener.row)
        return (locate(trained.ratings["song"], songs) >= 0) | (locate(trained.plays["song"], songs) >= 0)

    @cached_property
    def _liked_song_count(self) -> int:
        return int(np.count_nonzero(self._listener.points > 0))

    def _get_artist_agreement(self, songs: Indices) -> Floats:
        listener = self._listener
        points: Floats = listener.artist_points.at(listener.catalogue.artists(songs))[0]
        return (points / np.float32(FULL_ARTIST_POINTS)).clip(-1, 1)

    def _compute_song_overlaps(self, songs: Indices) -> Reals:
        """Return the mean overlap of the baskets that hold each song.

        A basket is the plays around the song in another user's session or, for a song with no timed play,
        the favourites of a user who likes it.
        """
        listener, baskets = self._listener, []
        for part in listener.airplay:
            log, rows = part.log, locate(part.log.heard, songs)
            positions, _, heard_rows = log.by_song.spread(rows, np.ones(len(rows)), MAX_SESSIONS_PER_SONG)
            windows = positions[:, None] + _WINDOW_STEPS
            clipped = windows.clip(0, len(log.songs) - 1)
            in_session = (windows == clipped) & (log.sittings[clipped] == log.sittings[positions, None])
            basket_ids, steps = np.nonzero(in_session & (log.songs[clipped] >= 0))
            members = log.songs[windows[basket_ids, steps]].astype(np.int64)
            overlaps = self._compute_overlaps(basket_ids, members, _WINDOW_WEIGHTS[steps], len(positions))
            baskets.append((log.heard[heard_rows].astype(np.int64), overlaps))
        timed_songs, overlaps = (np.concatenate(column) for column in zip(*baskets, strict=True))
        totals, counts = Tally(timed_songs, overlaps, np.ones(len(overlaps))).at(songs)

        if len(untimed := np.flatnonzero(counts == 0)):
            snapshot, by_song = listener.snapshot, listener.snapshot.taste.search.by_column
            users, points, rated_songs = by_song.spread(songs[untimed], np.ones(len(untimed)))
            fans, fan_indices = np.unique(users[points > 0], return_inverse=True)
            members, weights, owners = snapshot.favourites.spread(fans, np.ones(len(fans)))
            overlaps = self._compute_overlaps(fans.searchsorted(owners), members, weights, len(fans))
            by_fans = Tally(rated_songs[points > 0], overlaps[fan_indices], np.ones(len(fan_indices)))
            totals[untimed], counts[untimed] = by_fans.at(songs[untimed])
        means: Reals = totals / np.maximum(counts, 1)
        return means

    def _compute_overlaps(self, basket_ids: Indices, members: Longs, weights: Reals, count: int) -> Reals:
        """Return the overlap of each of `count` baskets with the user's taste.

        overlap = (Σ w·a − max w·a) / min(basket size, the user's liked songs)

        The agreement a is the user's points for a member, clipped to ±1, and the weights w of a basket have a
        mean of 1. The largest term is dropped, because any two people share a song by chance.
        """
        listener = self._listener
        own_indices = locate(listener.own.songs, members)
        agreement = np.where(
            own_indices >= 0,
            look_up(listener.points, own_indices).clip(-1, 1),
            ARTIST_AGREEMENT * self._get_artist_agreement(members),
        )
        sizes = np.bincount(basket_ids, minlength=count)
        weights = weights * sizes[basket_ids] / sum_by(basket_ids, weights, count)[basket_ids]
        by_member = Tally(basket_ids.astype(np.int64) << 32 | members, weights * agreement)
        member_baskets, terms = by_member.keys >> 32, by_member.sums[0]
        largest = np.zeros(count, np.float32)
        np.maximum.at(largest, member_baskets, terms)
        shared = sum_by(member_baskets, terms, count) - largest
        overlaps: Reals = shared / np.minimum(sizes, self._liked_song_count).clip(1)
        return overlaps
