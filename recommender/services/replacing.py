"""Keeps every version of a rating or total, and decides which one counts.

The winning version is in the `Rating` or `PlayTotal` row, and every other one in a former row. Each write
changes the set of versions and derives the winner from it. All of it runs within `history.editing`.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet

from recommender import bulk
from recommender.importers.exports import exportify
from recommender.importers.exports.kinds import SPOTIFY_LIBRARY
from recommender.importers.exports.values import LIKED
from recommender.models import FormerRating, FormerTotal, PlayTotal, Rating

Keyed = type[Rating] | type[PlayTotal]
FORMERS: dict[Keyed, Any] = {Rating: FormerRating, PlayTotal: FormerTotal}
LIKING = (exportify.FORMAT, SPOTIFY_LIBRARY)  # sources without stars, whose LIKED is our guess
UNDATED = datetime.min.replace(tzinfo=UTC)
# In the order of `Version`'s fields.
COLUMNS: dict[Keyed, tuple[str, ...]] = {
    Rating: ("stars", "rated_at", "source", "origin_id", "spelling_id", "utc_offset"),
    PlayTotal: ("plays", "last_played_at", "source", "origin_id", "spelling_id"),
}


class Version(NamedTuple):
    """What one source or import states for a rating or total."""

    value: int  # stars or plays
    time: datetime | None
    source: str
    origin: int | None = None
    spelling: int | None = None
    utc_offset: int | None = None

    @property
    def whole_seconds(self) -> int:
        """The Unix time at the precision of imports and players, or 0 if undated."""
        return int(self.time.timestamp()) if self.time else 0

    def to_columns(self, model: Keyed) -> dict[str, Any]:
        return dict(zip(COLUMNS[model], self, strict=False))


def is_like(source: str, stars: int) -> bool:
    return source in LIKING and stars == LIKED


def get_rating_precedence(version: Version) -> tuple[Any, ...]:
    """Stars outrank a like, and then the later time wins.

    At equal times a source that is no import wins, and then the higher rating. The order of the imports
    stands in for the time of undated ratings only.
    """
    stars, time, source, origin, spelling, _ = version
    return (
        not is_like(source, stars),
        time or UNDATED,
        origin is None,
        0 if time else origin or 0,
        stars,
        source,
        spelling or 0,
        origin or 0,
    )


def get_total_precedence(version: Version) -> tuple[Any, ...]:
    """The later last play wins, and then the higher count, since a player's count only grows."""
    return version.time or UNDATED, version.value, -(version.origin or 0), version.spelling or 0


_PRECEDENCE = {Rating: get_rating_precedence, PlayTotal: get_total_precedence}


@dataclass(slots=True)
class VersionSet:
    """The versions of one rating or total. Callers change `versions`."""

    model: Keyed
    previous_winner: Version
    versions: set[Version]
    former_row_ids: dict[int, Version] = field(default_factory=dict)

    def find_winner(self) -> Version:
        return max(self.versions, key=_PRECEDENCE[self.model])

    def discard_matching(self, predicate: Callable[[Version], bool]) -> None:
        self.versions = {version for version in self.versions if not predicate(version)}


def around(model: Keyed, keys: Collection[tuple[Any, ...]]) -> QuerySet[Any]:
    """At least the facts of each key's listener and song. A range of songs is one read of an index."""
    users, songs = {key[0] for key in keys}, [key[1] for key in keys]
    return model.objects.filter(user__in=users, song__gte=min(songs), song__lte=max(songs))


@contextmanager
def edit_versions(model: Keyed, ids: Collection[int]) -> Iterator[dict[int, VersionSet]]:
    """Yield the version sets by fact id, and store them on exit. A fact with no version left is deleted."""
    version_sets = {}
    for pk, *values in model.objects.filter(pk__in=bulk.among(ids)).values_list("pk", *COLUMNS[model]):
        winner = Version(*values)
        version_sets[pk] = VersionSet(model, winner, {winner})
    former_rows = FORMERS[model].objects.filter(current__in=bulk.among(ids))
    for pk, former_id, *values in former_rows.values_list("current", "pk", *COLUMNS[model]):
        version_sets[pk].versions.add(version := Version(*values))
        version_sets[pk].former_row_ids[former_id] = version
    yield version_sets
    _store_version_sets(model, version_sets)


def _store_version_sets(model: Keyed, version_sets: dict[int, VersionSet]) -> None:
    empty_ids, obsolete_former_ids, new_formers, new_winners = [], [], [], {}
    for pk, version_set in version_sets.items():
        if not version_set.versions:
            empty_ids.append(pk)
            continue
        winner = version_set.find_winner()
        if winner != version_set.previous_winner:
            time = connection.ops.adapt_datetimefield_value(winner.time)
            new_winners[pk] = (winner.value, time, *winner[2 : len(COLUMNS[model])])
        unstored = version_set.versions - {winner}
        for former_id, version in version_set.former_row_ids.items():
            if version in unstored:
                unstored.remove(version)
            else:
                obsolete_former_ids.append(former_id)
        new_formers += [FORMERS[model](current_id=pk, **version.to_columns(model)) for version in unstored]
    if new_winners:
        bulk.update(model, COLUMNS[model], new_winners)
    FORMERS[model].objects.bulk_create(new_formers)
    FORMERS[model].objects.filter(pk__in=bulk.among(obsolete_former_ids)).delete()
    model.objects.filter(pk__in=bulk.among(empty_ids)).only("pk").delete()


def remove_versions(model: Keyed, predicate: Callable[[Version], bool], ids: Collection[int]) -> None:
    with edit_versions(model, ids) as version_sets:
        for version_set in version_sets.values():
            version_set.discard_matching(predicate)
