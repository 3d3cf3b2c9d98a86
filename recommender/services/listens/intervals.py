"""Matches a scrobble whose timestamp is the stop of the play with another source's start time."""

from typing import NamedTuple

from recommender.engine.history import SOURCES_DIFFER_BY
from recommender.importers.exports import kinds, lastfm_csv
from recommender.importers.records import SHORTEST_PLAY

CLOCK_TOLERANCE_SECONDS = 5
# These services store a scrobbler's timestamp unchanged, so their "start" can be the stop.
FORWARDING_SOURCES = {lastfm_csv.FORMAT, lastfm_csv.MINUTES_FORMAT, kinds.LISTENBRAINZ, "maloja"}


class StopReport(NamedTuple):
    """A report with `lasted_seconds` and no `played_seconds`. If the former is 0, its start is unknown."""

    source: str
    started_at: int
    stopped_at: int

    def get_earliest_start(self, song_duration: int) -> int:
        return self.started_at - song_duration if self.started_at == self.stopped_at else self.started_at

    def includes_start(self, time: int, song_duration: int, *, may_be_stop: bool) -> bool:
        """Whether another source's start `time` lies within this play. One at the stop is the next play."""
        latest = self.stopped_at + (CLOCK_TOLERANCE_SECONDS if may_be_stop else -SHORTEST_PLAY)
        return self.get_earliest_start(song_duration) - SOURCES_DIFFER_BY <= time <= latest


def build_stop_report(
    source: str, started_at: int, played: int | None, lasted: int | None
) -> StopReport | None:
    return (
        StopReport(source, started_at, started_at + lasted) if lasted is not None and played is None else None
    )
