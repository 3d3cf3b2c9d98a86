"""Syncs a listener's library from the music server, one page at a time, so that it survives a restart.

A sync lists the songs, by a search or else by album, and then calls getSong for each stored track that was
not listed. A failed search can look like an empty one, so one listing alone removes nothing. A track is
removed when getSong answers "not found", or when two consecutive complete listings lack it: Navidrome's
getSong also succeeds for deleted files.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from recommender import announcements, bulk
from recommender.importers.records import Record
from recommender.integrations.http import UnavailableError
from recommender.integrations.subsonic import Subsonic, Track
from recommender.models import Connection, LibraryTrack, Mix
from recommender.selectors import outlets
from recommender.selectors.subtitles import match_scrobbled_titles

from . import connections, history, ratings
from .entries import Cataloguer

SOURCE = "subsonic"
SYNC_EVERY = timedelta(hours=6)
RESYNC_DELAY = timedelta(minutes=10)  # after a sync, when a track appears to be missing
LARGEST_LIBRARY = 500_000
CHECKS_A_STEP = 8
STARRED = 5  # the stars of a song that is starred and not rated


class Stage(StrEnum):
    SEARCH = "search"
    ALBUMS = "albums"
    CHECK = "check"


def step(connection: Connection) -> None:
    server, state = connections.subsonic(connection), connection.sync_state
    if not state:
        server.sign_in()
        _start_sync(connection, sends_password=server.sends_password)
    elif state["stage"] == Stage.CHECK:
        _check(connection, server)
    else:
        _save(connection, sync_state=state | _read_page(connection, server))


def schedule_resync(connection: Connection) -> None:
    """Bring the next sync forward to RESYNC_DELAY after the last one."""
    if connection.synced_at:
        sync_at = connection.synced_at + RESYNC_DELAY
        Connection.objects.filter(pk=connection.pk, sync_at__gt=sync_at).update(sync_at=sync_at)


@transaction.atomic
def _start_sync(connection: Connection, *, sends_password: bool) -> None:
    """Call after a successful sign-in. A library that belongs to another account is deleted."""
    # A resync schedules no further one, or a server with unstable paging would be listed continuously.
    is_resync = bool(
        connection.listed_at and _get_tracks_unlisted_since(connection, connection.listed_at).exists()
    )
    state = {"began": timezone.now().isoformat(), "is_resync": is_resync, **_start_of(Stage.SEARCH)}
    is_current = _save(connection, sends_password=sends_password, sync_state=state, library_account=None)
    if is_current and connection.library_account not in (None, [connection.address, connection.username]):
        connection.tracks.all().delete()
        _save(connection, synced_at=None, listed_at=None)


def _start_of(stage: Stage) -> dict[str, Any]:
    return {"stage": stage, "offset": 0, "previous": None}


def _save(connection: Connection, **fields: Any) -> bool:
    """Update `fields` and return True, unless the credentials were replaced: those start their own sync."""
    return bool(Connection.objects.filter(pk=connection.pk, secret=connection.secret).update(**fields))


def _read_page(connection: Connection, server: Subsonic) -> dict[str, Any]:
    """Store the next page, and say where to go on from."""
    stage, offset, previous = (connection.sync_state[name] for name in ("stage", "offset", "previous"))
    page = server.songs(offset) if stage == Stage.SEARCH else server.songs_by_album(offset)
    repeats = page.ids[:1] == previous and len(page.ids) > 1  # the server ignores the offset
    if stage == Stage.SEARCH and (repeats or not (page.ids or offset)):
        return _start_of(Stage.ALBUMS)
    completeness = {} if page.is_complete else {"is_incomplete": True}
    if not page.ids:
        return _start_of(Stage.CHECK) | completeness
    if repeats or offset >= LARGEST_LIBRARY:
        raise UnavailableError(f"Its list of songs does not end, or has more than {LARGEST_LIBRARY:,}.")
    _store(connection, list({track.id: track for track in page.tracks}.values()))
    return {"offset": offset + len(page.ids), "previous": page.ids[:1]} | completeness


def _get_tracks_unlisted_since(connection: Connection, since: datetime) -> QuerySet[LibraryTrack]:
    return connection.tracks.filter(seen_at__lt=since)


def _check(connection: Connection, server: Subsonic) -> None:
    """Check the next tracks that this sync did not list. `offset` is the last primary key checked."""
    state = connection.sync_state
    began = datetime.fromisoformat(state["began"])
    unchecked = _get_tracks_unlisted_since(connection, began).filter(pk__gt=state["offset"])
    if connection.listed_at and not state.get("is_incomplete"):
        unchecked = unchecked.filter(seen_at__gte=connection.listed_at)  # `_finish` removes the others
    if tracks := list(unchecked.order_by("pk")[:CHECKS_A_STEP]):
        lost_ids = [track.pk for track in tracks if server.has_lost(track.remote_id)]
        connection.tracks.filter(pk__in=lost_ids).delete()
        _save(connection, sync_state=state | {"offset": tracks[-1].pk})
    else:
        _finish(connection, listed_at=None if state.get("is_incomplete") else began)


@transaction.atomic
def _finish(connection: Connection, *, listed_at: datetime | None) -> None:
    """End the sync. `listed_at` is the start of its listing, or None if that was incomplete."""
    now, previous_listed_at = timezone.now(), connection.listed_at
    schedule = {"synced_at": now, "sync_at": now + SYNC_EVERY}
    if not _save(connection, sync_state={}, listed_at=listed_at or previous_listed_at, **schedule):
        return
    if listed_at:
        if previous_listed_at:
            _get_tracks_unlisted_since(connection, previous_listed_at).delete()
        if (
            not connection.sync_state.get("is_resync")
            and _get_tracks_unlisted_since(connection, listed_at).exists()
        ):
            _save(connection, sync_at=now + RESYNC_DELAY)
    _update_mixes(connection, now)
    announcements.context_changed(connection.user_id)  # open pages gain their play buttons


def _update_mixes(connection: Connection, now: datetime) -> None:
    """Resend every playlist, and refill the playable-only mixes that the library no longer covers."""
    mixes = Mix.objects.filter(user=connection.user_id)
    mixes.update(sent=False)  # their songs may have come, gone, or got new ids
    if not connection.tracks.exists():  # `playable` has no effect without a library
        return
    for mix in mixes.filter(playable=True).select_related("user"):
        if not connection.synced_at or outlets.of_mix(mix).missing:
            mixes.filter(pk=mix.pk).update(refresh_at=now)


@transaction.atomic
def _store(connection: Connection, tracks: Sequence[Track]) -> None:
    spellings = match_scrobbled_titles([track.spelling for track in tracks])
    records = [
        Record(0, each, features=track.features) for each, track in zip(spellings, tracks, strict=True)
    ]
    cataloguer = Cataloguer(extend_tags=False)
    songs = cataloguer.add(records, [connection.user_id] * len(records)).songs
    known = connection.tracks.filter(remote_id__in=bulk.among([track.id for track in tracks]))
    earlier = {row[0]: row[1:] for row in known.values_list("remote_id", "song", "stars")}
    now, rows, rated, unrated = timezone.now(), [], [], set()
    for track, (song, spelling) in zip(tracks, songs, strict=True):
        stars = track.rating or STARRED * track.starred
        rows.append(
            LibraryTrack(
                connection=connection,
                remote_id=track.id,
                song_id=song,
                path=track.path,
                stars=stars,
                seen_at=now,
            )
        )
        old_song, old_stars = earlier.get(track.id, (song, stars))
        is_new = track.id not in earlier or song != old_song  # retagged, it takes its rating along
        # Only a change there counts, so that a sync does not undo what the listener has since said here.
        if stars and (is_new or stars != old_stars):
            at = now if stars != old_stars else None if track.rating else track.starred_at
            time = int(at.timestamp()) if at and not history.implausible(at.timestamp()) else None
            rated.append(ratings.ImportedRating(connection.user_id, song, "", spelling, stars, time, None))
        if old_stars and (is_new or not stars):
            unrated.add(old_song)
    LibraryTrack.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["connection", "remote_id"],
        update_fields=["song", "path", "stars", "seen_at"],
    )
    if rated:
        ratings.follow(rated, user=connection.user_id, source=SOURCE)
    if unrated:
        unrated -= set(connection.tracks.filter(song__in=unrated, stars__gt=0).values_list("song", flat=True))
        ratings.withdraw(user=connection.user_id, songs=unrated, source=SOURCE)
    cataloguer.merge_duets()
