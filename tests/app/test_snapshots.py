"""A snapshot is derived data: replaced whole, never by an older one, and rebuilt when lost."""

import mmap
import shutil
from threading import Event

import numpy as np
import pytest

from recommender import packing, snapshots, training_files
from recommender.models import TrainingRun
from recommender.services import training
from tests.fixtures import catch_up, snapshot_files, song
from tests.servers import eventually


@pytest.fixture
def trained(owner, outsider):
    for title in "AB":
        outsider.rate(title, 5)
    owner.rate("A", 5)
    return training_files.path_of(training.train().snapshot)


def stages(api):
    return [entry["stage"] for entry in api.read("recommendations", algorithm="context-knn")["results"]]


def test_it_is_plain_arrays_mapped_into_memory(trained):
    assert np.load(trained, allow_pickle=False).ndim
    assert isinstance(snapshots.current().snapshot.history.ratings.base, mmap.mmap)


def damage(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    "accident",
    [
        lambda file: damage(file, lambda data: data[:-10]),
        lambda file: damage(file, lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:]),
        lambda file: damage(file, lambda data: b""),
        lambda file: damage(file, lambda data: data[:-8] + bytes([packing.FORMAT - 1]) + data[-7:]),
        lambda file: shutil.rmtree(file.parent),
        lambda file: TrainingRun.objects.all().delete(),
    ],
    ids=["truncated", "flipped", "emptied", "old format", "missing", "another database's"],
)
def test_an_unusable_snapshot_gives_a_labelled_fallback_and_is_rebuilt(
    trained, owner, client, settings, accident
):
    assert stages(owner) == ["intersection", "intersection"]
    accident(trained)
    owner.send("songs", song("Unplayed"))
    assert stages(owner) == ["favourites", "catalogue"]
    assert client.get("/health/").json()["snapshot"] == "missing"
    settings.AUTO_TRAIN = True
    catch_up()
    assert stages(owner) == ["intersection", "intersection", "catalogue"]
    assert snapshot_files() == ["ledger.1", "snapshot.1"]


def test_a_large_instance_goes_on_with_its_snapshot_while_the_next_one_loads(trained, owner, monkeypatch):
    old, arrived, load = snapshots.current(), Event(), training_files.load
    owner.rate("B", 1)
    training.train()
    TrainingRun.objects.update(size=TrainingRun.LARGE)
    monkeypatch.setattr(training_files, "load", lambda name: arrived.wait(30) and load(name))
    assert (snapshots.current() is old, owner.titles(), trained.exists()) == (True, ["A"], False)
    arrived.set()
    eventually(lambda: snapshots.current().fingerprint not in ("", old.fingerprint))


def test_a_storage_that_does_not_answer_costs_no_snapshot(trained, owner, monkeypatch):
    def unreachable(name):
        raise ConnectionError

    old = snapshots.current()
    training.train()
    with monkeypatch.context() as outage:
        outage.setattr(training_files, "load", unreachable)
        assert snapshots.current() is old
    monkeypatch.setattr(snapshots, "RETRY_AFTER", 0)
    assert snapshots.current() is not old
    assert stages(owner) == ["intersection", "intersection"]


def test_requests_wait_only_once_for_a_storage_that_hangs(trained, monkeypatch):
    old, tries, answers = snapshots.current(), [], Event()

    def hang_the_second_time(name):
        tries.append(name)
        if len(tries) > 1:
            answers.wait(30)
            tries.append("answered")
        raise ConnectionError

    training.train()
    monkeypatch.setattr(training_files, "load", hang_the_second_time)
    monkeypatch.setattr(snapshots, "RETRY_AFTER", 0)
    with monkeypatch.context() as first:
        first.setattr(snapshots, "PATIENCE", 0)
        assert snapshots.current() is old
    eventually(lambda: snapshots.current() is old and len(tries) > 1)
    assert "answered" not in tries
    answers.set()


def test_a_file_that_fills_the_disk_does_not_stay(db, monkeypatch):
    def half(value, path):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(packing, "pack", half)
    with pytest.raises(OSError, match="No space"):
        training_files.save("run/step.1", None)
    assert snapshot_files() == []


def test_a_failed_run_is_recorded_and_leaves_the_last_snapshot(trained, owner, client, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    owner.rate("B", 4)
    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        training.train()
    assert "No space" in TrainingRun.objects.latest("pk").error
    assert snapshot_files() == ["ledger.1", "snapshot.1"]
    assert stages(owner) == ["intersection", "intersection"]
    assert client.get("/health/").json()["training"] == "failed"


def test_training_is_due_only_after_a_change_and_when_allowed(trained, owner, settings):
    settings.AUTO_TRAIN = True
    owner.send("context", {"mood": "sad"})
    assert not training.is_due()
    owner.rate("B", 3)
    assert training.is_due()
    settings.AUTO_TRAIN = False
    assert not training.is_due()


def test_an_erased_listener_leaves_the_snapshots(trained, outsider, owner, settings):
    outsider.user.delete()
    settings.AUTO_TRAIN = True
    catch_up()
    assert snapshots.current().snapshot.listener_ids.tolist() == [owner.user.pk]
    assert not trained.exists()
