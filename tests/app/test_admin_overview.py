"""The front page, and the jobs that are asked for there."""

import socket
import uuid
from datetime import timedelta

import numpy as np
import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone

from accounts.models import ReferenceSet, User
from recommender import heartbeats, tasks
from recommender.models import Evaluation, Job, Process, Rating, TrainingRun
from recommender.services import jobs, training, uploads
from tests.fixtures import import_table, stored_uploads
from tests.importers.data_sets import HETREC
from tests.servers import free_port

JOBS = "/admin/recommender/job"
TABLE = b"user,artist,title,rating\nann,A,One,5\nbob,A,One,4\nbob,A,Two,9"


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


@pytest.fixture
def front(admin_client):
    """The page's text, having checked that it agrees with /health/."""

    def read():
        text, health = admin_client.get("/admin/").text, admin_client.get("/health/").json()
        assert ("All is running" in text) == (health.pop("status") == "ok")
        assert [part for part, state in health.items() if f"{part.capitalize()}: {state}<" not in text] == []
        return text

    return read


def upload(client, files):
    given = [SimpleUploadedFile(name, c if isinstance(c, bytes) else c.encode()) for name, c in files.items()]
    return client.post(f"{JOBS}/import/", {"upload": given})


def test_train_now_waits_in_the_database_though_training_is_not_automatic(admin_client, owner, front):
    owner.rate("A", 5)
    for _ in range(2):
        admin_client.post(f"{JOBS}/train/")
    assert Job.objects.get().state == "waiting"
    assert "Snapshot: missing" in front()
    tasks.train_if_due()  # as beat would, the message being lost
    assert "Up to date" in front()
    owner.rate("B", 5)
    tasks.train_if_due()
    assert "Behind the data" in front()


def test_a_job_that_was_cut_off_says_so_and_is_taken_up_again(front):
    long_ago = timezone.now() - timedelta(minutes=5)
    Job.objects.create(task="train", attempts=1, alive_at=long_ago)
    TrainingRun.objects.create().steps.create(name="ledger", alive_at=long_ago)
    assert front().count(">cut off") == 2
    tasks.train_if_due()
    assert Job.objects.get().state == "done"


def test_a_failed_run_shows_its_error_and_is_not_tried_for_ever(admin_client, front, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No <space> left")

    monkeypatch.setattr(np, "save", full_disk)
    admin_client.post(f"{JOBS}/train/")
    tasks.train_if_due()
    assert "OSError: No &lt;space&gt; left" in front()
    assert (Job.objects.get().state, TrainingRun.objects.count()) == ("failed", 1)


@pytest.fixture
def processes(db, settings):
    """One for each role, on a machine that is named after it."""
    for role in (heartbeats.WEB, heartbeats.BEAT, *map(heartbeats.worker_of, settings.CELERY_TASK_QUEUES)):
        Process.objects.create(id=uuid.uuid4(), machine=role, roles=[role], key="ours", storage="ours")
    return Process.objects


def test_workers_and_beat_count_only_while_they_are_heard_from(front, processes):
    training.train()
    processes.update(heard_at=timezone.now())
    assert "All is running" in front()
    processes.filter(machine="worker-outside").update(heard_at="1970-01-01T01:00Z")
    assert "worker silent since 1 Jan, 01:00" in front()
    processes.filter(machine="worker-outside").delete()
    assert "worker never heard from" in front()


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ({"key": "another"}, "Key: differs"),
        ({"storage": "another"}, "Storage: differs"),
        ({"is_storage_down": True}, "Storage: down"),
        ({"is_disk_full": True}, "Disk: full"),
    ],
)
def test_a_fault_on_a_workers_machine_is_told_while_it_runs(front, processes, fault, state):
    processes.filter(machine="worker-jobs").update(**fault)
    assert [told for told in (state, "Worker: paused", "on worker-jobs") if told not in front()] == []
    processes.filter(machine="worker-jobs").update(heard_at="1970-01-01T01:00Z")
    assert state not in front()


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_dead_broker_is_told_of_and_loses_no_job(admin_client, settings, is_silent):
    with socket.create_server(("127.0.0.1", 0)) as never_answers:
        port = never_answers.getsockname()[1] if is_silent else free_port()
        settings.CELERY_BROKER_URL = f"redis://127.0.0.1:{port}/0"
        text = admin_client.post(f"{JOBS}/train/", follow=True).text
    assert ("Broker: down" in text, "length unknown" in text, Job.objects.count()) == (True, True, 1)


def test_an_evaluation_is_kept_from_the_button_and_from_the_command(admin_client, front):
    def evaluate():
        admin_client.post(f"{JOBS}/evaluate/")
        tasks.run_jobs()
        return front()

    assert "Too little to go on" in evaluate()
    rows = [f"u{user},A{n},S{n},{1 + (user + n) % 5}" for user in range(5) for n in range(10)]
    import_table("\n".join(["user,artist,title,rating", *rows]))
    call_command("evaluate")
    assert "Too little" not in front()
    text, latest = evaluate(), Evaluation.objects.order_by("pk")[1]
    assert f"{latest.tables[0]['rows'][0]['accuracy']['value']:.4f}" in text
    assert "Random folds" in admin_client.get(f"/admin/recommender/evaluation/{latest.pk}/change/").text


def test_an_uploaded_table_is_imported_in_the_background_with_a_report(admin_client, front):
    upload(admin_client, {"<b>.csv": TABLE})
    assert not Rating.objects.exists()
    tasks.run_imports()  # which clears away abandoned files
    tasks.run_jobs()
    assert set(Rating.objects.values_list("user__username", "stars")) == {("ann", 5), ("bob", 4)}
    assert "Import of &lt;b&gt;.csv" in front()
    report = admin_client.get(f"{JOBS}/{Job.objects.get().pk}/change/").text
    assert ("2 stored" in report, "row 4" in report) == (True, True)
    assert stored_uploads() == []


def test_a_data_set_of_several_files_comes_and_goes_in_the_background(admin_client):
    upload(admin_client, HETREC)
    tasks.run_jobs()
    removal = f"/admin/accounts/referenceset/{ReferenceSet.objects.get().pk}/delete/"
    told = admin_client.post(removal, {"post": "yes"}, follow=True).text
    assert ("being removed" in told, "deleted successfully" in told) == (True, False)
    assert User.objects.filter(kind="reference").exists()
    tasks.run_jobs()
    assert not User.objects.filter(kind="reference").exists()


def test_an_unreadable_upload_fails_with_its_reason_and_a_cancelled_one_leaves_no_file(admin_client, front):
    upload(admin_client, {"noise": b"\x00\x01\x02"})
    tasks.run_jobs()
    assert (Job.objects.get().state, "Traceback" in Job.objects.get().error) == ("failed", False)
    upload(admin_client, {"table.csv": TABLE})
    admin_client.post(f"{JOBS}/{Job.objects.latest('pk').pk}/delete/", {"post": "yes"})
    tasks.run_jobs()
    assert (Rating.objects.count(), stored_uploads()) == (0, [])


def test_only_what_is_in_the_data_sets_folder_can_be_imported_from_the_server(admin_client, tmp_path):
    (tmp_path / "data-sets").mkdir()
    for folder in (tmp_path, tmp_path / "data-sets"):
        (folder / "table.csv").write_bytes(TABLE)
    for name in ("", "../table.csv", str(tmp_path / "table.csv")):
        assert admin_client.post(f"{JOBS}/import/", {"on_the_server": name}).context["form"].errors
    admin_client.post(f"{JOBS}/import/", {"on_the_server": "table.csv"})
    tasks.run_jobs()
    assert (Rating.objects.count(), jobs.on_the_server()) == (2, ["table.csv"])


def test_an_upload_past_the_limit_or_without_a_csrf_token_is_refused(admin_client, monkeypatch):
    admin_client.handler.enforce_csrf_checks = True
    assert upload(admin_client, {"table.csv": TABLE}).status_code == 403
    monkeypatch.setattr(uploads, "MAX_BYTES", 10)
    assert "too large" in admin_client.get(upload(admin_client, {"table.csv": TABLE}).url).text
    assert not Job.objects.exists()


def test_staff_see_and_ask_only_what_their_permissions_allow(listener, client):
    client.force_login(staff := listener("staff", is_staff=True).user)
    assert "Snapshot" not in client.get("/admin/").text
    assert client.post(f"{JOBS}/train/").status_code == 403
    staff.user_permissions.set(Permission.objects.filter(codename__in=["view_job", "add_job"]))
    assert "Train now" in client.post(f"{JOBS}/train/", follow=True).text
    assert upload(client, {"table.csv": TABLE}).status_code == 403
