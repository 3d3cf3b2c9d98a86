"""Recovers the start of a play from a token's `playing_now` requests, when `listened_at` is the stop."""

from itertools import takewhile
from typing import NamedTuple

from recommender.identity import digest, words
from recommender.importers.listen_documents import JELLYFIN, SUBSONIC_SERVERS, Scrobble
from recommender.importers.records import SHORTEST_PLAY, Spelling

from .listens import LONGEST_PAUSE

MAX_ENTRIES = 100
LATENCY_SECONDS = 5  # between an event on the client and the arrival of its request
MAX_HEARTBEAT_SECONDS = 90  # Navidrome repeats `playing_now` on each progress report of its player


class Timing(NamedTuple):
    started_at: int
    elapsed_seconds: int | None  # to `listened_at`; None if that is the start, 0 if it may be either end


class PlayingNowLog:
    """Holds `Scrobbler.playing_now_log`. An entry is removed once a scrobble of its play has arrived."""

    def __init__(self, entries: list[tuple[str, int]]) -> None:
        self.entries = entries

    def append(self, spelling: Spelling, received_at: int) -> None:
        self.entries = [*self.entries, (_get_key(spelling), received_at)][-MAX_ENTRIES:]

    def resolve_start(self, scrobble: Scrobble, received_at: int) -> Timing:
        """Return the timing of `scrobble`, and remove its song's entries up to that play."""
        key, stamp = _get_key(scrobble.spelling), scrobble.listened_at
        if scrobble.client in (JELLYFIN, *SUBSONIC_SERVERS) and not self._is_start(scrobble, received_at):
            start = self._find_start(scrobble)
            if start is None:
                start = stamp - (scrobble.duration or 0) if scrobble.client == JELLYFIN else stamp
            timing, consumed_until = Timing(start, stamp - start), stamp - LATENCY_SECONDS
        else:
            timing, consumed_until = Timing(stamp, None), stamp + LATENCY_SECONDS
        self.entries = [(each, time) for each, time in self.entries if each != key or time > consumed_until]
        return timing

    def _is_start(self, scrobble: Scrobble, received_at: int) -> bool:
        """Whether `playing_now` arrived at `listened_at`, and the scrobble clearly after it."""
        key, stamp = _get_key(scrobble.spelling), scrobble.listened_at
        return (
            scrobble.client != JELLYFIN
            and received_at - stamp > 2 * LATENCY_SECONDS
            and any(each == key and abs(time - stamp) <= LATENCY_SECONDS for each, time in self.entries)
        )

    def _find_start(self, scrobble: Scrobble) -> int | None:
        """Return the time of the first `playing_now` of the play that stopped at `listened_at`."""
        key, stop, duration = _get_key(scrobble.spelling), scrobble.listened_at, scrobble.duration or 0
        # With a crossfade, the next song is announced before this one stops.
        earlier = (
            (each, time)
            for each, time in reversed(self.entries)
            if time < stop - (LATENCY_SECONDS if each == key else SHORTEST_PLAY)
        )
        times = [time for _, time in takewhile(lambda entry: entry[0] == key, earlier)]
        if not times or stop - times[0] > duration + LONGEST_PAUSE:
            return None
        start = times[0]
        for time in [] if scrobble.client == JELLYFIN else times[1:]:  # Jellyfin announces only a start
            may_be_resumption = stop - start < duration - LATENCY_SECONDS
            if start - time > (LONGEST_PAUSE if may_be_resumption else MAX_HEARTBEAT_SECONDS):
                break
            start = time
        return start


def _get_key(spelling: Spelling) -> str:
    """Omits the artist, which Jellyfin spells differently depending on whether MusicBrainz responds."""
    return digest(words(spelling.title))
