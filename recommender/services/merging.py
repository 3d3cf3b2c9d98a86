"""Gives one song the ratings, totals and listens of another, so that imports can still be undone."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import transaction

from recommender import bulk
from recommender.bulk import Epoch
from recommender.contexts import pack, unpack
from recommender.importers.table.cells import MAX_PLAYS
from recommender.models import FormerReport, Listen, ListenReport, PlayTotal, Rating, Song

from . import amendments, history, listens, replacing

FACTS = (Rating, PlayTotal, Listen, FormerReport)
REACH = timedelta(seconds=2 * listens.LONGEST_PAUSE)  # listens further apart are not one play


def move_history(*, keep: Song, drop: Song) -> None:
    users = {
        user for model in FACTS for user in model.objects.filter(song=drop).values_list("user", flat=True)
    }
    with history.editing(users) as edit:
        for pair in _twins(Rating, keep, drop, "context"):
            _join_ratings(*pair)
        for pair in _twins(PlayTotal, keep, drop, "context", "source"):
            _join_totals(*pair)
        _join_corrected(keep, drop, users)
        _join_corrected(drop, keep, users)
        _join_listens(keep, drop, users)
        for model in FACTS:
            model.objects.filter(song=drop).update(song=keep)
        for user in users:
            edit.mark_stale(user, drop.pk)
            edit.mark_stale(user, keep.pk)


def has_conflicting_history(keep: Song, drop: Song) -> bool:
    """Return whether `move_history` would outrank a rating or a play total that counts now."""
    return any(first.stars != second.stars for first, second in _twins(Rating, keep, drop, "context")) or any(
        first.origin_id != second.origin_id
        for first, second in _twins(PlayTotal, keep, drop, "context", "source")
    )


def _twins(model: Any, keep: Song, drop: Song, *key: str) -> Iterator[list[Any]]:
    """The pairs of facts that would have one key."""
    by_key = defaultdict(list)
    both = model.objects.filter(
        song__in=[keep, drop], user__in=model.objects.filter(song=drop).values("user")
    )
    for fact in both:
        by_key[tuple(getattr(fact, name) for name in ("user_id", *key))].append(fact)
    return (pair for pair in by_key.values() if len(pair) == 2)


def _join_ratings(staying: Rating, going: Rating) -> None:
    with replacing.edit_versions(Rating, [staying.pk, going.pk]) as version_sets:
        version_sets[staying.pk].versions |= version_sets[going.pk].versions
        version_sets[going.pk].versions.clear()


def _join_totals(staying: PlayTotal, going: PlayTotal) -> None:
    """Each import's two versions add up, as two spellings in one export do.

    Versions of different imports compete, as if imported after the merge: their sum could not be undone.
    """
    with replacing.edit_versions(PlayTotal, [staying.pk, going.pk]) as version_sets:
        by_origin = defaultdict(list)
        for version_set in version_sets.values():
            ranked = sorted(version_set.versions, key=replacing.get_total_precedence)
            for origin, version in {version.origin: version for version in ranked}.items():
                by_origin[origin].append(version)
        version_sets[staying.pk].versions = set(map(_sum_versions, by_origin.values()))
        version_sets[going.pk].versions.clear()


def _sum_versions(versions: list[replacing.Version]) -> replacing.Version:
    """The sum has the source, import and spelling of the last of `versions`."""
    return versions[-1]._replace(
        value=min(sum(version.value for version in versions), MAX_PLAYS),
        time=max((version.time for version in versions if version.time), default=None),
    )


def _join_corrected(song: Song, other: Song, users: set[int]) -> None:
    """A play that is, or was, of `song` and has been corrected takes in what sources said under `other`."""
    theirs = {"user__in": bulk.among(users), "song": song}
    corrected = Listen.objects.filter(**theirs, reports__source=ListenReport.CORRECTION)
    places = {
        place
        for rows in (corrected, FormerReport.objects.filter(**theirs))
        for place in rows.values_list("user", "started_at")
    }
    for user, at in places:
        near = Listen.objects.filter(user=user, song=other, started_at__range=(at - REACH, at + REACH))
        for listen in near.exclude(reports__source=ListenReport.CORRECTION):
            hosts = (listens.corrected_into(play, source) for play, source, _ in _accounts(listen, song))
            if host := next(filter(None, hosts), None):
                amendments.absorb(Listen.objects.get(pk=host), listen)


def _accounts(listen: Listen, song: Song) -> Iterator[tuple[listens.Play, str, int | None]]:
    """Its reports as plays of another song, each with its source and import."""
    columns = ("source", "origin", "spelling", Epoch("started_at"), *listens.Play._fields[4:])
    for source, origin, *facts in listen.reports.values_list(*columns):
        yield listens.Play(listen.user_id, song.pk, *facts), source, origin


def _join_listens(keep: Song, drop: Song, users: set[int]) -> None:
    """Two sources may have seen one play under the two names."""
    kept = Listen.objects.filter(song=keep)
    uncorrected = Listen.objects.exclude(reports__source=ListenReport.CORRECTION)
    for listen in uncorrected.filter(pk__in=bulk.among(_possible_repeats(keep, drop, users))):
        window = listen.started_at - REACH, listen.started_at + REACH
        hosts = kept.filter(user=listen.user_id, started_at__range=window)
        contexts = dict(hosts.values_list("pk", "context"))
        with transaction.atomic():
            host = _report_again(listen, keep)
            if host not in contexts:  # a play of its own, which is moved as it is
                transaction.set_rollback(True)
                continue
            hosts.filter(pk=host).update(context=pack({**unpack(listen.context), **unpack(contexts[host])}))
            listen.delete()


def _possible_repeats(keep: Song, drop: Song, users: set[int]) -> set[int]:
    """The listens of `drop` that are worth matching. One source sees one play twice only within seconds."""
    columns = ("listen", "listen__user", "source", Epoch("started_at"))
    span, kept = int(REACH.total_seconds()), defaultdict(list)
    theirs = ListenReport.objects.filter(listen__song=keep, listen__user__in=bulk.among(users))
    for _, user, source, time in theirs.values_list(*columns):
        kept[user, time // span].append((source, time))
    return {
        listen
        for listen, user, source, time in ListenReport.objects.filter(listen__song=drop).values_list(*columns)
        for step in (-1, 0, 1)
        for other, then in kept[user, time // span + step]
        if abs(time - then) < (listens.SHORTEST_PLAY if other == source else span)
    }


def _report_again(listen: Listen, keep: Song) -> int | None:
    """Record its reports as plays of `keep`. If none is new, the id of the listen that took them."""
    taken = ListenReport.objects.none()
    for play, source, origin in _accounts(listen, keep):
        if listens.record([play], source=source, origin=origin).stored:
            return None
        taken = ListenReport.objects.filter(
            source=source, started_at=datetime.fromtimestamp(play.started_at, UTC)
        )
    return (
        taken.filter(listen__song=keep, listen__user=listen.user_id).values_list("listen", flat=True).first()
    )
