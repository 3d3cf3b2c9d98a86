"""`iexpand`: the listener's interests, widened by the walk, and the songs of those."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..arrays import Indices, Longs, Reals, best, locate, owners, sum_by
from ..listener import Listener
from ..query import SMALLEST_CROWD, Evidence, Stage
from ..ranking import Proposal
from ..shared_taste import SharedTaste
from ..sparse import as_table
from .interests import Interests

FAVOURITES = 200  # how many of the listener's likes are folded in
LEADING_INTERESTS = 32  # only the songs in their charts are scored


def propose(listener: Listener) -> Iterator[Proposal]:
    interests = listener.snapshot.interests
    _, songs, points = listener.points_now
    known = np.flatnonzero((points > 0) & (songs < interests.fans.row_count))
    known = known[interests.fans.starts[songs[known] + 1] > interests.fans.starts[songs[known]]]
    if not len(known):
        return
    liked = known[best(points[known], FAVOURITES)]
    own = fold_in(interests, songs[liked], points[liked])
    # BLAS would wait on its threads under load.
    expanded = np.einsum("i,ij->j", own[own > 0].astype(np.float32), interests.expansion[own > 0])
    leading = best(expanded, LEADING_INTERESTS)
    charts = interests.charts.take(leading)
    reached, places = np.unique(charts.columns, return_inverse=True)
    scores = sum_by(places, charts.values * expanded[leading][owners(charts.starts)])
    yield Proposal(
        Stage.INTERESTS,
        reached[scores > 0],
        scores[scores > 0],
        partial(_explain, listener, songs[liked], expanded),
        SharedTaste(listener).is_supported,
    )


def fold_in(interests: Interests, songs: Indices, weights: Reals) -> Reals:
    """The listener's interests: the weighted mean of P(interest | song) over their likes."""
    starts, members, fans = interests.fans.take(songs)
    likes = owners(starts)
    portions = weights / weights.sum() / sum_by(likes, fans)
    return sum_by(members, fans * portions[likes], len(interests.sizes))


def _explain(listener: Listener, liked: Indices, expanded: Reals, songs: Longs) -> list[Evidence]:
    """For a new song, the listener's like that is most at home in the interest that did most for it."""
    interests = listener.snapshot.interests
    fans, own_fans = (as_table(interests.fans.take(rows), len(expanded)) for rows in (songs, liked))
    leading = (fans * (expanded / interests.sizes)).argmax(axis=1)
    # Linking two songs through one or two others would tell what they play. The listener may be a fan too.
    at_home = (own_fans**2 / own_fans.sum(axis=1, keepdims=True) * (own_fans >= SMALLEST_CROWD + 1))[
        :, leading
    ]
    told = (
        (at_home.max(axis=0) > 0)
        & (fans[np.arange(len(songs)), leading] >= SMALLEST_CROWD)
        & (locate(listener.own.songs, songs) < 0)
    )
    anchors, _, _ = listener.catalogue.take(liked[at_home.argmax(axis=0)])
    return [Evidence(anchor=anchor) for anchor in (anchors * told).tolist()]
