"""Play totals, one for each listener, song, stated context and source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from recommender import bulk
from recommender.bulk import Epoch
from recommender.importers.table.cells import MAX_PLAYS
from recommender.models import PlayTotal

from . import history, reference_sets, replacing
from .history import Counts
from .ratings import Key


class ImportedTotal(NamedTuple):
    user: int
    song: int
    context: str
    spelling: int | None
    plays: int
    last_played_at: int | None = None

    def to_version(self, source: str, origin: int | None) -> replacing.Version:
        time = datetime.fromtimestamp(self.last_played_at, UTC) if self.last_played_at else None
        return replacing.Version(self.plays, time, source, origin, self.spelling)


def store(
    totals: Sequence[ImportedTotal], *, source: str, origin: int | None, for_reference: bool = False
) -> Counts:
    """Add up the totals that share a key, and keep each sum as a version, whether or not it wins."""
    sums: dict[Key, ImportedTotal] = {}
    for total in totals:
        if earlier := sums.get(total[:3]):
            sums[total[:3]] = earlier._replace(
                plays=min(earlier.plays + total.plays, MAX_PLAYS),
                last_played_at=max(earlier.last_played_at or 0, total.last_played_at or 0) or None,
            )
        else:
            sums[total[:3]] = total
    with history.editing(total.user for total in totals) as edit:
        changed_keys, superseded_keys = _add_versions(sums, source, origin, edit)
        if for_reference:
            reference_sets.revise({user for user, _, _ in changed_keys})
        else:
            for user, song, _ in changed_keys:
                edit.mark_stale(user, song)
    stored_count = sum(total[:3] in changed_keys for total in totals)
    superseded_count = sum(total[:3] in superseded_keys for total in totals)
    skipped = +Counter({history.SUPERSEDED_TOTAL: superseded_count})
    return Counts(stored_count, len(totals) - stored_count - superseded_count, skipped)


def _add_versions(
    totals: Mapping[Key, ImportedTotal], source: str, origin: int | None, edit: history.Edit
) -> tuple[set[Key], set[Key]]:
    """Return the keys that now have the given count and did not before, and those where another one wins."""
    columns = ("user", "song", "context", "pk", "plays", Epoch("last_played_at"), "origin")
    rows = replacing.around(PlayTotal, totals).filter(source=source).values_list(*columns)
    stored = {row[:3]: row[3:] for row in rows if row[:3] in totals}
    changed_keys, superseded_keys = totals.keys() - stored.keys(), set()
    new = [(*total, source, origin) for key, total in totals.items() if key in changed_keys]
    bulk.insert(PlayTotal, [*ImportedTotal._fields, "source", "origin"], new)
    ids = {key: row[0] for key, row in stored.items() if row[1:] != (*totals[key][4:], origin)}
    with replacing.edit_versions(PlayTotal, list(ids.values())) as version_sets:
        for key, pk in ids.items():
            version_set = version_sets[pk]
            if origin is None:  # nothing can undo it, so it replaces its source's earlier figure
                version_set.discard_matching(lambda version: version.origin is None)
            version_set.versions.add(totals[key].to_version(source, origin))
            previous, winner = version_set.previous_winner, version_set.find_winner()
            if winner.value != totals[key].plays:
                superseded_keys.add(key)
            elif winner.value != previous.value:
                changed_keys.add(key)
            if key not in changed_keys and (previous.value, previous.time) != (winner.value, winner.time):
                edit.mark_stale(*key[:2])
    return changed_keys, superseded_keys
