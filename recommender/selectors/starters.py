"""The artists that a newcomer may pick, and the songs that they are asked to rate. Picks are never stored."""

from collections.abc import Sequence

import numpy as np
from django.utils import timezone

from accounts.models import User
from recommender import bulk, snapshots
from recommender.engine import starters
from recommender.engine.arrays import Longs, locate
from recommender.engine.catalogue import Catalogue
from recommender.engine.starters import Shortlist
from recommender.models import Rating, Song

from . import blocks, dataset, provisional, search, visibility

GRID, MOST_PICKS, MOST_SEEN = 24, 100, 500
ENOUGH = 8  # ratings
HEEDED = 50  # the latest ratings, and as many passes, steer the next question
NEWER_SONGS = 1_000


def artists(user: User, *, like: int = 0, shown: Sequence[int] = (), count: int = GRID) -> list[Song]:
    """Artists of many kinds, or those `like` one. Each is given as their best-known song."""
    known = _shortlist(user, [like] if like else []).by_artist()
    unwanted = np.append(_ids(shown), blocks.blocked(user, timezone.now()).artists)
    if like:
        return _songs(starters.related(known, like, unwanted, count))
    return _songs(starters.spread(known, unwanted, count))


def artists_named(user: User, text: str, count: int) -> list[Song]:
    return best_known(user, [artist.pk for artist in search.artists(text, count, user)])


def best_known(user: User, artist_ids: Sequence[int]) -> list[Song]:
    """A song for each of these artists that has any, in their order."""
    if not artist_ids:
        return []
    songs = _shortlist(user, artist_ids).by_artist().songs
    places = locate(songs.artists, _ids(artist_ids))
    return _songs(songs.ids[places[places >= 0]])


def questions(user: User, picks: Sequence[int], passed: Sequence[int], count: int) -> list[Song]:
    """Songs to rate, given the listener's ratings and the songs that they `passed` over as unknown."""
    shortlist, blocked = _shortlist(user, picks), blocks.blocked(user, timezone.now())
    ids, artist_ids, works = shortlist.songs
    ratings = user.rating_set.filter(song__work__in=bulk.among(works.tolist()))
    rated, stars, rated_works = bulk.columns(
        ratings.order_by(*Rating.NEWEST_FIRST), ("song", "stars", "song__work"), np.int64
    )
    unknown = np.setdiff1d(_ids(passed[-HEEDED:]), rated)
    answers = starters.Answers(np.append(rated[:HEEDED], unknown), np.append(stars[:HEEDED], 0 * unknown))
    unwanted = np.isin(ids, np.append(blocked.songs, _ids(passed))) | np.isin(artist_ids, blocked.artists)
    barred = np.append(rated_works, works[unwanted])
    return _songs(starters.questions(shortlist, _ids(picks), answers, barred, count))


def progress(user: User) -> int:
    """The listener's ratings, up to `ENOUGH`."""
    return user.rating_set.order_by()[:ENOUGH].count()


def _shortlist(user: User, artist_ids: Sequence[int]) -> Shortlist:
    snapshot = provisional.with_catalogue(snapshots.current()).snapshot
    trained, wanted = snapshot.catalogue.ids, _ids(artist_ids)
    later = Song.objects.filter(pk__gt=int(trained[-1]) if len(trained) else 0)
    if hidden := visibility.get_hidden_songs(user, snapshot, visibility.get_version()):
        later = later.filter(visibility.build_visibility_filter(user))
    # A large catalogue has enough to offer without its newest songs.
    newer = dataset.catalogue(later if len(trained) < NEWER_SONGS else later.none(), NEWER_SONGS)
    # With hidden songs, an artist in the snapshot may have no visible song in it.
    if missing := (wanted if hidden else wanted[locate(snapshot.airplay.artist_ids, wanted) < 0]).tolist():
        newer = Catalogue.union(newer, dataset.catalogue(later.filter(artist__in=missing), NEWER_SONGS))
    return Shortlist.build(snapshot, user.pk, wanted, newer, hidden)


def _ids(numbers: Sequence[int]) -> Longs:
    return np.array(numbers, np.int64)


def _songs(ids: Longs) -> list[Song]:
    found = Song.objects.select_related("artist").in_bulk(ids.tolist())
    return [found[pk] for pk in ids.tolist() if pk in found]  # not deleted or merged since training
