"""Imports files, folders and archives together: whatever refers to another file waits until the end."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recommender import bulk
from recommender.importers.members import Member
from recommender.importers.records import Record, Rejected
from recommender.importers.sets import lines, msd
from recommender.importers.sets.kinds import Kind, kind_of
from recommender.importers.walking import Walk

from . import imports, personal, reference_sets, storing
from .gathering import Gatherer
from .hetrec import HetRecImport
from .reports import Progress, Report
from .taste_profile import import_triplets

TRACK_BATCH = 10_000
TRACK_BATCH_BYTES = 32 * 2**20
DATA_SETS = "The Million Song Dataset, Last.fm 1K and HetRec 2011 are read too, also in folders and archives."


class _Waiting(NamedTuple):
    kind: Kind
    member: Member
    reading: _Reading


def import_paths(paths: Sequence[Path], *, owner_name: str | None, progress: Progress) -> list[Report]:
    """A report for each path. With an owner, who is added if unknown, no data sets are read."""
    if owner_name:
        return personal.import_paths(paths, owner_name=owner_name, progress=progress)
    readings = [_Reading(path, progress) for path in paths]
    waiting: list[_Waiting] = []
    with ExitStack() as open_files:
        for reading in readings:
            reading.read(waiting, open_files)
        hetrec = HetRecImport()
        for place, (kind, member, reading) in enumerate(sorted(waiting, key=lambda file: file.kind.value)):
            with reading.report.stopping(), reading.report.alone(member, DATA_SETS):
                if kind is Kind.TRIPLETS:
                    import_triplets(member, reading.report, reading.progress_of(member))
                else:
                    reading.progress_of(member)("Storing", place / len(waiting))
                    hetrec.add(member, kind, reading.report)
    return [reading.finish() for reading in readings]


class _Reading:
    """The import of one path."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.report = Report()
        self._path, self._progress = path, progress
        self._walk = Walk(path)
        self._gatherer = Gatherer(self.report)
        self._tracks: list[Record | Rejected] = []  # of many members, since most hold only one
        self._track_bytes = self._files = 0

    def read(self, waiting: list[_Waiting], open_files: ExitStack) -> None:
        with self.report.stopping():
            for member in self.report.accepted(self._walk):
                self._files += 1
                with ExitStack() as closing, self.report.alone(member, DATA_SETS):
                    closing.enter_context(member.stream)
                    if not (kind := kind_of(member.head)):
                        self._table(member)
                    elif kind in msd.KINDS:
                        self._add_tracks(member, kind)
                    elif kind is Kind.LASTFM_1K:
                        self._lastfm_1k(member)
                    else:
                        waiting.append(_Waiting(kind, member, self))
                        open_files.push(closing.pop_all())
        self._store_tracks()

    def finish(self) -> Report:
        report = self.report
        if self._files == report.strays and not (report.error or report.counts.skipped):
            report.error = f"It holds no table and no file of a known data set. {DATA_SETS}"
        return report

    def progress_of(self, member: Member) -> Progress:
        return lambda step, fraction: self._progress(f"{step} {self._name(member)}", fraction)

    def _name(self, member: Member) -> str:
        return Path(member.name).name or self._path.name

    def _table(self, member: Member) -> None:
        member.stream.seek(0)
        report = imports.import_file(
            member.stream, name=self._name(member), progress=self.progress_of(member)
        )
        self.report.include(report, member.name)

    def _lastfm_1k(self, member: Member) -> None:
        listeners = partial(reference_sets.listeners, reference_sets.LASTFM_1K)
        gatherer = Gatherer(self.report, find_listeners=listeners)
        for batch in bulk.batches(lines.lastfm_1k(member), storing.BATCH):
            storing.store(gatherer.gather(batch), gatherer, source="lastfm-1k", origin=None)
            self.progress_of(member)("Storing", member.fraction_read())

    def _add_tracks(self, member: Member, kind: Kind) -> None:
        for count, track in enumerate(msd.read(member, kind)):
            self._tracks.append(track)
            if isinstance(track, Record) and track.analysis:
                self._track_bytes += track.analysis.size
            if len(self._tracks) >= TRACK_BATCH or self._track_bytes >= TRACK_BATCH_BYTES:
                self._store_tracks()
                if count:  # a long file shows its own progress
                    self.progress_of(member)("Reading", member.fraction_read())
        self._progress(f"Reading {self._path.name}", self._walk.fraction_read())

    def _store_tracks(self) -> None:
        self._gatherer.gather(self._tracks)
        self._tracks, self._track_bytes = [], 0
