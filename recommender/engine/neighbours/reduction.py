"""The reduction from listener × song × context to listener × song (section III.D of the paper)."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .. import context
from ..arrays import Floats, Indices, Ints, Longs, Rows
from ..context import agreement, count, known, nearness, within
from ..history import History

for _comparison in (context.known, context.count, context.agreement, context.nearness, context.within):
    register_jitable(_comparison)

NEUTRAL = 2.5  # stars: above it a song gains points, below it loses them
ONE_PLAY, MOST_PLAYED = 3.0, 5.0
FEWEST_TOP_PLAYS = 8  # two plays do not make a favourite, even for someone who never plays a song thrice
FIT = 4.0  # the weight of a record in exactly the stated context; its inverse in a contrary one
INSIDE_SEGMENT = 1 << 16  # outweighs any nearness
_LOGS = np.log(np.arange(256, dtype=np.float32).clip(1))  # of the usual counts of plays


class Matrix(NamedTuple):
    """One row for each listener asked for, with an entry for each song they rated or played."""

    starts: Longs
    songs: Ints
    preferences: Floats  # 1 to 5: the mean rating, or without one a value from the play count
    nearest: Floats  # the stars of the rating nearest to the present context, or 0
    plays: Floats
    fit: Floats  # 1/FIT to FIT: how well the records agree with the stated context

    def points(self) -> Rows:
        """Taste, whatever the moment."""
        return Rows(self.starts, self.songs, self.preferences - np.float32(NEUTRAL))

    def points_now(self) -> Rows:
        """Taste in the present context."""
        preferences = np.where(self.nearest > 0, self.nearest, self.preferences)
        return Rows(self.starts, self.songs, (preferences - np.float32(NEUTRAL)) * self.fit)

    def stars(self) -> Rows:
        return Rows(self.starts, self.songs, self.preferences).where(self.nearest > 0)


def reduce(
    history: History, listeners: Indices, *, segment: int = 0, present: int = 0, stated: int = 0
) -> Matrix:
    """The listeners' records inside a segment, as a two-dimensional matrix."""
    return Matrix(*_reduce(history, listeners.astype(np.int64), int(segment), int(present), int(stated)))


@njit(nogil=True, cache=True)
def _reduce(
    history: History, listeners: Longs, segment: int, present: int, stated: int
) -> tuple[Longs, Ints, Floats, Floats, Floats, Floats]:
    rating_starts, ratings, play_starts, plays = history
    room = 0
    for listener in listeners:
        room += rating_starts[listener + 1] - rating_starts[listener]
        room += play_starts[listener + 1] - play_starts[listener]
    starts, songs = np.zeros(len(listeners) + 1, np.int64), np.empty(room, np.int32)
    preferences, nearest = np.empty(room, np.float32), np.empty(room, np.float32)
    counts, fits = np.empty(room, np.float32), np.empty(room, np.float32)

    # The weight of a record, by its equal less its different dimensions, offset to start at 0.
    span = count(known(stated))
    fit_of = np.empty(2 * span + 1)
    for balance in range(-span, span + 1):
        fit_of[balance + span] = FIT ** (balance / max(span, 1))

    size = 0
    for row, listener in enumerate(listeners):
        r, r_end = rating_starts[listener], rating_starts[listener + 1]
        p, p_end = play_starts[listener], play_starts[listener + 1]
        top_plays = float(FEWEST_TOP_PLAYS)
        while r < r_end or p < p_end:
            rated_first = p == p_end or (r < r_end and ratings[r]["song"] < plays[p]["song"])
            song = ratings[r]["song"] if rated_first else plays[p]["song"]

            played, fit = 0.0, 0.0
            while p < p_end and plays[p]["song"] == song:
                if not segment or within(plays[p]["context"], segment):
                    equal, different = agreement(plays[p]["context"], stated) if stated else (0, 0)
                    played += plays[p]["count"]
                    fit += plays[p]["count"] * fit_of[equal - different + span]
                p += 1

            rated, total, chosen, closest = 0, 0.0, -1, 0
            while r < r_end and ratings[r]["song"] == song:
                near = nearness(ratings[r]["stated"], present)
                if within(ratings[r]["context"], segment):
                    rated += 1
                    total += ratings[r]["stars"]
                    near += INSIDE_SEGMENT
                if chosen < 0 or (near, ratings[r]["time"]) >= (closest, ratings[chosen]["time"]):
                    chosen, closest = r, near
                r += 1

            if not (played or rated):
                continue
            songs[size], counts[size], fits[size] = song, played, fit / max(played, 1)
            nearest[size] = 0
            top_plays = max(top_plays, played)
            if chosen >= 0:  # a rating overrides plays, even from outside the segment
                nearest[size] = ratings[chosen]["stars"]
                preferences[size] = total / rated if rated else nearest[size]
                equal, different = agreement(ratings[chosen]["context"], stated)
                fits[size] = max(fits[size], fit_of[equal - different + span])
            size += 1

        slope = (MOST_PLAYED - ONE_PLAY) / np.log(top_plays)
        for entry in range(starts[row], size):
            if not nearest[entry]:
                times = counts[entry]
                preferences[entry] = ONE_PLAY + slope * (
                    _LOGS[int(times)] if times < len(_LOGS) else np.log(times)
                )
        starts[row + 1] = size
    return starts, songs[:size], preferences[:size], nearest[:size], counts[:size], fits[:size]
