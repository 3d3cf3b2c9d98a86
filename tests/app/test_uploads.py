"""Uploads: a job that outlives its worker, a true report, and an undo that loses nothing."""

import gzip
import itertools
import sys
from datetime import timedelta

import pytest
from django.core.files import locks
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.utils import timezone

from recommender import stored_files, tasks
from recommender.importers.walking import Limits
from recommender.models import FormerRating, Import, Listen, PlayTotal, Rating, Upload
from recommender.services import background, listens, storing, uploads
from recommender.services.ratings import SUPERSEDED
from tests.app.uploading import JOGA, counts, send, stars, undo, upload
from tests.fixtures import stored_uploads
from tests.importers.data_sets import HETREC, import_files, zipped
from tests.importers.exports import NOON, ONE_PLAY, dumped, iso, stream


def test_a_zip_is_one_import_with_a_report_and_nothing_of_it_is_kept(owner):
    archive = zipped(
        {
            "Data/0.json": dumped([stream(), stream(title="Other"), stream(ts="")]),
            "Data/1.json": dumped([stream(), stream(end=900, seconds=5), stream(ts="1970-01-01T01:00:00Z")]),
            "Data/Address.json": dumped({"street": "1 Hidden Lane"}),
            "ReadMe.pdf": b"%PDF-1.7",
        }
    )
    assert send(owner, archive).json()["state"] == "waiting"
    job = upload(owner, archive)
    assert (job["state"], job["format"], job["progress"]) == ("done", "spotify", 1)
    assert counts(job) == (3, 1, {"no date": 1, "time before 1971": 1})
    assert [(row["file"], row["row"]) for row in job["report"]["examples"]] == [
        ("Data/0.json", 3),
        ("Data/1.json", 3),
    ]
    assert job["report"]["passed_over"] == ["Data/Address.json", "ReadMe.pdf"]
    assert list(Listen.objects.order_by("started_at").values_list("skipped", flat=True)) == [
        False,
        False,
        True,
    ]
    assert stored_uploads() == []
    undo(owner, job)
    assert not Listen.objects.exists()


@pytest.mark.parametrize("order", list(itertools.permutations([1, 2, 3])))
def test_undoing_in_any_order_leaves_the_latest_rating_and_total_that_remain(owner, order):
    jobs = {n: upload(owner, f"artist,title,rating,plays\nA,B,{n},\nA,B,,{n}") for n in (1, 2, 3)}
    for n in order:
        undo(owner, jobs.pop(n))
        left = [max(jobs)] if jobs else []
        assert list(stars().values()) == list(PlayTotal.objects.values_list("plays", flat=True)) == left


@pytest.mark.parametrize("imported", [1, 5])
def test_undoing_brings_back_a_rating_made_on_the_site_as_it_was(owner, imported):
    owner.send("ratings", JOGA | {"stars": 5})
    Rating.objects.update(rated_at=NOON)
    before = list(Rating.objects.values())
    job = upload(owner, f"artist,title,rating,timestamp\nBjörk,Jóga,{imported},{iso(60)}")
    assert stars() == {"Jóga": imported}
    undo(owner, job)
    assert list(Rating.objects.values()) == before


def test_undoing_neither_overrules_a_later_rating_nor_revives_a_removed_one(owner):
    upload(owner, "artist,title,rating\nArtist of A,A,1\nArtist of B,B,1")
    job = upload(owner, "artist,title,rating\nArtist of A,A,2\nArtist of B,B,2")
    owner.rate("A", 5)
    owner.delete(f"/api/v1/ratings/{Rating.objects.get(song__title='B').pk}/")
    assert {former.current.song.title for former in FormerRating.objects.all()} == {"A"}
    undo(owner, job)
    assert stars() == {"A": 5}


def test_an_older_file_imported_again_does_not_replace_a_newer(owner):
    old, new = (f"artist,title,rating,plays\nA,B,{n},\nA,B,,{n}" for n in (2, 3))
    assert [counts(upload(owner, table))[0] for table in (old, new, old, new)] == [2, 2, 0, 0]
    assert (stars(), PlayTotal.objects.get().plays) == ({"B": 3}, 3)


def test_an_import_that_is_cut_off_is_finished_with_a_true_report(owner, monkeypatch):
    monkeypatch.setattr(storing, "BATCH", 2)
    pk = send(owner, dumped([stream(end=300 * n) for n in (1, 1, 2, 3, 4, 5)])).json()["id"]
    record, calls = listens.record, itertools.count()
    with monkeypatch.context() as dying, pytest.raises(SystemExit):  # noqa: PT012
        dying.setattr(listens, "record", lambda *a, **k: record(*a, **k) if next(calls) < 2 else sys.exit())
        tasks.run_imports()
    assert 0 < Listen.objects.count() < 5
    assert owner.delete(f"/api/v1/imports/{pk}/").status_code == 409
    Import.objects.update(alive_at=timezone.now() - background.PRESUMED_DEAD_AFTER)
    tasks.run_imports()
    assert counts(owner.read(f"imports/{pk}")) == (5, 1, {})


def test_a_job_is_left_to_its_living_worker_and_given_up_if_it_keeps_dying(owner, settings):
    settings.REDIS_URL = settings.REDIS_URL or "redis://127.0.0.1"
    send(owner, ONE_PLAY["spotify"])
    Import.objects.update(alive_at=timezone.now(), attempts=background.MAX_ATTEMPTS)
    tasks.run_imports()
    assert Import.objects.get().state == "running"
    Import.objects.update(alive_at=timezone.now() - timedelta(hours=1))
    tasks.run_imports()
    assert "cut off" in Import.objects.get().error
    assert stored_uploads() == []
    assert upload(owner, ONE_PLAY["spotify"])["state"] == "done"


def test_files_that_a_crash_left_behind_are_deleted_but_not_those_still_arriving(db):
    for name, hours in (("left", 2), ("arriving", 0)):
        upload = Upload.objects.create(name=name, arriving_since=timezone.now() - timedelta(hours=hours))
        stored_files.save(f"{upload.folder}/file", ContentFile(b"?"))
    tasks.run_imports()
    assert stored_uploads() == ["arriving"]


def test_a_killed_workers_copy_is_deleted_but_not_a_living_ones(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    for name in ("killed", "living"):
        (tmp_path / "downloads" / name).mkdir(parents=True)
        (tmp_path / "downloads" / f"{name}.lock").touch()
    with (tmp_path / "downloads" / "living.lock").open() as held:
        locks.lock(held, locks.LOCK_EX)
        tasks.run_jobs()
    assert {path.name for path in (tmp_path / "downloads").iterdir()} == {"living", "living.lock"}


def test_an_import_keeps_its_files_until_its_end_is_committed(owner, monkeypatch):
    pk, end = send(owner, ONE_PLAY["spotify"]).json()["id"], uploads._Attempt.end
    with monkeypatch.context() as dying, pytest.raises(SystemExit):  # noqa: PT012
        dying.setattr(uploads._Attempt, "end", lambda *a, **k: end(*a, **k) or sys.exit())
        tasks.run_imports()
    Import.objects.update(alive_at=timezone.now() - timedelta(hours=1))
    tasks.run_imports()
    assert (owner.read(f"imports/{pk}")["state"], stored_uploads()) == ("done", [])


def test_an_import_whose_files_are_lost_says_so(owner):
    pk = send(owner, ONE_PLAY["spotify"]).json()["id"]
    stored_files.delete_folder("uploads")
    tasks.run_imports()
    assert "Upload them again" in owner.read(f"imports/{pk}")["error"]
    assert upload(owner, ONE_PLAY["spotify"])["state"] == "done"


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n", "an image"),
        (zipped({"a.txt": "hello"}), "no table and no export"),
        (zipped(ONE_PLAY)[:-30], "cut short"),
        (zipped(HETREC), "public data set"),
        (zipped({"a": zipped({"b": zipped({"c": zipped(ONE_PLAY)})})}), "more than 3 deep"),
        (zipped({str(n): "" for n in range(21)}), "over 20 files"),
        (zipped({"a": " " * 200_000}), "unpacks to over"),
        (gzip.compress(b" " * 200_000), "unpacks to over"),
        (dumped([stream()] * 11), "over 10 rows"),
        (dumped([stream(ts="")]), "No row could be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_imported_fails_with_its_cause(owner, monkeypatch, content, told):
    monkeypatch.setattr(uploads, "LIMITS", Limits(members=20, unpacked_bytes=100_000))
    monkeypatch.setattr(uploads, "MAX_ROWS", 10)
    job = upload(owner, content)
    assert (job["state"], told in job["error"]) == ("failed", True), job["error"]
    assert not Listen.objects.exists()
    assert stored_uploads() == []


def test_a_request_past_a_limit_is_refused_at_once(owner):
    too_long = {"CONTENT_LENGTH": str(uploads.MAX_BYTES + 1)}
    assert owner.post("/api/v1/imports/", {"file": "x"}, format="multipart", **too_long).status_code == 413
    assert send(owner, *["x"] * 101).status_code == 413
    for reply in (owner.post("/api/v1/imports/", {"file": "x"}), owner.post("/api/v1/imports/")):
        assert "multipart/form-data" in reply.json()["detail"]
    assert [send(owner, str(n)).status_code for n in range(6)] == [202] * 5 + [409]


@pytest.mark.parametrize("name", ["../../evil", "é" * 255, "<script>alert(1)</script x>"])
def test_a_files_name_is_only_text(owner, client, name):
    assert counts(upload(owner, ONE_PLAY["spotify"], "artist,title,<i>\nA,<b>", name=name))[0] == 2
    client.force_login(owner.user)
    page = client.get("/imports/").text
    assert "&lt;i&gt;" in page
    assert "alert(1)<" not in page


def test_an_outsider_neither_sees_nor_undoes_an_import(owner, outsider, client):
    pk = upload(owner, ONE_PLAY["spotify"], name="diary")["id"]
    client.force_login(outsider.user)
    assert "diary" not in client.get("/imports/").text + str(outsider.read("imports"))
    path = f"/api/v1/imports/{pk}/"
    replies = [outsider.get(path), outsider.delete(path), client.post(f"/imports/{pk}/undo/")]
    assert [reply.status_code for reply in replies] == [404] * 3
    assert counts(upload(outsider, ONE_PLAY["spotify"])) == (1, 0, {})


def test_the_command_needs_a_user_and_its_import_is_the_listeners_to_undo(owner, tmp_path):
    files = {"export.zip": zipped({"a": ONE_PLAY["spotify"]})}
    with pytest.raises(CommandError, match="Say whose with --user"):
        import_files(tmp_path, files)
    import_files(tmp_path, files, "--user", "owner")
    [job] = owner.read("imports")["results"]
    assert counts(job) == (1, 0, {})
    undo(owner, job)
    assert not Listen.objects.exists()


def test_a_rating_that_a_newer_one_outranks_is_named_in_the_report(owner):
    owner.rate("A", 2)
    (example,) = upload(owner, "artist,title,rating\nArtist of A,A,5")["report"]["examples"]
    assert (example["reason"], example["detail"]) == (SUPERSEDED, "5 of 5 stars for Artist of A – A.")
