"""Workers share a run step by step, and a small change does not pay for a rebuild."""

import io
import random
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from recommender import snapshots, training_files
from recommender.engine import scope
from recommender.engine import training as engine
from recommender.models import Listen, Song, TrainingRun, TrainingStep
from recommender.selectors import dataset
from recommender.services import erasure, history, privacy, training, training_steps
from tests.fixtures import Api, import_table, snapshot_files

START = 1_700_000_000


@pytest.fixture
def crowd(db, monkeypatch):
    """Twelve listeners with 720 plays and 36 ratings, which count as three blocks. One joins later."""
    monkeypatch.setattr(scope, "BLOCK", 300)
    monkeypatch.setattr(dataset, "size", lambda: 756)
    User.objects.create_user("late")
    dice, rows = random.Random(1), ["user,artist,title,tags,timestamp,rating"]
    for who in range(12):
        for n in range(63):
            song = dice.randrange(20) + 10 * (who % 3)
            at, stars = START + 86_400 * (n // 6) + 200 * n + who, dice.randint(1, 5) if n % 21 == 20 else ""
            rows.append(f"L{who},Artist {song // 2},Song {song},genre {song // 10},{at},{stars}")
    import_table("\n".join(rows))


def api(name):
    return Api(User.objects.get(username=name))


def differences(one, other, path=""):
    if isinstance(one, tuple):
        pairs = zip(one._fields, one, other, strict=True)
        return {found for name, *pair in pairs for found in differences(*pair, path or name)}
    return set() if np.array_equal(one, other) else {path}


def test_steps_taken_in_any_order_give_what_one_process_would(crowd, monkeypatch):
    in_order, dice = training_steps.by_urgency, random.Random(2)
    monkeypatch.setattr(
        training_steps,
        "by_urgency",
        lambda *plan: dict(sorted(in_order(*plan).items(), key=lambda _: dice.random())),
    )
    training.train()
    names = set(TrainingStep.objects.values_list("name", flat=True))
    assert {"ledger 3", "taste 3", "cosines 3", "profiles 3", "lessons 3"} <= names
    assert snapshot_files() == ["ledger.1", "snapshot.1"]
    monkeypatch.setattr(scope, "BLOCK", 10**6)
    shared, alone = snapshots.current().snapshot, engine.train(dataset.read())
    assert (alone.profiles.learned, alone.weights.questions > 20) == (12, True)
    assert differences(shared, alone) == set()


def die_in_next_step(monkeypatch, cause=OperationalError):
    def lost(*args):
        raise cause

    with monkeypatch.context() as patch, pytest.raises(cause):  # noqa: PT012
        patch.setattr(training_files, "save", lost)
        training.take_step()


def minutes_pass():
    TrainingStep.objects.update(alive_at=F("alive_at") - timedelta(minutes=2))


@pytest.mark.parametrize("cause", [OperationalError, ConnectionError], ids=["database", "bucket"])
def test_only_the_step_that_was_cut_off_is_done_again(crowd, monkeypatch, settings, cause):
    settings.AUTO_TRAIN = True
    run = training.start()
    for _ in range(12):
        assert training.take_step()
    die_in_next_step(monkeypatch, cause)
    while training.take_step():
        pass
    assert (run.state, training.is_due(), training.start()) == ("running", False, None)
    minutes_pass()
    assert run.state == "cut off"
    while training.take_step():
        pass
    assert (TrainingRun.objects.get().state, training.is_outdated()) == ("done", False)
    assert run.steps.filter(attempts__gt=1).count() == 1


def test_a_step_that_keeps_killing_its_worker_ends_the_run(db, monkeypatch):
    training.start()
    for _ in range(5):
        die_in_next_step(monkeypatch)
        minutes_pass()
    with pytest.raises(training_steps.CutOffError):
        training.take_step()
    assert "short of memory" in TrainingRun.objects.get().error


@pytest.mark.parametrize(
    ("working", "rests"), [(0, False), (5, True), (720, False)], ids=["down", "busy", "asleep"]
)
def test_the_rest_after_a_run_is_for_its_work_alone(owner, settings, working, rests):
    training.train()
    owner.rate("A", 5)
    settings.AUTO_TRAIN = True
    ended = timezone.now() - timedelta(minutes=61 if working > 60 else 1)
    TrainingRun.objects.update(started_at=ended - timedelta(hours=12), finished_at=ended)
    TrainingStep.objects.update(started_at=ended - timedelta(minutes=working), finished_at=ended)
    assert training.is_due() != rests


@pytest.mark.parametrize("is_own", [True, False])
def test_ctrl_c_gives_up_only_a_run_that_the_command_started(crowd, monkeypatch, is_own):
    def interrupt(*args):
        raise KeyboardInterrupt

    if not is_own:
        training.start()
    monkeypatch.setattr(training_files, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        training.train()
    assert [run.state for run in TrainingRun.objects.all()] == ([] if is_own else ["running"])


def test_what_a_run_left_behind_is_swept_later(owner, monkeypatch):
    with monkeypatch.context() as cut_off:
        cut_off.setattr(training_files, "sweep", lambda: None)
        training.train()
    assert "survey.1" in snapshot_files()
    training._sweep_after.cache_clear()  # other tests' runs had the same id
    training.catch_up()
    assert snapshot_files() == ["ledger.1", "snapshot.1"]


def test_an_erasure_that_is_cut_off_still_reaches_training(crowd, monkeypatch):
    training.train()
    monkeypatch.setattr(User, "delete", None)
    with pytest.raises(TypeError):
        erasure.erase(User.objects.get(username="L1"))
    assert "660 listens" in training.train().summary


def test_a_refresh_reads_and_fits_only_what_changed(crowd, monkeypatch):
    training.train()
    before = snapshots.current().snapshot
    api("L0").rate("Brand new", 5)
    for song in Song.objects.filter(title__in=[f"Song {n}" for n in range(6)]):
        api("late").send("ratings", {"song": song.pk, "stars": 5})
    Listen.objects.filter(user__username="L5").update(
        skipped=True
    )  # behind its back, so as to see who is read
    monkeypatch.setattr(scope, "MOST_DRIFT", 0.05)  # one song is much in a catalogue of forty
    assert "refreshed for the 2 who changed" in training.train().summary
    Listen.objects.update(skipped=False)

    refreshed, rebuilt = snapshots.current().snapshot, engine.train(dataset.read())
    slow = {"taste", "raters", "profiles", "related", "factors", "interests", "weights", "segments", "drift"}
    assert differences(refreshed, rebuilt) <= slow
    assert np.array_equal(refreshed.factors.vectors, before.factors.vectors)
    for row in (0, 1):  # the newcomer, whose id is the lowest, and L0
        assert np.array_equal(refreshed.taste.matrix.row(row), rebuilt.taste.matrix.row(row))
        assert refreshed.profiles.digests[row] == rebuilt.profiles.digests[row] != 0
    for row in range(1, 12):
        (old, _), (new, _) = before.taste.matrix.row(row), refreshed.taste.matrix.row(row + 1)
        assert before.listener_ids[old].tolist() == refreshed.listener_ids[new].tolist() != []
        assert before.profiles.of(row).attributes == refreshed.profiles.of(row + 1).attributes
        assert before.profiles.digests[row] == refreshed.profiles.digests[row + 1]
    for algorithm in ("blend", "context-knn", "profile", "umender", "iexpand"):
        assert len(api("late").titles(algorithm=algorithm)) == 20


def a_day_passes():
    TrainingRun.objects.published().update(drifting_since=timezone.now() - timedelta(hours=25))
    assert training.is_outdated()


@pytest.mark.parametrize(
    "change",
    [
        lambda: privacy.keep_private(User.objects.get(username="L1"), private=True),
        lambda: User.objects.filter(username="late").delete(),
        lambda: history.forget(Listen.objects.filter(pk__in=Listen.objects.values("pk")[:15])),
        lambda: Song.objects.update(changed_at=timezone.now()),
        a_day_passes,
    ],
    ids=["gone private", "left", "drift adds up", "songs edited", "a day"],
)
def test_what_calls_for_a_rebuild(crowd, change):
    known = {"song": Song.objects.first().pk, "stars": 5}
    api("late").send("ratings", known)
    training.train()
    api("L0").send("ratings", known | {"context": {"mood": "sad"}})
    assert "refreshed" in training.train().summary
    change()
    run = training.train()
    assert ("refreshed" in run.summary, run.drifting_since, snapshots.current().snapshot.drift) == (
        False,
        None,
        0,
    )


def test_a_full_training_trusts_nothing_that_was_read_before(owner):
    owner.listen("A", "2024-01-01T10:00:00Z")
    training.train()
    Listen.objects.update(skipped=True)
    call_command("train", "--full", stdout=io.StringIO())
    assert snapshots.current().snapshot.history.plays["count"].tolist() == [0]
