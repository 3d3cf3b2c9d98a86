"""When two sources' reports are of one play. Nothing here reads or writes the database."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from recommender.engine.history import SOURCES_DIFFER_BY
from recommender.importers.records import SHORTEST_PLAY

from .intervals import FORWARDING_SOURCES, StopReport, build_stop_report

SPAN = 64  # a match lies in a play's own span of this many seconds, or in one beside it
LONGEST_PLAY = 86_400  # seconds, pauses included
LONGEST_PAUSE = 3_600  # seconds, where no source gives both the start and the end


class Play(NamedTuple):
    user: int
    song: int
    spelling: int | None
    started_at: int
    utc_offset: int | None = None
    played_seconds: int | None = None
    skipped: bool = False
    context: str = ""
    lasted_seconds: int | None = None  # from start to end, where the source gives the end

    @property
    def gives_only_end(self) -> bool:
        """Its start is then the end less the time played, which is late by any pause."""
        return is_only_end(self.played_seconds, self.lasted_seconds)

    def get_stop_report(self, source: str) -> StopReport | None:
        return build_stop_report(source, self.started_at, self.played_seconds, self.lasted_seconds)


def is_only_end(played: int | None, lasted: int | None) -> bool:
    return lasted is not None and lasted == played


def is_skip(said: bool | None, played_seconds: int | None) -> bool:
    return bool(said) if played_seconds is None else played_seconds < SHORTEST_PLAY


@dataclass(slots=True)
class Seen:
    """A listen, stored or about to be, and who has reported it."""

    started_at: int
    skipped: bool
    context: str
    id: int = 0
    reports: set[tuple[str, int, int | None]] = field(default_factory=set)  # source, time, import
    stop_reports: tuple[StopReport, ...] = ()
    song_duration: int = 0  # seconds; loaded only where a `StopReport` has no start
    ends: tuple[int, ...] = ()
    start_known: bool = False
    corrected: bool = False  # by its listener, so that no source has anything to add
    deleted_at: float | None = None  # a Unix time for a tombstone, which also has `corrected` set
    timed_by: tuple[str, ...] = ()  # the sources whose time played makes it the skip or play that it is

    def note_length(self, source: str, played_seconds: int | None) -> None:
        if played_seconds is not None and is_skip(None, played_seconds) == self.skipped:
            self.timed_by += (source,)

    def is_other_kind(self, play: Play, source: str) -> bool:
        """A skip and a play that one source has both timed are two, even in the same second."""
        return play.skipped != self.skipped and play.played_seconds is not None and source in self.timed_by

    def was_deleted_before(self, start_time: float) -> bool:
        """A play that starts after the deletion is a new one, unless the deleted play's clock was fast."""
        return self.deleted_at is not None and self.started_at <= self.deleted_at < start_time

    def has_stop(self, stop_report: StopReport | None) -> bool:
        """Whether the source of `stop_report` has reported this stop before, with whatever start."""
        return stop_report is not None and any(
            (each.source, each.stopped_at) == (stop_report.source, stop_report.stopped_at)
            for each in self.stop_reports
        )

    def has_import(self, origin: int | None) -> bool:
        return any(reporter == origin for _, _, reporter in self.reports)

    def mismatch(self, play: Play, source: str) -> int | None:
        """How far off a source's play is from being this listen: less is better, and None is too far."""
        started_at = play.started_at
        own_times = [time for reporter, time, _ in self.reports if reporter == source]
        distance = min(abs(started_at - time) for _, time, _ in self.reports)
        if play.skipped != self.skipped:  # a skip and then a replay, unless one source cannot tell skips
            return None if distance or self.is_other_kind(play, source) else 1
        stop_report = play.get_stop_report(source)
        if stop_report and (
            own_stops := [each.stopped_at for each in self.stop_reports if each.source == source]
        ):
            # A retry has the same stop, but no `playing_now` to give it the same start.
            return (
                -1 if min(abs(stop_report.stopped_at - stop) for stop in own_stops) < SHORTEST_PLAY else None
            )
        if started_at in own_times:
            return -1
        if own_times and abs(started_at - min(own_times)) >= SHORTEST_PLAY:
            return None
        if (stop_report or self.stop_reports) and self._overlaps(play, source, stop_report):
            return 0
        if play.lasted_seconds is not None:  # a source that gives only the end knows nothing of pauses
            distance = min([distance, *(abs(started_at + play.lasted_seconds - end) for end in self.ends)])
        return None if distance > SOURCES_DIFFER_BY else distance

    def _overlaps(self, play: Play, source: str, stop_report: StopReport | None) -> bool:
        """Whether `play` starts within one of `stop_reports`, or this listen starts within `stop_report`."""
        may_be_stop = source in FORWARDING_SOURCES and not stop_report
        if any(
            each.includes_start(play.started_at, self.song_duration, may_be_stop=may_be_stop)
            for each in self.stop_reports
        ):
            return True
        forwarding = FORWARDING_SOURCES - {each.source for each in self.stop_reports}
        return stop_report is not None and any(
            stop_report.includes_start(time, self.song_duration, may_be_stop=reporter in forwarding)
            for reporter, time, _ in self.reports
        )


_Spans = defaultdict[tuple[int, int, int], list[Seen]]


class Log:
    """Listens by listener, song and each span in which a report has them start, or end."""

    def __init__(self) -> None:
        self.starts: _Spans = defaultdict(list)
        self.ends: _Spans = defaultdict(list)
        self.one_sided: _Spans = defaultdict(list)  # stored without a start or an end, by `LONGEST_PAUSE`
        self.has_tombstones = False
        self.timelines: defaultdict[int, list[int]] = defaultdict(list)  # each listener's starts of any song
        self.song_durations: dict[int, int] = {}

    def add_start(self, user: int, song: int, time: int, seen: Seen) -> None:
        self.starts[user, song, time // SPAN].append(seen)

    def add_end(self, user: int, song: int, time: int, seen: Seen) -> None:
        seen.ends += (time,)
        self.ends[user, song, time // SPAN].append(seen)

    def index_stop_reports(self, user: int, song: int, seen: Seen) -> None:
        """Make `near` return `seen` for any start within its stop reports. Requires `song_durations`."""
        seen.song_duration = self.song_durations.get(song, 0)
        for stop_report in seen.stop_reports:
            for span in self._list_spans(song, stop_report):
                self.starts[user, song, span].append(seen)

    def _list_spans(self, song: int, stop_report: StopReport) -> range:
        earliest_start = stop_report.get_earliest_start(self.song_durations.get(song, 0))
        return range(earliest_start // SPAN, stop_report.stopped_at // SPAN + 1)

    def near(self, play: Play) -> list[Seen]:
        found = _around(self.starts, play, play.started_at // SPAN)
        if self.ends and play.lasted_seconds is not None:
            found += _around(self.ends, play, (play.started_at + play.lasted_seconds) // SPAN)
        if play.played_seconds is None and (stop_report := play.get_stop_report("")):
            for span in self._list_spans(play.song, stop_report):
                found += _around(self.starts, play, span)
        return found

    def across_pause(self, play: Play, source: str) -> Iterator[Seen]:
        """Listens that give the start or end that this play lacks, with nothing else heard between."""
        if play.skipped or not (play.gives_only_end or play.lasted_seconds is None):
            return
        timeline = self.timelines[play.user]
        near = _around(self.one_sided, play, play.started_at // LONGEST_PAUSE)
        for seen in sorted(near, key=lambda seen: abs(seen.started_at - play.started_at)):
            times = seen.started_at, play.started_at
            began, latest = times if play.gives_only_end else times[::-1]
            if (
                seen.start_known == play.gives_only_end
                and not seen.was_deleted_before(play.started_at)
                and 0 < latest - began <= LONGEST_PAUSE
                and all(reporter != source for reporter, _, _ in seen.reports)
                and bisect_right(timeline, began + SOURCES_DIFFER_BY)
                >= bisect_left(timeline, latest - SOURCES_DIFFER_BY)
            ):
                yield seen


def _around(spans: _Spans, play: Play, span: int) -> list[Seen]:
    user, song, get = play.user, play.song, spans.get
    return [*get((user, song, span - 1), ()), *get((user, song, span), ()), *get((user, song, span + 1), ())]


def closest_match(near: list[Seen], play: Play, source: str) -> Seen | None:
    """Ties go to the earliest listen, so that the plays of a repeated song pair up in order."""
    match, least = None, (SPAN, 0)
    for seen in near:
        mismatch = seen.mismatch(play, source)
        if mismatch is not None and (mismatch, seen.started_at) < least:
            match, least = seen, (mismatch, seen.started_at)
    return match


def exact_match(near: list[Seen], play: Play, source: str, origin: int | None) -> Seen | None:
    """For plays that their import has told apart already: two of its own are one only in the same second."""
    near = sorted(
        (seen for seen in near if not seen.is_other_kind(play, source)),
        key=lambda seen: seen.skipped != play.skipped,
    )
    unclaimed = [seen for seen in near if not seen.has_import(origin)]
    same_second = (seen for seen in near if seen.started_at == play.started_at)
    reported = (seen for seen in near if any(time == play.started_at for _, time, _ in seen.reports))
    return next(same_second, None) or next(reported, None) or closest_match(unclaimed, play, source)
