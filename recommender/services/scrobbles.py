"""Stores what players report through the ListenBrainz protocol."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from accounts import services as accounts
from accounts.models import Token, User
from recommender.importers.listen_documents import JELLYFIN, SUBSONIC_SERVERS, Scrobble
from recommender.importers.records import MAX_SOURCE_LENGTH, Features, Spelling
from recommender.models import Scrobbler
from recommender.selectors.joint_credits import split_comma_joined_artists
from recommender.selectors.subtitles import match_library_titles

from . import catalogue, feedback, listens, relay
from .history import Counts
from .playing_now import PlayingNowLog
from .scrobbled_credits import merge_joint_credits

USUAL_LENGTH = 600  # seconds for which a song of unknown length counts as playing


@transaction.atomic
def add_scrobbler(*, user: User, name: str) -> str:
    """A token for a player. It is listed at once, so that its first play can be watched for."""
    token, secret = accounts.issue_token(user=user, name=name)
    Scrobbler.objects.create(token=token)
    return secret


def heard_from(token: Token, **news: Any) -> None:
    Scrobbler.objects.update_or_create(token=token, defaults={"heard_at": timezone.now(), **news})


@transaction.atomic
def now_playing(token: Token, spelling: Spelling, seconds: float | None) -> None:
    now, log = timezone.now(), _lock_playing_now_log(token)
    log.append(spelling, int(now.timestamp()))
    until = now + timedelta(seconds=seconds or USUAL_LENGTH)
    heard_from(token, playing=spelling._asdict(), playing_until=until, playing_now_log=log.entries)


def get_source_name(client: str) -> str:
    """Each client is a source of its own, so a play that two of them report is counted once."""
    return f"{feedback.SOURCE} {slugify(client)}"[:MAX_SOURCE_LENGTH].strip()


def submit(token: Token, scrobbles: Sequence[Scrobble], *, problem: str) -> None:
    user, received_at = token.user, int(timezone.now().timestamp())
    spellings = _match_spellings(user, scrobbles)
    with transaction.atomic():
        log = _lock_playing_now_log(token)
        by_source: defaultdict[str, list[listens.Submission]] = defaultdict(list)
        for scrobble, spelling in zip(scrobbles, spellings, strict=True):
            start, elapsed = log.resolve_start(scrobble, received_at)
            submission = listens.Submission(
                spelling,
                datetime.fromtimestamp(start, UTC),
                played_seconds=scrobble.played_seconds,
                lasted_seconds=elapsed,
            )
            by_source[get_source_name(scrobble.client)].append(submission)
        counts = Counts()
        for source, submissions in by_source.items():
            counts.add(listens.submit(submissions, user=user, source=source))
        if (
            counts.stored
        ):  # not what is sent again, or two instances that relay to each other would never stop
            played = (each for each in scrobbles if not listens.is_skip(None, each.played_seconds))
            relay.enqueue(user, (scrobble.document for scrobble in played))
        news: dict[str, Any] = {"problem": problem, "playing_now_log": log.entries}
        if scrobbles:
            newest = max(scrobbles, key=lambda scrobble: scrobble.listened_at).spelling
            news["last_play"] = f"{newest.artist} – {newest.title}"
        heard_from(token, **news)
    feedback.apply_pending_feedback({spelling.mbid for spelling in spellings if spelling.mbid})


def _match_spellings(user: User, scrobbles: Sequence[Scrobble]) -> list[Spelling]:
    """Return the spelling to store for each scrobble, and prepare its song for the matching of plays."""
    split_artists = cache(partial(split_comma_joined_artists, user))
    spellings = [
        split_artists(each.spelling, each.artist_mbid_count)
        if each.client == JELLYFIN and not each.has_artist_list
        else each.spelling
        for each in scrobbles
    ]
    spellings = match_library_titles(user, spellings)
    pairs = list(zip(spellings, scrobbles, strict=True))
    merge_joint_credits(user, dict.fromkeys((spelling, each.artist_name) for spelling, each in pairs))
    # A play whose start is unknown is matched within the duration of its song.
    durations = {spelling: each.duration for spelling, each in pairs if each.client in SUBSONIC_SERVERS}
    if songs := catalogue.songs_meant([spelling for spelling in durations if durations[spelling]], user):
        catalogue.fill_gaps(
            [
                (songs[each].song, "", Features(duration=durations[each]))
                for each in durations
                if each in songs
            ]
        )
    return spellings


def _lock_playing_now_log(token: Token) -> PlayingNowLog:
    scrobbler, _ = Scrobbler.objects.select_for_update().get_or_create(token=token)
    return PlayingNowLog(scrobbler.playing_now_log)
