"""Stores plays: each as a new listen, or as one more report of a listen that is there."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from django.db.models import Q, Value

from recommender import bulk
from recommender.bulk import Epoch
from recommender.models import FormerReport, Listen, ListenReport, PlayTotal, Song

from .. import history, replacing, retractions
from ..history import Counts
from .intervals import build_stop_report
from .matching import (
    LONGEST_PAUSE,
    LONGEST_PLAY,
    SPAN,
    Log,
    Play,
    Seen,
    closest_match,
    exact_match,
    is_only_end,
)


def record(
    plays: Sequence[Play],
    *,
    source: str,
    origin: int | None = None,
    exact: bool = False,
    listen_times: Mapping[Play, int] | None = None,
    precise_starts: Mapping[Play, float] | None = None,
) -> Counts:
    """Store the plays that are new, and for every play this source's own report of it.

    With `exact`, the plays have been told apart already: two of them are one only in the same second.
    `listen_times` gives, for those that are further reports of a listen, that listen's own time.
    A play that matches a tombstone is skipped. `precise_starts` gives Unix times with fractions, which
    order a play and a deletion within one second.
    """
    given_count, precise_starts = len(plays), precise_starts or {}
    if not (plays := _drop_retracted(plays, precise_starts)):
        return Counts(skipped=+Counter({retractions.DELETED: given_count}))
    with history.editing(play.user for play in plays) as edit:
        log = _stored_around(plays, listen_times.values() if listen_times else ())
        new: list[tuple[Play, Seen]] = []
        reports: list[tuple[Play, Seen]] = []
        matches: list[Seen] = []
        for report in sorted(plays, key=lambda play: (play.user, play.started_at)):
            play = report
            if listen_times and report in listen_times:
                play = report._replace(started_at=listen_times[report], lasted_seconds=None)
            near = log.near(play)
            if log.has_tombstones:
                start_time = precise_starts.get(play, play.started_at)
                near = [seen for seen in near if not seen.was_deleted_before(start_time)]
            seen = exact_match(near, play, source, origin) if exact else closest_match(near, play, source)
            if seen is None:
                seen = Seen(play.started_at, play.skipped, play.context)
                log.add_start(play.user, play.song, play.started_at, seen)
                new.append((play, seen))
            elif play.context:
                _fill_context(seen, play, play.context, edit)
            matches.append(seen)
            is_retry = origin is None and seen.has_stop(report.get_stop_report(source))
            if not is_retry and (source, report.started_at, origin) not in seen.reports:
                seen.reports.add((source, report.started_at, origin))
                seen.note_length(source, report.played_seconds)
                reports.append((report, seen))
        if log.one_sided:  # last, so that a pause takes no listen that another play matches outright
            new = _join_paused(new, log, source, origin if exact else None, edit)
        _insert_listens(new, edit)
        if origin and new:
            _recount_totals({(play.user, play.song) for play, _ in new}, edit)
        bulk.insert(
            ListenReport,
            ["listen", "source", "origin", *Play._fields[2:]],
            [(seen.id, source, origin, *play[2:]) for play, seen in reports if not seen.corrected],
        )
    deleted_count = sum(seen.deleted_at is not None for seen in matches)
    skipped = +Counter({retractions.DELETED: deleted_count + given_count - len(plays)})
    return Counts(len(new), len(plays) - len(new) - deleted_count, skipped)


def _drop_retracted(plays: Sequence[Play], precise_starts: Mapping[Play, float]) -> list[Play]:
    """Return `plays` without those that have a `Retraction`, which knows only the song and the second."""
    retracted = set()
    for user_id in retractions.find_users_with_retractions({play.user for play in plays}):
        own = [play for play in plays if play.user == user_id]
        sent = [retractions.Sent(user_id, p.song, datetime.fromtimestamp(p.started_at, UTC)) for p in own]
        for play, deleted_at in zip(own, retractions.deleted_at(user_id, sent), strict=True):
            # One that began after the deletion, in the same second, is another.
            if deleted_at and deleted_at.timestamp() >= precise_starts.get(play, play.started_at):
                retracted.add(play)
    return [play for play in plays if play not in retracted] if retracted else list(plays)


def corrected_into(play: Play, source: str) -> int | None:
    """The id of the corrected listen that this play is an account of."""
    seen = closest_match(_stored_around([play], ()).near(play), play, source)
    return seen.id if seen and seen.corrected and seen.deleted_at is None else None


def _recount_totals(played: set[tuple[int, int]], edit: history.Edit) -> None:
    """Plays of the past may be among those that a total counts: see `facts.counted_once`."""
    for pair in played.intersection(replacing.around(PlayTotal, played).values_list("user", "song")):
        edit.mark_stale(*pair)


def _fill_context(seen: Seen, play: Play, context: str, edit: history.Edit) -> None:
    if context and not (seen.context or seen.corrected):
        seen.context = context
        if seen.id:
            Listen.objects.filter(pk=seen.id).update(context=context)
            edit.mark_stale(play.user, play.song)


def _join_paused(
    new: list[tuple[Play, Seen]], log: Log, source: str, told_apart: int | None, edit: history.Edit
) -> list[tuple[Play, Seen]]:
    """The listens that are still new. The others take the id of the stored one that they are part of."""
    for play, _ in new:
        log.timelines[play.user].append(play.started_at)
    for timeline in log.timelines.values():
        timeline.sort()
    for play, seen in new:
        for stored in log.across_pause(play, source):
            if not (told_apart and stored.has_import(told_apart)):
                seen.id, seen.corrected, seen.deleted_at = stored.id, stored.corrected, stored.deleted_at
                stored.reports |= seen.reports
                _fill_context(stored, play, seen.context, edit)
                break
    return [(play, seen) for play, seen in new if not seen.id]


def _stored_around(plays: Sequence[Play], more_times: Iterable[int]) -> Log:
    times = [*(play.started_at for play in plays), *more_times]
    reach = LONGEST_PLAY + SPAN  # a pause puts a listen's reports this far from its own time
    window = [datetime.fromtimestamp(time, UTC) for time in (min(times) - reach, max(times) + reach)]
    # Not narrowed by song: a database may then probe every pair of listener and song.
    nearby = Q(user__in={play.user for play in plays}, started_at__range=window)
    listen = ("user", "song", "skipped", Epoch("started_at"))
    stored = Listen.objects.filter(nearby).values_list(
        *("pk", Value(0), *listen, "context", "reports__source", Epoch("reports__started_at")),
        *("reports__origin", "reports__played_seconds", "reports__lasted_seconds"),
    )
    # A corrected listen is also where each source had it.
    former = FormerReport.objects.filter(nearby).values_list(
        *("listen", "pk", *listen, Value(""), "source", Epoch("started_at")),
        *(Value(0), "played_seconds", "lasted_seconds"),
    )
    pairs = {(play.user, play.song) for play in plays}
    log = Log()
    by_id: dict[tuple[int, Hashable], tuple[int, int, Seen]] = {}
    tombstones = retractions.find_play_tombstones(nearby, pairs)
    deletion_times = {tombstone.listen_id: tombstone.deleted_at.timestamp() for tombstone in tombstones}
    log.has_tombstones = bool(tombstones)
    for row in chain(stored, former, map(_format_tombstone_row, tombstones)):
        pk, former_id, user, song, skipped, started_at, context, source, time, origin, played, lasted = row
        log.timelines[user].append(started_at)
        if (user, song) in pairs:
            if (pk, former_id) not in by_id:
                by_id[pk, former_id] = user, song, Seen(started_at, skipped, context, pk)
            seen = by_id[pk, former_id][2]
            seen.corrected |= bool(former_id) or source == ListenReport.CORRECTION
            time = started_at if time is None else time  # a listen may have no report
            seen.reports.add((source, time, origin))
            seen.note_length(source, played)
            seen.start_known |= not is_only_end(played, lasted)
            log.add_start(user, song, time, seen)
            if lasted is not None:
                log.add_end(user, song, time + lasted, seen)
                if stop_report := build_stop_report(source, time, played, lasted):
                    seen.stop_reports += (stop_report,)
    _index_stop_reports(log, by_id.values(), plays)
    for user, song, seen in by_id.values():
        seen.deleted_at = deletion_times.get(seen.id)
        if not (seen.skipped or (seen.start_known and seen.ends)):
            log.one_sided[user, song, seen.started_at // LONGEST_PAUSE].append(seen)
    return log


def _format_tombstone_row(tombstone: retractions.PlayTombstone) -> tuple[Any, ...]:
    """Return `tombstone` as a former report. One play's tombstones share a group for each song and kind."""
    user, song, listen_id, source, started_at, skipped, played, lasted, _ = tombstone
    group = song, skipped
    return listen_id, group, user, song, skipped, started_at, "", source, started_at, 0, played, lasted


def _index_stop_reports(log: Log, stored: Collection[tuple[int, int, Seen]], plays: Sequence[Play]) -> None:
    """Load the durations of the songs that have a report without a start, and index `stored` by them."""
    song_ids = {play.song for play in plays if play.lasted_seconds == 0 and play.played_seconds is None} | {
        song for _, song, seen in stored for each in seen.stop_reports if each.started_at == each.stopped_at
    }
    durations = Song.objects.filter(pk__in=bulk.among(song_ids)).values_list("pk", "duration")
    log.song_durations = {pk: int(min(seconds, LONGEST_PLAY)) for pk, seconds in durations if seconds}
    for user, song, seen in stored:
        if seen.stop_reports or song in song_ids:
            log.index_stop_reports(user, song, seen)


def _insert_listens(new: list[tuple[Play, Seen]], edit: history.Edit) -> None:
    if not new:
        return
    last_id = Listen.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    bulk.insert(
        Listen,
        ["user", "song", "revision", *Play._fields[3:-1]],
        [(play.user, play.song, edit.revision(play.user), *play[3:-2], seen.context) for play, seen in new],
    )
    # These listeners are locked, so their listens past `last_id` are the ones just added, in order.
    added = Listen.objects.filter(pk__gt=last_id).order_by("pk").values_list("pk", "user")
    users = {play.user for play, _ in new}
    for (_, seen), pk in zip(new, (pk for pk, user in added if user in users), strict=True):
        seen.id = pk
