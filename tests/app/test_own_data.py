"""A listener's data stays theirs: they can take it, hide it and delete it."""

import csv
import io
from datetime import timedelta

import pytest
from django.apps import apps
from django.test import Client
from django.utils import timezone

from accounts import services as accounts
from accounts.models import User
from recommender import snapshots, tasks, training_files
from recommender.models import Erasure, Listen, Rating, SearchChoice, SongSpelling, TrainingRun
from recommender.selectors import dataset
from recommender.selectors.privacy import private_listener_ids
from recommender.services import listens, training
from tests.app.uploading import counts, send, upload
from tests.fixtures import PASSWORD, Api, catch_up, snapshot_files, stored_uploads
from tests.importers import exports as made
from tests.importers.data_sets import import_files, zipped
from tests.importers.exports import iso, unzipped

FORMULAS = ["=1+1", "+44", "-M-", "@x", "'=quoted", "'Til Tuesday"]


@pytest.fixture
def veteran(listener):
    api = listener("veteran", time_zone="Asia/Calcutta")
    api.send("context", {"mood": "calm", "readings": {"lux": 3}})
    api.send("me/privacy", {"private": True})
    for name in FORMULAS:
        api.send("ratings", {"artist": name, "title": f'{name}, "live"', "stars": 3})
    api.rate("A", 5, activity="driving", time="night")
    api.listen("A", iso(0), played_seconds=8)
    api.listen("B", "2025-06-02T10:00:00+09:00", context={"weather": "rain"})
    api.listen("B", iso(20))
    api.listen("B", iso(-20))
    upload(api, made.ONE_PLAY["spotify"], name="=name")
    upload(api, made.apple(f"A,B,Pop,,{iso(0)},,200000,,,0"))
    upload(api, made.library({"Play Count": 1, "Rating": 40, "Year": 1997}))
    upload(
        api,
        f"artist,title,plays,timestamp\nBjörk,Song 0,7,\nArtist of B,B,,{iso(20)}\nArtist of B,B,,{iso(55)}",
    )
    return api


def export(api):
    reply = api.get("/api/v1/me/export/", headers={"Accept": "application/zip"})
    assert reply.streaming
    return reply


def history_in(files):
    names = ("songs", "ratings", "listens", "reports", "totals", "context")
    return {name: files[f"{name}.csv"] for name in names}


def test_an_export_is_read_back_whole(veteran, tmp_path):
    Rating.objects.exclude(rated_at=None).update(rated_at=made.NOON)  # imports keep whole seconds
    import_files(tmp_path, {"mine.zip": export(veteran).getvalue()}, "--user", "moved")
    moved = User.objects.get(username="moved")
    assert (moved.time_zone, moved.keeps_listening_private) == ("Asia/Calcutta", True)
    files = history_in(unzipped(export(Api(moved))))
    assert files == history_in(unzipped(export(veteran)))
    assert [len(text.splitlines()) - 1 for text in files.values()] == [11, 8, 7, 1, 2, 2]


@pytest.mark.parametrize("order", [1, -1])
def test_a_restored_play_is_known_to_every_file_that_reported_it(owner, outsider, order):
    files = [
        made.lines(made.listen()),
        made.dumped([made.stream(end=7200, offline_timestamp=made.T)]),
        made.dumped([made.account_stream("2025-06-01 14:00", 200)]),
    ]
    for content in files:
        upload(owner, content)
    exported = unzipped(export(owner))
    upload(outsider, zipped(dict(list(exported.items())[::order])))
    assert Listen.objects.get(user=outsider.user).reports.count() == 3
    assert [counts(upload(outsider, content)) for content in files[::-1]] == [(0, 1, {})] * 3


def test_musicbrainz_ids_move_too(owner, outsider):
    for number, mbid in enumerate(("", made.MBID, made.MSID)):
        upload(
            owner, made.lines(made.listen(made.T + 900 * number, additional_info={"recording_mbid": mbid}))
        )
    files = unzipped(export(owner))
    assert made.MBID in files["songs.csv"]
    SongSpelling.objects.all().delete()
    upload(outsider, zipped(files))
    ids = outsider.user.listen_set.order_by("started_at").values_list(
        "reports__spelling__source_ids", flat=True
    )
    assert list(ids) == ["", f"mbid:{made.MBID}", f"mbid:{made.MSID}"]


def test_mixes_and_the_choice_of_service_move_too(owner, outsider):
    mix = {
        "name": "=Run",
        "context": {"activity": "exercising"},
        "mode": "discover",
        "size": 12,
        "playable": False,
    }
    owner.send("mixes", mix)
    SearchChoice.objects.create(user=owner.user, service="bandcamp")
    archive = export(owner).getvalue()
    assert counts(upload(outsider, archive))[0] == 2
    (moved,) = outsider.read("mixes")["results"]
    assert {name: moved[name] for name in mix} == mix
    assert SearchChoice.objects.get(user=outsider.user).service == "bandcamp"


def test_an_export_uploaded_by_its_owner_stores_nothing(veteran):
    before = history_in(unzipped(export(veteran)))
    assert counts(upload(veteran, export(veteran).getvalue())) == (0, 32, {})
    assert history_in(unzipped(export(veteran))) == before


def test_no_cell_of_an_export_is_a_formula(veteran):
    files = unzipped(export(veteran)).values()
    cells = {cell for text in files for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {f"'{name}" for name in [*FORMULAS, "=name"]} <= cells
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


def test_bad_rows_in_an_edited_export_are_reported(owner):
    files = {
        "a": "musicrec,time_zone\naccount,Mars/Olympus",
        "b": "musicrec,timestamp,dimension,value\n"
        f"context,{iso(0)},mood,livid\ncontext,{iso(0)},x,y\ncontext,,mood,",
        "c": f"musicrec,artist,title,timestamp,rating\nrating,A,B,,\nlisten,A,B,,\nlisten,A,B,{iso(0)},",
    }
    reasons = ["unknown time zone", "unknown mood", "unknown dimension", "no rating"]
    assert counts(upload(owner, zipped(files))) == (1, 0, dict.fromkeys(reasons, 1) | {"no date": 2})


def test_going_private_is_stored_and_calls_for_training(owner, outsider, client):
    seen = [dataset.fingerprint()]
    assert owner.send("me/privacy", {"private": True}) == {"private": True}
    assert (private_listener_ids(), outsider.read("me/privacy")) == ([owner.user.pk], {"private": False})
    seen.append(dataset.fingerprint())
    client.force_login(owner.user)
    assert "Keep my listening private" in client.post("/data/privacy/", {"private": "no"}, follow=True).text
    assert private_listener_ids() == []
    assert len({*seen, dataset.fingerprint()}) == 3


def delete_by_api(api, admin_client):
    assert api.post("/api/v1/me/delete/", {"confirm": PASSWORD}).status_code == 204


def delete_on_the_page(api, admin_client):
    (browser := Client()).force_login(api.user)
    assert "are deleted" in browser.post("/data/delete/", {"confirm": PASSWORD}, follow=True).text


def delete_in_the_admin(api, admin_client):
    assert (
        admin_client.post(f"/admin/accounts/user/{api.user.pk}/delete/", {"post": "yes"}).status_code == 302
    )
    tasks.run_jobs()


@pytest.mark.parametrize("delete", [delete_by_api, delete_on_the_page, delete_in_the_admin])
def test_deleting_an_account_takes_it_out_of_the_snapshots_too(
    veteran, outsider, admin_client, settings, delete
):
    assert not settings.AUTO_TRAIN
    outsider.rate("A", 4)
    training.train()
    training.start()
    training.take_step()
    send(veteran, "still waiting")
    delete(veteran, admin_client)
    assert [*snapshot_files(), *stored_uploads()] == []
    assert veteran.get("/api/v1/me/").status_code == 401
    for name in ("Listen", "ListenReport", "PlayTotal", "Import", "ContextStatement"):
        assert not apps.get_model("recommender", name).objects.exists()
    for _ in range(2):
        tasks.finish_erasures()
        catch_up()
    assert snapshots.current().snapshot.listener_ids.tolist() == [outsider.user.pk]
    assert (TrainingRun.objects.count(), Erasure.objects.count(), Rating.objects.count()) == (2, 0, 1)


def test_a_run_that_read_them_before_they_left_does_not_bring_them_back(owner, monkeypatch):
    owner.rate("A", 5)
    save = training_files.save

    def save_late(name, value):
        if "snapshot" in name and value.snapshot.listener_ids.size:
            delete_by_api(owner, None)
        save(name, value)

    monkeypatch.setattr(training_files, "save", save_late)
    assert training.train().summary.startswith("0 listeners")
    assert snapshot_files() == ["ledger.1", "snapshot.1"]


@pytest.mark.parametrize("training_works", [True, False])
def test_a_large_instance_keeps_its_snapshot_until_the_next_or_for_a_day(owner, outsider, training_works):
    for api in (owner, outsider):
        api.rate("A", 5)
    training.train()
    TrainingRun.objects.update(size=TrainingRun.LARGE)
    delete_by_api(owner, None)
    assert len(training_files.kept("snapshot").snapshot.listener_ids) == 2
    if training_works:
        catch_up()
    else:
        Erasure.objects.update(made_at=timezone.now() - timedelta(hours=25))
    tasks.finish_erasures()
    assert snapshots.current().snapshot.listener_ids.tolist() == [outsider.user.pk] * training_works
    assert (len(snapshot_files()), Erasure.objects.exists()) == (2 * training_works, not training_works)


def test_deleting_needs_the_password_and_guesses_are_limited(owner):
    owner.listen("A", iso(0))
    told = [owner.post("/api/v1/me/delete/", {"confirm": "owner"}).json()["detail"] for _ in range(11)]
    assert "not your password" in told[0]
    assert "Too many" in told[-1]
    assert Listen.objects.exists()


def test_a_listener_without_a_password_confirms_with_their_name(db):
    api = Api(accounts.ensure_listeners(["Imported"])["Imported"])
    replies = [api.post("/api/v1/me/delete/", {"confirm": name}) for name in ("other", "imported")]
    assert [reply.status_code for reply in replies] == [400, 204]


@pytest.mark.parametrize("order", [1, -1])
def test_a_skip_and_a_play_in_one_second_stay_two(owner, outsider, order):
    spotify = made.dumped([made.stream(end=0, seconds=0), made.stream()][::order])
    assert [counts(upload(owner, spotify)) for _ in range(2)] == [(2, 0, {}), (0, 2, {})]
    assert counts(upload(owner, made.lines(made.listen()))) == (0, 1, {})
    for _ in range(2):
        upload(outsider, export(owner).getvalue())
    for api in (owner, outsider):
        reports = {
            play.skipped: play.reports.values("source").distinct() for play in api.user.listen_set.all()
        }
        assert (len(reports[True]), len(reports[False]), api.user.listen_set.count()) == (1, 2, 2)


def test_a_private_export_is_private_before_its_first_play_is_stored(veteran, outsider, monkeypatch):
    seen, record = [], listens.record

    def watched(plays, **options):
        seen.extend(outsider.user.pk in private_listener_ids() for _ in plays)
        return record(plays, **options)

    monkeypatch.setattr(listens, "record", watched)
    upload(outsider, export(veteran).getvalue())
    assert set(seen) == {True}
