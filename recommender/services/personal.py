"""Imports a file, folder or archive of one listener's as a whole, so that it is undone as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from accounts.models import User, fold
from accounts.services import ensure_listeners
from recommender.identity import digest
from recommender.importers.exports import own
from recommender.importers.formats import ACCEPTED, open_source
from recommender.importers.members import Member, damaged
from recommender.importers.records import BANNED_ARTIST, FEEDBACK, Pending
from recommender.importers.sets.kinds import kind_of
from recommender.importers.table.columns import PLAIN
from recommender.importers.walking import Limits, Walk
from recommender.models import Import

from . import exporting, imports, storing, verdicts
from .gathering import Gatherer
from .import_advice import OMIT_THE_OWNER
from .reports import Progress, Report

READING_SHARE = 0.4  # of the time that a file takes
SEVERAL = "several services"
NOT_ONE_LISTENER = f"This is a public data set, not one listener's history. {OMIT_THE_OWNER}"


def import_paths(paths: Sequence[Path], *, owner_name: str, progress: Progress) -> list[Report]:
    """An unknown listener is added, unless nothing can be imported."""
    is_new = not User.objects.filter(folded_name=fold(owner_name)).exists()
    owner = ensure_listeners([owner_name])[owner_name]
    reports = [_import_path(path, owner=owner, progress=progress) for path in paths]
    if is_new and not owner.import_set.exists():
        owner.delete()
    return reports


def _import_path(path: Path, *, owner: User, progress: Progress) -> Report:
    try:
        origin, is_new = imports.origin_of(_content(path), name=path.name, owner=owner)
    except OSError as error:
        return Report(error=damaged("", error).detail)
    report = read_into(origin, path, progress=progress)
    if is_new and not report.counts.valid_row_count:
        origin.delete()
    return report


def _content(path: Path) -> str:
    if path.is_dir():
        return digest(
            ascii(sorted((str(f.resolve()), f.stat().st_size) for f in path.rglob("*") if f.is_file()))
        )
    with path.open("rb") as stream:
        return imports.content_of(stream)


def read_into(
    origin: Import,
    path: Path,
    *,
    progress: Progress,
    limits: Limits | None = None,
    most_rows: int | None = None,
) -> Report:
    """Run the import, or run it again, and keep its report."""
    reading = _Reading(origin, Walk(path, limits), progress, most_rows)
    with reading.report.stopping():
        reading.read()
    imports.finish(origin, reading.report)
    return reading.report


class _Reading:
    def __init__(self, origin: Import, walk: Walk, progress: Progress, most_rows: int | None) -> None:
        self.report = Report()
        self._origin, self._walk, self._progress = origin, walk, progress
        self._gatherer = Gatherer(self.report, origin.owner, most_rows=most_rows)
        self._gatherer.zones = origin.zones
        self._pending: defaultdict[str, list[Pending]] = defaultdict(list)
        self._files = 0
        self._done = 0.0

    def read(self) -> None:
        report, has_data_set = self.report, False
        for member in report.accepted(self._walk):
            self._files += 1
            with member.stream, report.alone(member):
                if kind_of(member.head):
                    has_data_set = True
                    report.pass_over(member.name)
                else:
                    self._member(member)
        self._gatherer.report = report
        # Mixes come last, so that filling one sees the imported ratings and blocks.
        for kind, rows in sorted(self._pending.items(), key=lambda item: item[0] == own.MIX):
            self._progress("Finishing", self._done)
            self._finish(kind, rows)
        self._gatherer.cataloguer.merge_duets()
        if self._files == report.strays and not (report.error or report.counts.skipped):
            report.error = (
                NOT_ONE_LISTENER if has_data_set else f"It holds no table and no export. {ACCEPTED}"
            )

    def _member(self, member: Member) -> None:
        self._gatherer.report = report = Report()
        start = self._done

        def show(step: str, fraction: float) -> None:
            """A member's reading and storing share the part of the path that it takes up."""
            end = self._walk.fraction_read() if member.name else 1.0
            share = (
                READING_SHARE * fraction
                if step == "Reading"
                else READING_SHARE + (1 - READING_SHARE) * fraction
            )
            self._done = max(self._done, start + (end - start) * share)
            self._progress(f"{step} {Path(member.name).name}".strip(), self._done)

        try:
            with open_source(member.stream) as source:
                rows = imports.gather(source, self._gatherer, show, origin=self._origin.pk)
            if self._origin.format in ("", PLAIN):
                self._origin.format = source.format
            elif source.format != PLAIN and not self._origin.format.startswith(source.format.split("-")[0]):
                self._origin.format = SEVERAL
            self._origin.save(update_fields=["format", "zones"])
            storing.store(rows, self._gatherer, source=source.format, origin=self._origin.pk, progress=show)
        finally:
            self.report.include(report, member.name)
            for pending in self._gatherer.pending:
                self._pending[pending.kind].append(pending._replace(file=member.name))
            self._gatherer.pending.clear()
        if settings := self._pending.pop(own.ACCOUNT, None):  # at once: they may make the plays private
            self._finish(own.ACCOUNT, settings)

    def _finish(self, kind: str, rows: list[Pending]) -> None:
        origin, gatherer = self._origin, self._gatherer
        assert origin.owner
        if kind == FEEDBACK:
            verdicts.store_feedback(rows, gatherer, user=origin.owner, origin=origin.pk)
        elif kind == BANNED_ARTIST:
            verdicts.store_bans(rows, self.report, user=origin.owner, origin=origin.pk)
        else:
            exporting.restore(rows, self.report, user=origin.owner, origin=origin.pk)
