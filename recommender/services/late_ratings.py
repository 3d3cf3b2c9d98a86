"""Ratings that a client kept while it was offline, and may send more than once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.core.exceptions import ValidationError

from accounts.models import User
from recommender import bulk
from recommender.contexts import pack
from recommender.engine.context import Context
from recommender.importers.records import Spelling
from recommender.models import Rating
from recommender.selectors.context import stated_contexts

from . import catalogue, history, replacing, retractions
from .history import Counts
from .ratings import SUPERSEDED
from .replacing import Version


class Submission(NamedTuple):
    """A rating as a client gives it. Without a context, it takes the one that held when it was made."""

    song: int | Spelling
    stars: int
    rated_at: datetime
    context: Context | None = None


def submit_one(submission: Submission, *, user: User, source: str) -> tuple[Rating, bool]:
    """The rating that now counts, which may be a later one, and whether it is the first in its context."""
    if reason := history.implausible(submission.rated_at.timestamp()):
        raise ValidationError({"rated_at": f"That is a {reason}."})
    (given,) = _as_ratings([submission], user, source)
    same = user.rating_set.filter(song=given.song_id, context=given.context)
    with history.editing([user.pk]):
        is_first = not same.exists()
        if _store([given], user).skipped[retractions.DELETED]:
            raise ValidationError({"rated_at": f"That rating was {retractions.DELETED}."})
        return same.get(), is_first


def submit(submissions: Sequence[Submission], *, user: User, source: str) -> Counts:
    usable, counts = history.plausible(submissions, lambda submission: submission.rated_at)
    counts.add(_store(list(_as_ratings(usable, user, source)), user))
    return counts


def _store(given: list[Rating], user: User) -> Counts:
    """Keep each rating as a version. One with a stored time is a resend; of equals given, the last counts."""
    with history.editing([user.pk]) as edit:
        deleted = retractions.find_deleted_ratings([_get_identity(rating) for rating in given])
        kept = [rating for rating in given if _get_identity(rating) not in deleted]
        additions: defaultdict[tuple[int, str], dict[datetime | None, Version]] = defaultdict(dict)
        for rating in kept:
            additions[_key(rating)][rating.rated_at] = _get_version(rating)
        rows = user.rating_set.filter(song__in=bulk.among({song for song, _ in additions}))
        ids = {row[:2]: row[2] for row in rows.values_list("song", "context", "pk") if row[:2] in additions}
        new = {_key(rating): rating for rating in kept if _key(rating) not in ids}
        ids |= {_key(rating): rating.pk for rating in Rating.objects.bulk_create(new.values())}
        winning_stars, stored_count = {}, 0
        with replacing.edit_versions(Rating, list(ids.values())) as version_sets:
            for key, pk in ids.items():
                version_set = version_sets[pk]
                known_times = {version.time for version in version_set.versions if version.origin is None}
                version_set.versions |= {v for time, v in additions[key].items() if time not in known_times}
                previous, winner = version_set.previous_winner, version_set.find_winner()
                winning_stars[key] = winner.value
                if key in new or (previous.value, previous.time) != (winner.value, winner.time):
                    stored_count += 1
                    edit.mark_rerated(user.pk, key[0])
    superseded_count = sum(rating.stars != winning_stars[_key(rating)] for rating in kept)
    skipped = Counter({SUPERSEDED: superseded_count, retractions.DELETED: len(given) - len(kept)})
    return Counts(stored_count, len(kept) - stored_count - superseded_count, +skipped)


def _as_ratings(submissions: Sequence[Submission], user: User, source: str) -> Iterator[Rating]:
    songs = catalogue.songs_meant([submission.song for submission in submissions], user)
    held = stated_contexts(user, [submission.rated_at for submission in submissions])
    for (song, stars, at, context), context_then in zip(submissions, held, strict=True):
        song_id, spelling = songs[song]
        yield Rating(
            user=user,
            song_id=song_id,
            context=pack(context_then if context is None else context),
            stars=stars,
            rated_at=at.astimezone(UTC),
            utc_offset=history.local_offset(at),
            source=source,
            spelling_id=spelling,
        )


def _key(rating: Rating) -> tuple[int, str]:
    return rating.song_id, rating.context


def _get_version(rating: Rating) -> Version:
    return Version(*(getattr(rating, name) for name in replacing.COLUMNS[Rating]))


def _get_identity(rating: Rating) -> retractions.RatingIdentity:
    return retractions.RatingIdentity(rating.user_id, *_key(rating), rating.stars, rating.rated_at)
