"""Imports one file, and keeps the record by which it is resumed, reported on and undone."""

import hashlib
from typing import Any, BinaryIO

import numpy as np
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from recommender import bulk
from recommender.engine.arrays import Records
from recommender.identity import digest
from recommender.importers.exports.kinds import NAMES
from recommender.importers.formats import open_source
from recommender.importers.records import Source, UnreadableFileError
from recommender.importers.table.cells import clean
from recommender.importers.table.columns import PLAIN
from recommender.models import Import

from . import import_counts, storing
from .gathering import Gatherer
from .import_advice import NAME_THE_OWNER
from .reports import Progress, Report, unseen


def content_of(stream: Any) -> str:
    stream.seek(0)
    content = hashlib.file_digest(stream, "sha256").hexdigest()
    stream.seek(0)
    return content


def _key(content: str, owner: User | None) -> str:
    return digest(content, str(owner and owner.pk))


def origin_of(content: str, *, name: str, owner: User | None, format: str = "") -> tuple[Import, bool]:
    """The import of this content, and whether it is new."""
    defaults = {"name": clean(name)[:255], "format": format, "owner": owner}
    return Import.objects.get_or_create(digest=_key(content, owner), defaults=defaults)


def import_file(
    stream: BinaryIO, *, name: str, owner: User | None = None, progress: Progress = unseen
) -> Report:
    """With an owner, every rating and play is theirs; without one, each row names its listener."""
    content = content_of(stream)
    with open_source(stream) as source:
        if not owner and source.format != PLAIN:
            raise UnreadableFileError(
                f"This is one listener's export ({NAMES[source.format]}). {NAME_THE_OWNER}"
            )
        return import_records(source, name=name, content=content, owner=owner, progress=progress)


def import_records(
    source: Source, *, name: str, content: str, owner: User | None = None, progress: Progress = unseen
) -> Report:
    """`content` identifies the records, so that a second run continues the first."""
    gatherer = Gatherer(Report(), owner)
    same_file = Import.objects.filter(digest=_key(content, owner))
    # Read in another zone, the same bare times would be other plays.
    gatherer.zones = same_file.values_list("zones", flat=True).first() or {}
    rows = gather(source, gatherer, progress)
    origin, _ = origin_of(content, name=name, owner=owner, format=source.format)
    same_file.update(zones=gatherer.zones)
    storing.store(rows, gatherer, source=source.format, origin=origin.pk, progress=progress)
    gatherer.cataloguer.merge_duets()
    finish(origin, gatherer.report)
    return gatherer.report


def gather(source: Source, gatherer: Gatherer, progress: Progress, origin: int | None = None) -> Records:
    """Rows wait for the end of the file, since a later one may outdate a rating or add to a total."""
    gatherer.start_file()
    report, chunks = gatherer.report, [gatherer.gather([])]
    report.ignored_columns, report.ignored_sheets = source.ignored_columns, source.ignored_sheets
    for batch in bulk.batches(source.records, storing.BATCH):
        before = report.counts.stored
        chunks.append(gatherer.gather(batch))
        storing.tally(origin, report.counts.stored - before)
        progress("Reading", source.fraction_read())
    return np.concatenate(chunks)


def finish(origin: Import, report: Report) -> None:
    """Keep the report. `origin` is as it was before the run."""
    counts = report.counts
    resumed = min(origin.stored_since, counts.duplicates)  # stored by a run that was cut off, and met again
    counts.stored, counts.duplicates = counts.stored + resumed, counts.duplicates - resumed
    Import.objects.filter(pk=origin.pk).update(
        finished_at=timezone.now(),
        report=report.as_dict(),
        error=report.failure,
        stored=F("stored") + counts.stored,
        stored_since=0,
        untracked_counts=import_counts.compute_untracked_counts(origin, counts) if origin.owner_id else {},
    )
