"""Reads for the ListenBrainz protocol, which names a song by a MusicBrainz id or by an id of the server's."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet

from accounts.models import User
from recommender.bulk import Epoch
from recommender.importers.records import Spelling
from recommender.integrations import values
from recommender.models import Listen, ListenReport, Rating, SongSpelling

from . import songs
from .visibility import build_visibility_filter

MBID = "mbid:"
STARS = {1: 5, -1: 1}  # for a love and a hate


def msid(song_id: int) -> str:
    return str(UUID(int=song_id))


def song_of_msid(user: User, given: str) -> int | None:
    pk = UUID(given).int
    return song.pk if (song := songs.by_id([pk], user).get(pk)) else None


def song_of_mbid(user: User, mbid: str) -> int | None:
    """Sources disagree about these ids, so a song that the listener has played comes first."""
    played = Exists(Listen.objects.filter(user=user, song=OuterRef("song")))
    named = SongSpelling.objects.filter(build_visibility_filter(user, "song"), source_ids=MBID + mbid)
    return named.order_by(played.desc(), "pk").values_list("song", flat=True).first()


def mbids(song_ids: Collection[int]) -> dict[int, str]:
    named = SongSpelling.objects.filter(song__in=song_ids, source_ids__contains=MBID).order_by("-pk")
    return {song: _mbid(ids) for song, ids in named.values_list("song", "source_ids")}


def plays(user: User) -> QuerySet[Listen]:
    """The protocol knows no skips."""
    return user.listen_set.filter(skipped=False)


def page_of_plays(
    user: User, *, after: datetime | None, before: datetime | None, count: int
) -> list[tuple[Listen, Spelling]]:
    """Newest first, each as it was first reported. Given `after`, the ones that follow it directly."""
    found = plays(user).select_related("song")
    found = found.filter(started_at__gt=after) if after else found
    found = found.filter(started_at__lt=before) if before else found
    if after:
        page = list(found.order_by("started_at", "id")[:count])[::-1]
    else:
        page = list(found.order_by("-started_at", "-id")[:count])
    reports = ListenReport.objects.filter(listen__in=page).select_related("spelling").order_by("-pk")
    spelled = {
        report.listen_id: Spelling(given.artist, given.title, given.album, _mbid(given.source_ids))
        for report in reports
        if (given := report.spelling)
    }
    return [
        (play, spelled.get(play.pk) or Spelling(play.song.credit, play.song.title, play.song.album))
        for play in page
    ]


def get_stop_timestamps(listens: Collection[Listen], source: str) -> dict[int, int]:
    """Return, by listen id, the Unix time of the stop that `source` reported."""
    reports = ListenReport.objects.filter(listen__in=listens, source=source, lasted_seconds__isnull=False)
    return dict(reports.values_list("listen", Epoch("started_at") + F("lasted_seconds")))


def verdicts(user: User, scores: Collection[int]) -> QuerySet[Rating]:
    """The ratings for all contexts that amount to these scores."""
    ratings = user.rating_set.filter(context="", stars__in=[STARS[score] for score in scores])
    return ratings.select_related("song").order_by(*Rating.NEWEST_FIRST)


def _mbid(source_ids: str) -> str:
    return values.uuid(source_ids.partition(MBID)[2].partition(" ")[0])
