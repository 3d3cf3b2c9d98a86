"""Rows with a date and no time of day are one play each."""

from datetime import date, datetime

import pytest

from recommender.services import storing
from tests.app.uploading import counts, upload
from tests.fixtures import import_table
from tests.importers.data_sets import zipped
from tests.importers.helpers import saved, workbook

HEADER, ROW = "artist,title,date\n", "Abba,SOS,2024-01-31\n"


@pytest.mark.parametrize("batch_size", [2, 5_000])
def test_five_rows_are_five_plays_and_importing_again_adds_only_new_rows(listener, monkeypatch, batch_size):
    monkeypatch.setattr(storing, "BATCH", batch_size)
    user = listener("owner", time_zone="Asia/Tokyo").user
    table = HEADER + ROW * 4 + "ABBA,SOS (Remastered),31 Jan 2024\n"
    stored_counts = [import_table(content, user)["stored"] for content in (table, table, table + ROW)]
    assert stored_counts == [5, 0, 1]
    assert [listen.local_start.date() for listen in user.listen_set.all()] == [date(2024, 1, 31)] * 6


def test_workbook_dates_and_overlapping_files_count_each_play_once(owner):
    rows = [["artist", "title", "date"], *[["Abba", "SOS", datetime.fromisoformat("2024-01-31")]] * 3]
    assert counts(upload(owner, saved(workbook(Plays=rows)))) == (3, 0, {})
    upload(owner, zipped({"old.csv": HEADER + ROW * 4, "new.csv": HEADER + ROW * 5}))
    assert owner.user.listen_set.count() == 5


def test_repeated_ratings_and_repeated_times_are_still_duplicates(owner):
    table = "artist,title,date,rating\n" + "A,Rated,2024-01-31,4\nA,Timed,2024-01-31 18:30,\n" * 2
    assert import_table(table, owner.user)["stored"] == 2
    assert owner.user.rating_set.get().rated_at == datetime.fromisoformat("2024-01-31T00:00Z")


def test_deleted_repeat_stays_deleted_without_costing_its_neighbours(owner):
    import_table(HEADER + ROW * 3, owner.user)
    assert (
        owner.delete(f"/api/v1/listens/{owner.user.listen_set.latest('started_at').pk}/").status_code == 204
    )
    import_table(HEADER + ROW * 5, owner.user)
    assert owner.user.listen_set.count() == 4
