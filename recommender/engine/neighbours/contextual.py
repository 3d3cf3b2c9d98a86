"""Contextually similar listeners: those who have listened in situations like the present one."""

import numpy as np
from numba import njit

from ..arrays import Floats, Indices, Longs
from ..context import agreement
from ..history import History
from . import reduction  # noqa: F401  (makes the context comparisons callable from compiled code)

PAPER_DIMENSIONS = 7
ELIGIBLE = np.float32(3 / PAPER_DIMENSIONS - 1e-6)
BEST_FEW = 3


def context_similarity(history: History, listeners: Indices, present: int) -> Floats:
    """For each listener, the mean over their best few events of the share of equal dimensions.

    The share is taken of the dimensions known on both sides, and of seven at most, so three equal
    dimensions are always `ELIGIBLE`. An event with nothing to compare is left out.
    """
    similarity: Floats = _score(history, listeners.astype(np.int64), int(present))
    return similarity


@njit(nogil=True, cache=True)
def _score(history: History, listeners: Longs, present: int) -> Floats:
    scores = np.zeros(len(listeners), np.float32)
    shares = np.empty(BEST_FEW, np.float32)
    for row, listener in enumerate(listeners):
        shares[:] = -1
        for r in range(history.rating_starts[listener], history.rating_starts[listener + 1]):
            _offer(shares, history.ratings[r]["context"], present, 1)
        for p in range(history.play_starts[listener], history.play_starts[listener + 1]):
            if shares[0] == 1:
                break
            _offer(shares, history.plays[p]["context"], present, history.plays[p]["count"])
        total, events = 0.0, 0
        for share in shares:
            if share >= 0:
                total += float(share)
                events += 1
        scores[row] = total / max(events, 1)
    return scores


@njit(nogil=True, inline="always")
def _offer(shares: Floats, event: int, present: int, times: int) -> None:
    """Keep the event's share, once for each time it happened, if it is among the best. They ascend."""
    equal, different = agreement(event, present)
    if not equal + different:
        return
    share = min(equal / min(equal + different, PAPER_DIMENSIONS), 1.0)
    for _ in range(min(times, BEST_FEW)):
        if share <= shares[0]:
            return
        place = 0
        while place + 1 < BEST_FEW and shares[place + 1] < share:
            shares[place] = shares[place + 1]
            place += 1
        shares[place] = share
