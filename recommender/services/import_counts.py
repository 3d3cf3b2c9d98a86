"""What an import's rows amount to now, after deletions, corrections, later imports and undos.

The counts are derived from the rows that link to the import. What several sources hold is stored by the
earliest one and is a duplicate for the others. `Import.untracked_counts` adds the rows that left no link.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from recommender.models import (
    Block,
    ContextStatement,
    HistoryVersion,
    Import,
    ListenReport,
    PlayTotal,
    Rating,
    RestoredMix,
)

from . import replacing
from .history import SUPERSEDED_RATING, SUPERSEDED_TOTAL, Counts

REMOVED = "deleted or corrected since this import"
SUPERSEDED_REASONS: dict[replacing.Keyed, str] = {Rating: SUPERSEDED_RATING, PlayTotal: SUPERSEDED_TOTAL}
CACHE_SECONDS = 86_400

_CountsByImport = defaultdict[int, Counts]


def _parse_counts(values: dict[str, Any]) -> Counts:
    return Counts(values.get("stored", 0), values.get("duplicates", 0), Counter(values.get("skipped", {})))


def _count_retained(counts: Counts) -> int:
    """Return the number of rows that an undo can affect: stored, duplicate and superseded ones."""
    return counts.stored + counts.duplicates + sum(counts.skipped[r] for r in SUPERSEDED_REASONS.values())


def get_current_counts(imports: Iterable[Import]) -> dict[int, Counts]:
    """Return counts by import id. An import without an owner or a finished run has its recorded counts."""
    imports = list(imports)
    tracked = [origin for origin in imports if origin.owner_id and origin.last_report]
    current = _count_linked_rows([origin.pk for origin in tracked])
    for origin_id, play_counts in _get_cached_play_counts(tracked).items():
        current[origin_id].add(play_counts)
    for origin in tracked:
        counts, last_run = current[origin.pk], _parse_counts(origin.report)
        counts.add(_parse_counts(origin.untracked_counts))
        counts.skipped[REMOVED] = _count_retained(last_run) - _count_retained(counts)
        counts.skipped.update(
            {r: n for r, n in last_run.skipped.items() if r not in SUPERSEDED_REASONS.values()}
        )
        counts.skipped = +counts.skipped
    return {origin.pk: current.get(origin.pk) or Counts(origin.stored) for origin in imports}


def compute_untracked_counts(origin: Import, run: Counts) -> dict[str, Any]:
    """Return the part of a finished `run` that left no link, such as new songs and repeats within a file."""
    linked = _count_linked_rows([origin.pk])[origin.pk]
    linked.add(_count_plays([origin.pk])[origin.pk])
    remaining = max(0, _count_retained(run) - _count_retained(linked))
    stored = min(remaining, origin.untracked_counts.get("stored", 0) + max(0, run.stored - linked.stored))
    untracked = Counts(stored, remaining - stored)
    for reason in SUPERSEDED_REASONS.values():
        untracked.skipped[reason] = min(untracked.duplicates, (run.skipped - linked.skipped)[reason])
        untracked.duplicates -= untracked.skipped[reason]
    return untracked.as_dict()


def _get_cached_play_counts(imports: Collection[Import]) -> dict[int, Counts]:
    """Counting reads every report. Only a new run or an edit of the owner's history changes the result."""
    versions = HistoryVersion.objects.filter(pk__in={origin.owner_id for origin in imports})
    last_edits: dict[int | None, int] = dict(versions.values_list("pk", "last_edit"))
    import_ids = {
        f"import-plays:{o.pk}:{o.finished_at:%Y%m%d%H%M%S%f}:{last_edits.get(o.owner_id)}": o.pk
        for o in imports
    }
    cached = cache.get_many(import_ids)
    if missing := import_ids.keys() - cached.keys():
        play_counts = _count_plays([import_ids[key] for key in missing])
        counted = {key: play_counts[import_ids[key]] for key in missing}
        cache.set_many(counted, CACHE_SECONDS)
        cached |= counted
    return {import_ids[key]: counts for key, counts in cached.items()}


def _count_plays(import_ids: Collection[int]) -> _CountsByImport:
    counts: _CountsByImport = defaultdict(Counts)
    _add_links(counts, ListenReport.objects.filter(origin__in=import_ids), "origin", "listen")
    return counts


def _count_linked_rows(import_ids: Collection[int]) -> _CountsByImport:
    """Count everything but plays."""
    counts: _CountsByImport = defaultdict(Counts)
    for model in SUPERSEDED_REASONS:
        _add_versions(counts, model, import_ids)
    _add_links(counts, RestoredMix.objects.filter(origin__in=import_ids), "origin", "mix")
    statement_links = ContextStatement.imports.through.objects.filter(import_id__in=import_ids)
    _add_links(counts, statement_links, "import", "contextstatement")
    for origin_id, row_count in _count_by(Block.objects.filter(origin__in=import_ids), "origin"):
        counts[origin_id].stored += row_count
    block_links = Block.also_in.through.objects.filter(import_id__in=import_ids)
    for origin_id, row_count in _count_by(block_links.exclude(block__origin=F("import")), "import"):
        counts[origin_id].duplicates += row_count
    return counts


def _count_by(rows: QuerySet[Any], origin_field: str) -> QuerySet[Any]:
    groups: QuerySet[Any] = rows.order_by().values_list(origin_field).annotate(Count("pk"))
    return groups


def _add_rows(counts: _CountsByImport, rows: QuerySet[Any], origin_field: str, is_duplicate: Q) -> None:
    groups = _count_by(rows, origin_field).annotate(duplicate_count=Count("pk", filter=is_duplicate))
    for origin_id, row_count, duplicate_count in groups:
        counts[origin_id].add(Counts(row_count - duplicate_count, duplicate_count))


def _add_links(counts: _CountsByImport, links: QuerySet[Any], origin_field: str, target_field: str) -> None:
    earlier = links.model.objects.filter(pk__lt=OuterRef("pk"), **{target_field: OuterRef(target_field)})
    _add_rows(counts, links, origin_field, Q(Exists(earlier)))


def _add_versions(counts: _CountsByImport, model: replacing.Keyed, import_ids: Collection[int]) -> None:
    value_field, former_rows = replacing.COLUMNS[model][0], replacing.FORMERS[model].objects

    def has_earlier_former(fact_field: str) -> Q:
        same_value = former_rows.filter(current=OuterRef(fact_field), **{value_field: OuterRef(value_field)})
        return Q(Exists(same_value.filter(Q(origin=None) | Q(origin__lt=OuterRef("origin")))))

    _add_rows(counts, model.objects.filter(origin__in=import_ids), "origin", has_earlier_former("pk"))
    formers = former_rows.filter(origin__in=import_ids)
    equals_winner = Q(**{value_field: F(f"current__{value_field}")})
    winner_is_earlier = Q(current__origin=None) | Q(current__origin__lt=F("origin"))
    _add_rows(
        counts, formers.filter(equals_winner), "origin", winner_is_earlier | has_earlier_former("current")
    )
    for origin_id, row_count in _count_by(formers.exclude(equals_winner), "origin"):
        counts[origin_id].skipped[SUPERSEDED_REASONS[model]] += row_count
