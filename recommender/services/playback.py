"""Plays songs from the music server without showing its credentials, and logs what was heard."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from threading import BoundedSemaphore

from django.utils import timezone

from accounts.models import User
from recommender.contexts import unpack
from recommender.engine.context import CLOCK
from recommender.integrations.http import RefusedError, ServiceError, UnavailableError
from recommender.integrations.subsonic import Audio
from recommender.models import Connection, LibraryTrack, Listen, ListenReport, Mix, Song
from recommender.selectors.context import stated_context

from . import connections, history, library, listens, relay

SOURCE = "player"
# A browser asks for the rest of a file and then reads it as the song plays. Given a part, it asks again,
# and holds no thread in between.
LARGEST_PART = 2**20
_RANGE = re.compile(r"bytes=(?:(\d{1,15})-(\d{0,15})|-\d{1,15})", re.ASCII)
_streams = BoundedSemaphore(6)  # half of the web threads, so that a slow server leaves the rest for pages


class Stream:
    """Audio on its way. Closing it frees its place."""

    def __init__(self, audio: Audio, opened: ExitStack) -> None:
        self.status, self.headers, self._chunks, self._opened = *audio, opened

    def __iter__(self) -> Iterator[bytes]:
        with self._opened:
            yield from self._chunks

    def close(self) -> None:
        self._opened.close()


def stream(track: LibraryTrack, byte_range: str) -> Stream:
    if not _streams.acquire(blocking=False):
        raise UnavailableError("It is slow, or too many songs are being fetched at once.")
    with ExitStack() as opened:
        opened.callback(_streams.release)
        try:
            server = connections.subsonic(track.connection)
            audio = opened.enter_context(server.audio(track.remote_id, _bounded(byte_range)))
        except RefusedError:  # the server works, so the file may have been deleted
            library.schedule_resync(track.connection)
            raise
        except ServiceError:
            # A sync finds out what is wrong, and tells whoever can put it right.
            Connection.objects.filter(pk=track.connection_id).update(sync_at=timezone.now())
            raise
        return Stream(audio, opened.pop_all())


def _bounded(byte_range: str) -> str:
    """A range that is not understood is ignored, as HTTP allows."""
    if not (asked := _RANGE.fullmatch(byte_range)):
        return ""
    if not asked[1]:
        return byte_range
    last = int(asked[1]) + LARGEST_PART - 1
    return f"bytes={asked[1]}-{min(last, int(asked[2] or last))}"


def log(*, user: User, song: Song, at: datetime, seconds: int, finished: bool, mix: Mix | None) -> None:
    """Store a play, or extend it if it was already reported while in progress."""
    with history.editing([user.pk]):  # two pages may report the same play concurrently
        if seconds < listens.SHORTEST_PLAY or not _extend_play(user, song, at, seconds):
            _store_play(user, song, at, seconds, finished, mix)


def _extend_play(user: User, song: Song, at: datetime, seconds: int) -> bool:
    """Raise `played_seconds` of the play that began at `at` to `seconds`. Return whether that play exists."""
    tolerance = timedelta(seconds=listens.SHORTEST_PLAY - 1)  # two plays that both count start further apart
    reports = ListenReport.objects.filter(listen__user=user, listen__song=song, source=SOURCE, origin=None)
    if not (
        report := reports.filter(skipped=False, started_at__range=(at - tolerance, at + tolerance)).first()
    ):
        return False
    ListenReport.objects.filter(pk=report.pk, played_seconds__lt=seconds).update(played_seconds=seconds)
    Listen.objects.filter(pk=report.listen_id, played_seconds__lt=seconds).update(played_seconds=seconds)
    return True


def _store_play(user: User, song: Song, at: datetime, seconds: int, finished: bool, mix: Mix | None) -> None:
    """A mix's context fills in what the listener had not stated. A short song heard whole is no skip."""
    of_mix = unpack(mix.context) if mix else {}
    context = {name: value for name, value in of_mix.items() if name not in CLOCK}
    short = seconds < listens.SHORTEST_PLAY
    heard = listens.Submission(
        song.pk,
        at,
        context | stated_context(user, at),
        played_seconds=None if short and finished else seconds,
    )
    if listens.submit([heard], user=user, source=SOURCE).stored and (finished or not short):
        names = {"artist_name": song.credit, "track_name": song.title}
        album = {"release_name": song.album} if song.album else {}
        relay.enqueue(user, [{"listened_at": int(at.timestamp()), "track_metadata": names | album}])
