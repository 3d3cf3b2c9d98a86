"""`import_data`: honest counts, and a second run that stores nothing."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from accounts.models import User
from recommender.importers.table.cells import MAX_PLAYS
from recommender.models import HistoryVersion, Import, Listen, ListenReport, PlayTotal, Rating, Song
from recommender.services import imports, storing, undoing
from tests.fixtures import import_table

MIXED = """user,artist,title,rating,timestamp,plays,year,tags,activity
ann,Blur,Song 2,5,,,,,exercising
ann,Blur,Song 2,2,,,,,sleeping
Ann,blur,Song 2 - 2012 Remaster,,2024-05-01T10:00:00Z,,,,
ann,Blur,Song 2,,2024-05-01T10:00:00Z,,,,
bob,Blur,Tender,,,12,1999,,
,Pulp,Disco 2000,0,,,1995,Brit-Pop|dance,
bob,Pulp,Babies,6,,,,,
bob,Pulp,Babies,,1970-01-01T00:00:00Z,,,,
,Pulp,Babies,4,,,,,
"""


@pytest.fixture
def run(db, tmp_path):
    def run(content, *options):
        path, out = tmp_path / "file.dat", io.StringIO()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("import_data", path, *options, stdout=out, stderr=io.StringIO())
        return json.loads(out.getvalue()) if "--json" in options else out.getvalue()

    return run


def everything():
    models = (User, Song, Rating, Listen, ListenReport, PlayTotal, HistoryVersion)
    return [list(model.objects.order_by("pk").values()) for model in models]


@pytest.mark.parametrize("batch", [2, 5_000])
def test_every_row_is_accounted_for_and_a_second_run_changes_nothing(run, monkeypatch, batch):
    monkeypatch.setattr(storing, "BATCH", batch)
    first = run(MIXED, "--json")
    assert (first["read"], first["stored"], first["duplicates"]) == (9, 5, 1)
    assert sorted(first["skipped"].values()) == [1, 1, 1]
    assert set(Rating.objects.values_list("user__username", "context", "stars")) == {
        ("ann", "activity=exercising", 5),
        ("ann", "activity=sleeping", 2),
    }
    assert list(PlayTotal.objects.values_list("song__year", "plays")) == [(1999, 12)]
    assert Song.objects.get(title="Disco 2000").tag_names == ["brit pop", "dance"]
    assert not Song.objects.filter(title="Babies").exists()
    assert not any(user.has_usable_password() for user in User.objects.all())

    before = everything()
    assert run(MIXED, "--json") == first | {"stored": 0, "duplicates": 6}
    assert everything() == before


def test_the_report_names_the_rows_that_were_skipped(run):
    report = run(MIXED)
    assert "9 read, 5 stored, 1 duplicates, 3 skipped" in report
    assert all(f"row {row}: " in report for row in (8, 9, 10))


def test_with_a_user_every_row_is_theirs_and_bare_times_are_their_local_time(run, listener):
    listener("chicago", time_zone="America/Chicago")
    run("user,artist,title,timestamp\nbob,A,B,2025-12-02 19:30", "--user", "Chicago")
    listen = Listen.objects.get()
    assert (listen.user.username, listen.started_at.isoformat()) == ("chicago", "2025-12-03T01:30:00+00:00")
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("colour,size\nred,4", "artist"),
        ("user,artist,title,rating\nann,A,B,6", r"(?s)row 2: .*1 to 5"),
        ("artist,title,rating\nA,B,4", "--user"),
    ],
)
def test_a_file_with_nothing_usable_is_an_error_that_says_why(run, content, told):
    with pytest.raises(CommandError, match=told):
        run(content)
    assert not Song.objects.exists()


def test_a_missing_file_is_an_error(db, tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        call_command("import_data", tmp_path / "absent.csv")


@pytest.mark.parametrize("batch", [1, 5_000])
def test_of_two_ratings_in_a_file_the_newer_or_later_counts(owner, monkeypatch, batch):
    monkeypatch.setattr(storing, "BATCH", batch)
    table = """artist,title,rating,timestamp
        A,Dated,4,2024-02-01
        A,Undated,1,
        A,Dated,2,2023-01-01
        A,Undated,3,"""
    assert import_table(table, owner.user)["stored"] == 2
    assert import_table(table, owner.user)["stored"] == 0
    assert dict(Rating.objects.values_list("song__title", "stars")) == {"Dated": 4, "Undated": 3}


def test_an_old_file_does_not_undo_a_rating_made_since(owner):
    table = "artist,title,rating\nArtist of A,A,2"
    import_table(table, owner.user)
    owner.rate("A", 5)
    assert import_table(table, owner.user)["skipped"] == {"a newer rating of the song counts": 1}
    assert Rating.objects.get().stars == 5


def test_totals_are_no_listens_and_a_newer_export_replaces_them(owner):
    import_table("artist,title,plays\nA,B,10\nA,B (Remastered),5", owner.user)
    assert PlayTotal.objects.get().plays == 15
    import_table("artist,title,plays\nA,B,18", owner.user)
    assert (PlayTotal.objects.get().plays, Listen.objects.count()) == (18, 0)
    assert owner.read("recommendations")["results"][0]["reasons"] == ["You have played it 18 times"]


def test_a_sum_of_totals_stays_within_what_an_export_may_hold(owner):
    import_table(f"artist,title,plays\nA,B,{MAX_PLAYS}\nA,B (Remastered),5", owner.user)
    assert PlayTotal.objects.get().plays == MAX_PLAYS


def test_a_total_with_a_last_played_time_does_not_grow_with_every_export(owner):
    for plays, day in ((10, 1), (11, 2), (12, 3)):
        import_table(f"artist,title,plays,timestamp\nA,B,{plays},2024-05-0{day}T10:00Z", owner.user)
    total = PlayTotal.objects.get()
    assert (total.plays, total.last_played_at.day, Listen.objects.count()) == (12, 3, 0)


def test_the_same_stars_given_later_outdate_a_rating_from_between(owner):
    for stars, year in ((5, 2020), (5, 2024), (1, 2022)):
        import_table(f"artist,title,rating,timestamp\nA,B,{stars},{year}-01-01", owner.user)
    assert Rating.objects.get().stars == 5


@pytest.mark.parametrize("order", ["pk", "-pk"])
def test_a_rating_or_total_goes_only_with_the_last_import_that_held_it(owner, order):
    for note in ("January", "February"):
        import_table(f"artist,title,rating,plays,note\nX,One,5,,{note}\nX,Two,,9,", owner.user)
    for origin, left in zip(Import.objects.order_by(order), (1, 0), strict=True):
        undoing.undo(origin)
        assert Rating.objects.count() == PlayTotal.objects.count() == left


def test_a_listeners_upload_fills_gaps_and_overwrites_nothing(owner):
    import_table("artist,title,year,tags\nA,B,1999,rock")
    assert import_table("artist,title,year,tempo,tags\nA,B,2005,120,spam", owner.user)["stored"] == 1
    song = Song.objects.get()
    assert (song.year, song.tempo, song.tag_names) == (1999, 120, ["rock"])


def test_progress_runs_through_reading_and_storing(db, monkeypatch):
    monkeypatch.setattr(storing, "BATCH", 10)
    table = "user,artist,title,plays\n" + "".join(f"ann,A,Song {number},1\n" for number in range(25))
    steps = []
    imports.import_file(io.BytesIO(table.encode()), name="t", progress=lambda *step: steps.append(step))
    assert [name for name, _ in steps] == ["Reading"] * 3 + ["Storing"] * 3
    assert [fraction for _, fraction in steps[3:]] == [0.4, 0.8, 1]
