"""Stores the Taste Profile's play counts, a few listeners at a time."""

from collections.abc import Iterable, Iterator

from recommender.importers.members import Member
from recommender.importers.records import Rejected
from recommender.importers.sets.lines import Total, triplets
from recommender.importers.table.cells import shown

from . import reference_sets, totals, tracks
from .reports import Progress, Report

BATCH = 20_000
LONGEST_BATCH = 200_000  # far more than any real listener has
REMEMBERED_SONGS = 500_000  # the real file names 384,546
SOURCE = "taste-profile"
IMPORT_FIRST = (
    "Import unique_tracks.txt, track_metadata.db, the HDF5 files or a table with an msd_song_id column, "
    "then this file again."
)


def import_triplets(member: Member, report: Report, progress: Progress) -> None:
    songs: dict[str, int | None] = {}
    for batch in _whole_listeners(report.accepted(triplets(member))):
        if len(songs) > REMEMBERED_SONGS:
            songs.clear()
        ids = {total.played for total in batch if total.played not in songs}
        songs |= dict.fromkeys(ids) | tracks.songs_of(ids)
        known = []
        for total in batch:
            if song := songs[total.played]:
                known.append((total, song))
            else:
                detail = f"No song has the id {shown(total.played)}. {IMPORT_FIRST}"
                report.reject(Rejected(total.row, "unknown song", detail, member.name))
        if known:
            users = reference_sets.listeners(reference_sets.TASTE_PROFILE, (total.user for total, _ in known))
            rows = [totals.ImportedTotal(users[t.user].pk, song, "", None, t.plays) for t, song in known]
            report.counts.add(totals.store(rows, source=SOURCE, origin=None, for_reference=True))
        progress("Storing", member.fraction_read())


def _whole_listeners(rows: Iterable[Total]) -> Iterator[list[Total]]:
    """Batches that end with a listener, since two of their song ids may be one song here and must add up."""
    batch: list[Total] = []
    for total in rows:
        if len(batch) >= BATCH and (total.user != batch[-1].user or len(batch) >= LONGEST_BATCH):
            yield batch
            batch = []
        batch.append(total)
    yield batch
