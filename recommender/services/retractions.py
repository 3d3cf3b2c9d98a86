"""Tombstones of deleted plays and ratings, so that no client or import stores them again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils.crypto import salted_hmac

from recommender import bulk
from recommender.bulk import Epoch
from recommender.models import DeletedReport, FormerRating, FormerReport, Listen, Rating, Song, SongAlias
from recommender.models.replaced import Retraction

DELETED = "deleted since it was first sent"
DIGEST_SALT = "recommender.services.retractions"  # stored digests depend on this value: never change it


class Sent(NamedTuple):
    """The key of the tombstones that were stored for API clients before the formats below existed."""

    user: int
    song: int
    at: datetime
    context: str | None = None  # of a rating

    @property
    def digest(self) -> str:
        return _compute_digest(self.user, self.song, self.at.timestamp(), self.context)


def _compute_digest(*values: object) -> str:
    return salted_hmac(DIGEST_SALT, repr(values), algorithm="sha1").hexdigest()


def _get_song_keys(song_ids: Collection[int]) -> list[tuple[int, str]]:
    """Return (song id, key) for each song's current key and for its keys before a rename or merge."""
    return [
        *Song.objects.filter(pk__in=bulk.among(song_ids)).values_list("pk", "key"),
        *SongAlias.objects.filter(song__in=bulk.among(song_ids)).values_list("song", "key"),
    ]


class RatingIdentity(NamedTuple):
    """Identifies one version of a rating, whichever source gives it."""

    user: int
    song: int
    context: str
    stars: int
    time: datetime | None


def _compute_rating_digest(
    user_id: int, song_key: str, context: str, stars: int, time: datetime | None
) -> str:
    return _compute_digest(user_id, song_key, context, stars, time and time.timestamp())


def record_undone_rating(rating: Rating) -> None:
    """Store a tombstone for the winning version only."""
    _store_rating_tombstones(
        [(rating.user_id, rating.song.key, rating.context, rating.stars, rating.rated_at)]
    )


def record_deleted_ratings(rating_ids: Collection[int]) -> None:
    """Store a tombstone for every version. Call before deleting."""
    key_fields = ("user", "song__key", "context")
    winners = Rating.objects.filter(pk__in=bulk.among(rating_ids))
    formers = FormerRating.objects.filter(current__in=bulk.among(rating_ids))
    _store_rating_tombstones(
        chain(
            winners.values_list(*key_fields, "stars", "rated_at"),
            formers.values_list(*(f"current__{name}" for name in key_fields), "stars", "rated_at"),
        )
    )


def _store_rating_tombstones(rows: Iterable[tuple[Any, ...]]) -> None:
    """A time is also stored in whole seconds, as it comes back from an import of the listener's export."""
    digests = {
        (user_id, _compute_rating_digest(user_id, song_key, context, stars, time))
        for user_id, song_key, context, stars, exact_time in rows
        for time in (exact_time, exact_time and exact_time.replace(microsecond=0))
    }
    Retraction.objects.bulk_create(Retraction(user_id=user_id, digest=digest) for user_id, digest in digests)


def find_users_with_retractions(user_ids: Collection[int]) -> set[int]:
    return set(
        Retraction.objects.filter(user__in=bulk.among(user_ids)).values_list("user", flat=True).distinct()
    )


def find_deleted_ratings(ratings: Sequence[RatingIdentity]) -> dict[RatingIdentity, datetime]:
    """Return the deletion time of each of `ratings` that has a tombstone."""
    deletion_times: dict[RatingIdentity, datetime] = {}
    for user_id in find_users_with_retractions({rating.user for rating in ratings}):
        own_ratings, song_keys = [rating for rating in ratings if rating.user == user_id], defaultdict(list)
        for song_id, key in _get_song_keys({rating.song for rating in own_ratings}):
            song_keys[song_id].append(key)
        by_digest = {
            _compute_rating_digest(user_id, key, *rating[2:]): rating
            for rating in own_ratings
            for key in song_keys[rating.song]
        }
        found = Retraction.objects.filter(user=user_id, digest__in=bulk.among(by_digest)).order_by("made_at")
        deletion_times |= {by_digest[digest]: time for digest, time in found.values_list("digest", "made_at")}
        sent = {r: Sent(user_id, r.song, r.time, r.context) for r in own_ratings if r.time}
        earlier_format = zip(sent, deleted_at(user_id, list(sent.values())), strict=True)
        deletion_times |= {rating: time for rating, time in earlier_format if time}
    return deletion_times


def record_deleted_listens(listen_ids: Collection[int]) -> None:
    """Store a tombstone for each report, including those from before a correction. Call before deleting."""
    report_fields = ("source", "started_at", "played_seconds", "lasted_seconds")
    current_reports = Listen.objects.filter(pk__in=bulk.among(listen_ids)).values_list(
        "pk", "user", "song__key", "skipped", "started_at", *(f"reports__{name}" for name in report_fields)
    )
    former_reports = FormerReport.objects.filter(listen__in=bulk.among(listen_ids)).values_list(
        "listen", "user", "song__key", "skipped", "listen__started_at", *report_fields
    )
    rows = dict.fromkeys(chain(current_reports.order_by("reports__pk"), former_reports))
    DeletedReport.objects.bulk_create(
        DeletedReport(
            user_id=user_id,
            deleted_listen_id=listen_id,
            song_digest=_compute_digest(user_id, song_key),
            source=source or "",  # None if the listen has no report
            started_at=started_at or listen_start,
            skipped=skipped,
            played_seconds=played,
            lasted_seconds=lasted,
        )
        for listen_id, user_id, song_key, skipped, listen_start, source, started_at, played, lasted in rows
    )


class PlayTombstone(NamedTuple):
    user: int
    song: int | None  # None if it is none of the requested songs
    listen_id: int
    source: str
    started_at: int
    skipped: bool
    played_seconds: int | None
    lasted_seconds: int | None
    deleted_at: datetime


def find_play_tombstones(condition: Q, user_song_pairs: Collection[tuple[int, int]]) -> list[PlayTombstone]:
    """Return the tombstones that satisfy `condition`, with the song resolved among `user_song_pairs`."""
    columns = ("deleted_listen_id", "source", Epoch("started_at"), *PlayTombstone._fields[5:])
    rows = DeletedReport.objects.filter(condition).order_by("pk").values_list("user", "song_digest", *columns)
    song_ids = {
        _compute_digest(user_id, key): song_id
        for user_id in {row[0] for row in rows}
        for song_id, key in _get_song_keys({song for user, song in user_song_pairs if user == user_id})
    }
    return [PlayTombstone(user_id, song_ids.get(digest), *values) for user_id, digest, *values in rows]


def deleted_at(user: int, sent: Sequence[Sent]) -> list[datetime | None]:
    """Also under the ids of the songs that have since been merged into theirs."""
    if not (theirs := Retraction.objects.filter(user=user)).exists():
        return [None] * len(sent)
    ids = {each.song: [each.song] for each in sent}
    for song, former_id in SongAlias.objects.filter(song__in=bulk.among(ids)).values_list(
        "song", "former_id"
    ):
        ids[song] += [former_id] if former_id else []
    digests = [[each._replace(song=pk).digest for pk in ids[each.song]] for each in sent]
    found = dict(theirs.filter(digest__in=bulk.among([*chain(*digests)])).values_list("digest", "made_at"))
    return [max((found[digest] for digest in own if digest in found), default=None) for own in digests]
