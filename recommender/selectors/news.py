"""What one listener did since a snapshot was trained, which each of their requests adds to it."""

import time
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from accounts.models import User
from recommender.engine.arrays import Longs, Records, locate
from recommender.engine.catalogue import Catalogue
from recommender.engine.dataset import NO_DATA
from recommender.engine.history import PLAY, RATING, updated
from recommender.engine.query import Changes
from recommender.models import Friendship, StaleSong
from recommender.prepared import Ids, Prepared, Slot

from . import dataset, facts
from .facts import LISTENS, RATINGS, TOTALS
from .live import Pulse

# After an import the news is long. A process keeps it, and reads only what follows.
LONG = 200  # rows
MOST_KEPT = 32  # listeners
KEPT_FOR = 600  # seconds: far less than stale marks last

_OWN, _SINCE, _OF_SONGS = Q(user=Slot("user")), Q(revision__gt=Slot("revision")), Q(song__in=Ids("songs"))
_NEW_LISTENS = Prepared(LISTENS.filter(_OWN, _SINCE, revision__lte=Slot("up_to")))
_MARKS = Prepared(StaleSong.objects.filter(_OWN, _SINCE).values_list("song", "only_ratings"))
_OWN_RATINGS, _OWN_TOTALS = (Prepared(rows.filter(_OWN)) for rows in (RATINGS, TOTALS))
_SONGS_RATINGS, _SONGS_LISTENS, _SONGS_TOTALS = (
    Prepared(rows.filter(_OWN, _OF_SONGS)) for rows in (RATINGS, LISTENS, TOTALS)
)
_FRIENDS = Prepared(Friendship.objects.filter(_OWN).values_list("friend"))


class News(NamedTuple):
    """As `Changes`, but as facts, in order of song."""

    up_to: int  # a revision
    ratings: Records = facts.NONE
    plays: Records = facts.NONE
    stale: Longs = NO_DATA.catalogue.ids
    rerated: Longs = NO_DATA.catalogue.ids
    songs: Catalogue = NO_DATA.catalogue
    friends: Longs | None = None

    def as_changes(self) -> Changes:
        ratings, plays = facts.as_records(self.ratings, RATING), facts.as_records(self.plays, PLAY)
        return Changes(ratings, plays, self.stale, self.songs, self.friends, self.rerated)


_kept: dict[Hashable, tuple[float, News]] = {}  # each with the time at which it is dropped


def since(user: User, revision: int, pulse: Pulse, trained: Catalogue) -> News:
    """What a snapshot lacks that was trained on this revision of the listener's history, and these songs."""
    now = time.monotonic()
    for old in [key for key, (until, _) in _kept.copy().items() if until < now]:
        _kept.pop(old, None)
    key = user.pk, user.date_joined, user.time_zone, revision, len(trained.ids), trained.ids[-1:].tobytes()
    until, known = _kept.get(key) or (now + KEPT_FOR, News(revision))
    if known.up_to >= pulse.revision:
        return known
    news, rows = _continued(known, user, pulse, trained)
    if rows >= LONG and (key in _kept or len(_kept) < MOST_KEPT):
        _kept[key] = until, news
    return news


def _continued(known: News, user: User, pulse: Pulse, trained: Catalogue) -> tuple[News, int]:
    """And the number of rows that were read."""
    pk, revision, friends = user.pk, known.up_to, known.friends
    plays, ratings = _NEW_LISTENS(user=pk, revision=revision, up_to=pulse.revision), []
    stale: set[int] = set()
    rerated: set[int] = set()
    if pulse.last_edit > revision:
        if revision:
            for song, only_ratings in _MARKS(user=pk, revision=revision):
                (rerated if only_ratings else stale).add(song)
            ratings = _SONGS_RATINGS(user=pk, songs=stale | rerated)
        else:
            ratings = _OWN_RATINGS(user=pk)
            plays += _OWN_TOTALS(user=pk)
            rerated = {song for _, song, *_ in ratings}
        if stale:
            # Sifted here: given the revision, a database would read all the listener's rows by that index.
            plays += [row for row in _SONGS_LISTENS(user=pk, songs=stale) if row[-1] <= revision]
            plays += _SONGS_TOTALS(user=pk, songs=stale)
        if not revision or Friendship.STALE in stale:
            friends = np.array([friend for (friend,) in _FRIENDS(user=pk)], np.int64)

    replayed, outdated = np.fromiter(stale, np.int64), np.fromiter(stale | rerated, np.int64)
    mentioned = np.fromiter({row[1] for rows in (ratings, plays) for row in rows}, np.int64)
    untrained = mentioned[locate(trained.ids, mentioned) < 0]
    songs = known.songs
    if len(untrained) and len(unknown := untrained[locate(songs.ids, untrained) < 0]):
        songs = Catalogue.union(songs, dataset.catalogue_of(unknown))
    news = News(
        pulse.revision,
        updated(known.ratings, outdated, facts.of(ratings, user.zone)),
        updated(known.plays, replayed, facts.counted_once(facts.of(plays, user.zone))),
        _either(known.stale, replayed),
        _either(known.rerated, np.fromiter(rerated - stale, np.int64)),
        songs,
        friends,
    )
    return news, len(ratings) + len(plays) + len(outdated)


def _either(some: Longs, others: Longs) -> Longs:
    return np.union1d(some, others) if len(some) and len(others) else some if len(some) else others
