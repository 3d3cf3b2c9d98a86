"""The engine's answers. Every list, whoever asks, comes from `recommend`."""

from functools import partial
from itertools import chain

import numpy as np

from . import alike, blend, fallbacks, top_rated
from .arrays import Flags, Longs, locate, look_up
from .history import History
from .iexpand import expansion
from .listener import ONLY_ROW, Listener
from .neighbours import intersection
from .neighbours.reduction import reduce
from .profiles import relevance
from .profiles.profile import Profile
from .query import NO_CHANGES, Algorithm, Entry, Moment, Query
from .ranking import Pick, Proposer, fill
from .rules import eligible
from .shared_taste import SharedTaste
from .snapshot import Snapshot
from .umender import scoring

ALGORITHMS: dict[Algorithm, Proposer] = {
    Algorithm.CONTEXT_KNN: intersection.propose,
    Algorithm.TOP_RATED: top_rated.propose,
    Algorithm.UMENDER: scoring.propose,
    Algorithm.IEXPAND: expansion.propose,
}


def recommend(
    snapshot: Snapshot, moment: Moment, query: Query, profile: Profile | None = None
) -> list[Entry]:
    """A caller that has the listener's `profile` already can spare its being learned again."""
    listener = Listener(snapshot, moment, query.learner)
    if profile:
        listener.profile = profile
    allowed, resting = eligible(listener, query)
    proposals = chain.from_iterable(propose(listener) for propose in _stages(listener, query, allowed))
    picks = fill(listener, query, proposals, allowed, resting)
    songs = np.array([pick.song for pick in picks], np.int64)
    stars, plays = listener.own_stars_and_plays(songs)
    liked = _find_liked_anchors(listener, picks)
    return [
        Entry(pick.song_id, pick.score, pick.stage, pick.evidence, predicted, int(rating), int(count), liked)
        for pick, predicted, rating, count in zip(
            picks, listener.predict(songs), stars.tolist(), plays.tolist(), strict=True
        )
    ]


def _find_liked_anchors(listener: Listener, picks: list[Pick]) -> frozenset[int]:
    """Return the ids of the songs that the picks' reasons cite and that the listener likes."""
    cited = {pick.evidence.anchor for pick in picks}
    cited |= {cause.anchor for pick in picks for cause in pick.evidence.causes}
    song_ids = np.array(list(cited - {0}), np.int64)
    if not len(song_ids):
        return frozenset()
    return frozenset(song_ids[listener.liked.contains(listener.catalogue.locate(song_ids))].tolist())


def _stages(listener: Listener, query: Query, allowed: Flags) -> list[Proposer]:
    if query.like:  # nothing else fills this list: a song that is not alike would mislead
        return [partial(alike.propose, song_id=query.like, allowed=allowed, count=query.n)]
    by_profile = partial(relevance.propose, allowed=allowed)
    # The songs in `among` are the listener's own library, whoever else has played them.
    admit_filler = SharedTaste(listener).is_neutral if query.among is None else None
    any_song = partial(fallbacks.any_song, allowed=allowed, admit=admit_filler)
    if query.algorithm == Algorithm.PROFILE:
        return [by_profile, fallbacks.liked_here, any_song]
    first = ALGORITHMS.get(query.algorithm) or partial(blend.propose, allowed=allowed, count=query.n)
    return [first, fallbacks.liked_here, partial(by_profile, admit=admit_filler), any_song]


def predict(
    snapshot: Snapshot, moment: Moment, song_ids: Longs, algorithm: Algorithm = Algorithm.BLEND
) -> list[float | None]:
    """The stars that the listener would give each song. An unknown song gets their usual rating."""
    listener = Listener(snapshot, moment)
    return listener.predict(listener.catalogue.locate(song_ids), algorithm)


def own_stars(snapshot: Snapshot, moment: Moment, song_ids: Longs) -> list[int]:
    """The listener's rating of each song nearest to the present context, or 0."""
    listener = Listener(snapshot, moment)
    rated = reduce(History.single(listener.ratings, NO_CHANGES.plays), ONLY_ROW, present=moment.context)
    stars = look_up(rated.nearest, locate(rated.songs, listener.catalogue.locate(song_ids)))
    return [int(value) for value in stars]
