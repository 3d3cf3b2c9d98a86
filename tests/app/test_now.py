"""The home page's title and buttons."""

import json
from datetime import datetime

import pytest

from recommender import phrases
from recommender.models import Listen, Rating
from tests.fixtures import import_table

TUESDAY = "2025-12-02T"


@pytest.mark.parametrize(
    ("clock", "time", "stated", "title"),
    [
        ("19:00", "evening", {"weather": "rain"}, "Rainy Tuesday evening"),
        ("09:00", "morning", {"weather": "clear", "activity": "driving"}, "Sunny Tuesday morning drive"),
        (
            "23:00",
            "night",
            {"weather": "clear", "mood": "sad", "temperature": "low"},
            "Blue, clear Tuesday night",
        ),
        ("01:00", "night", {}, "Monday night"),
        ("13:00", "afternoon", {"day": "weekend", "temperature": "moderate"}, "Weekend afternoon"),
    ],
)
def test_the_title_fits_the_moment(clock, time, stated, title):
    assert phrases.title({"time": time} | stated, stated, datetime.fromisoformat(TUESDAY + clock)) == title


def test_an_app_gets_the_title_too(owner):
    owner.send("context", {"weather": "snow", "day": "weekend", "time": "night", "activity": "partying"})
    assert owner.read("context/sources")["title"] == "Snowy weekend night party"


def undo_of(client, path, **values):
    undo = json.loads(client.post(path, values)["HX-Trigger"])["changed"]["undo"]
    return lambda: client.post(undo["url"], undo["values"])


def test_undoing_stars_brings_back_the_very_rating_that_they_replaced(owner, client):
    import_table("artist,title,rating,timestamp\nA,One,2,2020-01-01T10:00Z", owner.user)
    before = Rating.objects.values().get()
    client.force_login(owner.user)
    undo_first, undo_second = (undo_of(client, f"/songs/{before['song_id']}/rate/", stars=n) for n in (4, 5))
    undo_first()
    assert Rating.objects.get().stars == 5
    undo_second()
    undo_second()
    assert Rating.objects.get().stars == 4
    undo_first()
    assert Rating.objects.values().get() == before


def test_undoing_a_first_rating_removes_it_from_the_next_list(owner, outsider):
    rating = owner.rate("A", 1)
    assert owner.titles() == []
    path, body = f"/api/v1/ratings/{rating['id']}/undo/", {"rated_at": rating["rated_at"]}
    assert outsider.post(path, body).status_code == 404
    assert owner.post(path, body).status_code == 204
    assert owner.titles() == ["A"]


@pytest.mark.parametrize("button", ["played", "not-now", "block"])
def test_a_button_can_be_undone(owner, client, button):
    song = owner.send("songs", {"artist": "A", "title": "One"})
    client.force_login(owner.user)
    undo = undo_of(client, f"/songs/{song['id']}/{button}/")
    assert owner.titles(mode="discover") == []
    undo()
    assert owner.titles(mode="discover") == ["One"]
    assert not Listen.objects.exists()


def test_chips_tell_what_was_sensed_from_what_was_chosen(owner, client):
    owner.send("context", {"mood": "calm", "readings": {"speed_mps": 20}})
    client.force_login(owner.user)
    chips = client.get("/").context["in_force"]
    assert set(chips) == {("mood", "calm", "chosen"), ("motion", "fast", "sensed")}
