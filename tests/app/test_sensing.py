"""What was chosen, against what was sensed."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from recommender.models import ContextStatement
from recommender.selectors.context import stated_contexts

RUNNING = {"readings": {"speed_mps": 3}}


def wait(**time):
    ContextStatement.objects.update(stated_at=F("stated_at") - timedelta(**time))


def sources(api):
    found = api.read("context/sources")["dimensions"]
    return {name: (of["value"], of["source"]) for name, of in found.items() if of["source"] != "clock"}


@pytest.mark.parametrize(("choice", "source"), [("stop", "chosen"), (None, "cleared")])
def test_a_choice_beats_later_readings_until_it_lapses(owner, choice, source):
    owner.send("context", {"motion": choice})
    wait(minutes=119)
    assert owner.send("context", RUNNING).get("motion") == choice
    assert sources(owner) == {"motion": (choice, source)}
    wait(minutes=2)
    assert sources(owner) == {"motion": ("middle", "sensed")}


def test_clearing_with_a_reading_hands_back_to_the_sensor(owner, django_assert_num_queries):
    steps = [{"motion": "stop"}, RUNNING, {"motion": None} | RUNNING, {"readings": {"speed_mps": 9}}]
    for step in [*steps, {"withdraw": ["motion"]}]:
        owner.send("context", step)
        wait(minutes=10)
    times = [timezone.now() - timedelta(minutes=minutes) for minutes in range(55, 0, -10)]
    with django_assert_num_queries(1):
        held = stated_contexts(owner.user, times)
    assert [context.get("motion") for context in held] == [None, "stop", "stop", "middle", "fast", None]


def test_withdrawing_keeps_choices_and_leaves_the_dimension_open(owner):
    owner.send("context", {"light": "dim"} | RUNNING)
    owner.send("context", {"withdraw": ["light", "motion"]})
    assert sources(owner) == {"light": ("dim", "chosen")}
    assert owner.send("context", RUNNING)["motion"] == "middle"


def test_clearing_all_silences_only_what_was_set(owner):
    owner.send("context", RUNNING)
    owner.delete("/api/v1/context/")
    owner.send("context", {"readings": {"speed_mps": 3, "lux": 5}})
    assert sources(owner) == {"motion": (None, "cleared"), "light": ("dark", "sensed")}


def test_a_travellers_clock_leaves_the_account_and_its_history(owner, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2025, 12, 5, 20, tzinfo=UTC))  # a Friday
    owner.listen("A", "2025-12-01T20:00:00Z")
    owner.send("context", {"time_zone": "Asia/Tokyo"})
    assert sources(owner) == {"time": ("morning", "sensed"), "day": ("weekend", "sensed")}
    assert owner.read("me")["time_zone"] == "UTC"
    assert owner.read("listens")["results"][0]["context"]["time"] == "evening"
    assert owner.send("context", {"time_zone": "UTC"})["time"] == "evening"


@pytest.mark.parametrize(
    "body", [{"time_zone": "Mars/Olympus"}, {"withdraw": ["colour"]}, {"readings": {"lux": "nan"}}]
)
def test_bad_input_is_refused_whole(owner, body):
    assert owner.post("/api/v1/context/", body | {"mood": "sad"}).status_code == 400
    assert not ContextStatement.objects.exists()
