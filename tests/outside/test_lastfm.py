import logging

import pytest

from recommender.models import LastfmLookup, Listen, OutsideService, Song
from recommender.selectors import links
from recommender.services import corrections, discovery, erasure, history, outside, privacy, training
from tests.outside.helpers import later
from tests.outside.stand_ins import SECRET, WRONG_ANSWERS


@pytest.fixture
def played(lastfm, owner):
    lastfm.tracks["A"] = {"Trip-Hop": 100, "seen live": 60, "rare": 1}, {"B": 1, "C": "0.5", "A": 0.4, "": 1}
    owner.listen("A", "2024-01-01T10:00:00Z")
    return lastfm


def work():
    for _ in range(4):
        later(seconds=2)


def pairs():
    titles = dict(Song.objects.values_list("pk", "title"))
    return {(titles[a], titles[b], score) for a, b, score in zip(*links.similars([]), strict=True)}


def test_a_lone_listener_discovers_songs_outside_their_history(played, owner, pages):
    training.train()
    assert (owner.titles(mode="discover"), pairs()) == ([], set())
    work()
    song = Song.objects.get(title="A")
    assert (song.tag_names, pairs()) == (["trip hop"], {("A", "B", 1), ("A", "C", 0.5)})
    assert training.is_outdated()
    training.train()
    assert set(owner.titles(mode="discover")) == {"B", "C"}
    assert "Last.fm</a>" in pages.get(f"/songs/{song.pk}/").text


def test_a_new_link_between_known_songs_calls_for_training(lastfm, owner):
    lastfm.tracks["A"] = {}, {"B": 1}
    owner.rate("A", 5)
    owner.rate("B", 3)
    training.train()
    work()
    assert training.is_outdated()


def test_only_what_people_play_is_asked_about_once_and_slowly(played, owner, listener):
    for day in (2, 3):
        owner.listen("Unknown there", f"2024-01-0{day}T10:00:00Z")
    owner.listen("Skipped", "2024-01-04T10:00:00Z", skipped=True)
    listener("robot", kind="simulated").listen("Simulated", "2024-01-04T10:00:00Z")
    outside.tend()
    outside.tend()
    assert len(played.requests) == 2
    work()
    later(days=1)
    assert [request.fields["track"] for request in played.requests] == ["Unknown there"] * 2 + ["A"] * 2
    assert "musicrec" in played.requests[0].headers["User-Agent"]


@pytest.mark.parametrize("fault", WRONG_ANSWERS, indirect=True)
def test_a_failing_service_is_asked_again_later(played, fault, admin_client, caplog):
    caplog.set_level(logging.INFO)
    told = fault(played)
    work()
    assert len(played.requests) == 1
    home = admin_client.get("/").text
    assert told in home
    assert SECRET not in home + caplog.text
    fault.repair(played)
    later(minutes=1)
    work()
    assert len(pairs()) == 2


@pytest.mark.parametrize(
    ("code", "told", "minutes"),
    [
        (29, "fewer requests", 4),
        (10, "not accept this key", 300),
        (26, "suspended", 300),
        (11, "error 11", 0),
    ],
)
def test_documented_errors_are_heeded_under_http_200(played, code, told, minutes):
    played.fault = lambda request: {"error": code, "message": SECRET}
    outside.tend()
    later(minutes=minutes)
    assert len(played.requests) == 1
    assert told in OutsideService.objects.get().problem


def test_a_song_that_always_fails_is_given_up(played, owner):
    owner.rate("Cursed", 5)
    played.fault = lambda request: (
        {"error": 8} if request.fields["track"] == "Cursed" else played.answer(request)
    )
    for _ in range(6):
        later(hours=1)
    assert LastfmLookup.objects.get(song__title="Cursed").state == LastfmLookup.State.DONE
    assert (len(pairs()), OutsideService.objects.get().problem) == (2, "")


def test_it_stops_at_its_limit(played, owner, monkeypatch):
    monkeypatch.setattr(discovery, "MOST_LOOKUPS", 1)
    owner.listen("Other", "2024-01-02T10:00:00Z")
    work()
    assert LastfmLookup.objects.count() == 1
    assert "limit" in OutsideService.objects.get().problem


def test_similar_songs_follow_a_merge(played):
    work()
    corrections.merge(keep=Song.objects.get(title="C"), drop=Song.objects.get(title="A"))
    assert pairs() == {("C", "B", 1)}


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda user: privacy.keep_private(user, private=True),
        erasure.erase,
        lambda user: history.forget(Listen.objects.filter(user=user)),
    ],
    ids=["private", "erased", "plays deleted"],
)
def test_songs_that_were_waiting_are_not_asked_about_once_withdrawn(played, owner, outsider, withdraw):
    owner.rate("First", 5)
    outsider.listen("Theirs", "2024-01-01T10:00:00Z")
    outside.tend()
    withdraw(owner.user)
    work()
    assert [request.fields["track"] for request in played.requests[::2]] == ["First", "Theirs"]
    assert not LastfmLookup.objects.filter(song__title="A").exists()


def test_a_song_that_breaks_the_service_holds_up_no_other(played, owner):
    owner.rate("Cursed", 5)
    played.fault = lambda request: (
        (500, b"", {}) if request.fields["track"] == "Cursed" else played.answer(request)
    )
    for title in "DEF":
        for _ in range(4):
            later(hours=2)
        owner.rate(title, 5)
    for _ in range(4):
        later(hours=2)
    assert {request.fields["track"] for request in played.requests} == {"Cursed", *"ADEF"}
    assert (len(pairs()), OutsideService.objects.get().problem) == (2, "")


def test_a_long_outage_gives_up_no_song(played):
    played.fault = lambda request: (500, b"", {})
    for _ in range(8):
        later(hours=2)
    played.fault = None
    later(hours=2)
    work()
    assert len(pairs()) == 2
