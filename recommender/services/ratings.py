"""Ratings, one for each listener, song and stated context."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from recommender import bulk
from recommender.contexts import pack
from recommender.engine.context import Context
from recommender.importers.records import Spelling
from recommender.models import FormerRating, Rating
from recommender.selectors.context import context_to_rate_in

from . import catalogue, history, replacing, retractions
from .history import Counts
from .replacing import Version

Key = tuple[int, int, str]  # user id, song id and packed context
SUPERSEDED = history.SUPERSEDED_RATING


def rate(
    *, user: User, song: int | Spelling, stars: int, context: Context | None, source: str
) -> tuple[Rating, bool]:
    """The rating, and whether it is the first in its context. Without one, it is made to count now."""
    song_id, spelling = catalogue.songs_meant([song], user)[song]
    if context is None:
        context = context_to_rate_in(user, song_id, timezone.now())
    with history.editing([user.pk]) as edit:
        edit.mark_rerated(user.pk, song_id)
        version = Version(stars, timezone.now(), source, spelling=spelling)
        key = {"user": user, "song_id": song_id, "context": pack(context)}
        rating, is_first = Rating.objects.get_or_create(**key, defaults=version.to_columns(Rating))
        if not is_first:
            if rating.rated_at:  # which is in the future if a client's clock is fast
                version = version._replace(time=max(timezone.now(), rating.rated_at + timedelta.resolution))
            with replacing.edit_versions(Rating, [rating.pk]) as version_sets:
                version_sets[rating.pk].versions.add(version)
            vars(rating).update(version.to_columns(Rating))
        return rating, is_first


def undo(rating: Rating, *, rated_at: datetime) -> bool:
    """Bring back the rating that this one replaced, or remove it. False if it is no longer of that time."""
    with history.editing([rating.user_id]) as edit:
        same = Rating.objects.filter(pk=rating.pk).first()
        if not same or same.rated_at != rated_at:
            return False
        edit.mark_rerated(same.user_id, same.song_id)
        retractions.record_undone_rating(same)
        # Includes the copies that imports hold, whose times are whole seconds.
        undone = {(same.stars, rated_at), (same.stars, rated_at.replace(microsecond=0))}
        replacing.remove_versions(Rating, lambda version: (version.value, version.time) in undone, [same.pk])
        return True


def rate_for_all_contexts(*, user: User, song: int, stars: int, source: str) -> Rating:
    """One rating in place of all the listener's ratings of the song."""
    with history.editing([user.pk]):
        history.forget(Rating.objects.filter(user=user, song=song).exclude(context=""))
        return rate(user=user, song=song, stars=stars, context={}, source=source)[0]


class ImportedRating(NamedTuple):
    user: int
    song: int
    context: str
    spelling: int | None
    stars: int
    rated_at: int | None
    utc_offset: int | None

    @property
    def time(self) -> datetime | None:
        return datetime.fromtimestamp(self.rated_at, UTC) if self.rated_at else None

    def to_version(self, source: str, origin: int | None) -> Version:
        return Version(self.stars, self.time, source, origin, self.spelling, self.utc_offset)

    def to_identity(self) -> retractions.RatingIdentity:
        return retractions.RatingIdentity(self.user, self.song, self.context, self.stars, self.time)


def store_ratings(
    ratings: Sequence[ImportedRating],
    *,
    source: str,
    origin: int | None,
    on_superseded: Callable[[ImportedRating], None] = lambda rating: None,
) -> Counts:
    """Keep one version of each key, whether or not it wins: the newest given, or without times the last."""
    ranked = sorted(ratings, key=lambda r: (not replacing.is_like(source, r.stars), r.rated_at or 0))
    newest = {rating[:3]: rating for rating in ranked}
    with history.editing(rating.user for rating in ratings) as edit:
        deleted = retractions.find_deleted_ratings([rating.to_identity() for rating in newest.values()])
        deleted_keys = {identity[:3] for identity in deleted}
        kept = {key: rating for key, rating in newest.items() if key not in deleted_keys}
        star_changes = _add_versions(kept, source, origin, edit) if kept else {}
    counts = Counts()
    for rating in ratings:
        previous_stars, stars = star_changes.get(rating[:3], (None, None))
        if stars is None:
            counts.skipped[retractions.DELETED] += 1
        elif rating.stars != stars:
            counts.skipped[SUPERSEDED] += 1
            on_superseded(rating)
        elif stars != previous_stars and rating is newest[rating[:3]]:
            counts.stored += 1
        else:
            counts.duplicates += 1
    return counts


def _add_versions(
    ratings: Mapping[Key, ImportedRating], source: str, origin: int | None, edit: history.Edit
) -> dict[Key, tuple[int | None, int]]:
    """Return each key's stars before and after. The first is None for a new rating."""
    rows = replacing.around(Rating, ratings).values_list("user", "song", "context", "pk")
    ids = {row[:3]: row[3] for row in rows if row[:3] in ratings}
    new = [rating for key, rating in ratings.items() if key not in ids]
    bulk.insert(Rating, [*ImportedRating._fields, "source", "origin"], [(*r, source, origin) for r in new])
    star_changes: dict[Key, tuple[int | None, int]] = {}
    for rating in new:
        star_changes[rating[:3]] = None, rating.stars
        edit.mark_rerated(rating.user, rating.song)
    with replacing.edit_versions(Rating, list(ids.values())) as version_sets:
        for key, pk in ids.items():
            version_sets[pk].versions.add(ratings[key].to_version(source, origin))
            previous, winner = version_sets[pk].previous_winner, version_sets[pk].find_winner()
            star_changes[key] = previous.value, winner.value
            if (previous.value, previous.time) != (winner.value, winner.time):
                edit.mark_rerated(*key[:2])
    return star_changes


def _general(user: int, songs: Collection[int]) -> QuerySet[Rating]:
    return Rating.objects.filter(user=user, song__in=bulk.among(songs), context="")


def _is_from_client(source: str, version: Version) -> bool:
    return version.source == source and version.origin is None


def withdraw(*, user: int, songs: Collection[int], source: str) -> None:
    """A player or music server no longer rates these songs. What other sources gave counts again."""
    general = _general(user, songs)
    ours = FormerRating.objects.filter(current__in=general, source=source, origin=None).values("current")
    affected = general.filter(Q(source=source, origin=None) | Q(pk__in=ours))
    history.change(affected, partial(replacing.remove_versions, Rating, partial(_is_from_client, source)))


def follow(given: Sequence[ImportedRating], *, user: int, source: str) -> None:
    """What a player or music server now says of these songs, for all contexts, in place of its last word."""
    with history.editing([user]) as edit:
        deletion_times = retractions.find_deleted_ratings([rating.to_identity() for rating in given])
        latest = {}
        for rating in sorted(given, key=lambda rating: rating.rated_at or 0):
            deleted_at = deletion_times.get(rating.to_identity())
            # A client's rating from the second of the deletion may be a new one.
            if not deleted_at or int(deleted_at.timestamp()) <= (rating.rated_at or 0):
                latest[rating.song] = rating
        song_ids = dict(_general(user, list(latest)).values_list("pk", "song"))
        with replacing.edit_versions(Rating, list(song_ids)) as version_sets:
            for pk, song_id in song_ids.items():
                if _replace_client_version(version_sets[pk], latest.pop(song_id).to_version(source, None)):
                    edit.mark_rerated(user, song_id)
        if latest:
            _add_versions({rating[:3]: rating for rating in latest.values()}, source, None, edit)


def _replace_client_version(version_set: replacing.VersionSet, version: Version) -> bool:
    """Replace the earlier version from `version.source`. Return False if `version` only repeats it."""
    is_same_client = partial(_is_from_client, version.source)
    for earlier in filter(is_same_client, version_set.versions):
        if version.whole_seconds <= earlier.whole_seconds:
            if version.value == earlier.value:
                return False
            version = version._replace(time=earlier.time)
    version_set.discard_matching(is_same_client)
    # Clients give whole seconds, so within one second the rating that arrives last is the newest.
    same_second = [
        v.time for v in version_set.versions if v.time and v.whole_seconds == version.whole_seconds
    ]
    if same_second:
        version = version._replace(time=max(same_second) + timedelta.resolution)
    version_set.versions.add(version)
    return True
