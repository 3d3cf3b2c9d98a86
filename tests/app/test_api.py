"""The API as a client uses it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender.models import ContextStatement, Song
from recommender.services import training
from tests.engine.test_paper import DIMENSIONS, TABLE_2
from tests.fixtures import import_table, song

EVENING = "2025-12-02T19:00:00Z"


def later(**delta):
    return (timezone.now() + timedelta(**delta)).isoformat()


def test_a_song_that_only_kamran_loves_comes_before_one_with_a_higher_average(listener):
    contexts = {}
    for name, (values, *stars) in zip(["Rohit", "Kamran", "Jim", "Aditi", "David"], TABLE_2, strict=True):
        contexts[name] = dict(zip(DIMENSIONS, values.split(), strict=True))
        ratings = {"Song1": stars[0], "Song2": stars[1]}
        if name != "David":
            ratings |= (
                {"Kamran's": 5, "Everyone's": 3} if name == "Kamran" else {"Kamran's": 1, "Everyone's": 5}
            )
        for title, given in ratings.items():
            if given:
                listener(name).rate(title, given, **contexts[name])
    training.train()

    david = listener("David")
    david.send("context", contexts["David"])
    first, second = david.read("recommendations", mode="discover", algorithm="context-knn")["results"]
    assert (first["song"]["title"], first["stage"]) == ("Kamran's", "intersection")
    assert second["song"]["title"] == "Everyone's"
    assert first["score"] > second["score"]
    assert first["reasons"] == ["Listeners with your taste like it, and listen at moments like this"]
    assert david.titles(mode="discover", algorithm="top-rated") == ["Everyone's", "Kamran's"]
    assert david.titles(mode="familiar") == ["Song2"]


@pytest.fixture
def two_camps(db):
    rows = [
        f"{camp}{n},Artist of {camp} {k},{camp} {k},5"
        for camp in ("Jazz", "Punk")
        for n in range(3)
        for k in "AB"
    ]
    import_table("\n".join(["user,artist,title,rating", *rows]))
    training.train()


@pytest.mark.usefixtures("two_camps")
class TestWithoutRetraining:
    @pytest.mark.parametrize("camp", ["Jazz", "Punk"])
    @pytest.mark.parametrize(
        ("algorithm", "expected_stage", "expected_reasons"),
        [("blend", "blend", []), ("context-knn", "neighbours", ["3 listeners with your taste like it"])],
    )
    def test_a_first_rating_finds_neighbours(self, owner, camp, algorithm, expected_stage, expected_reasons):
        owner.rate(f"{camp} A", 5)
        best = owner.read("recommendations", mode="discover", algorithm=algorithm)["results"][0]
        assert best["song"]["title"] == f"{camp} B"
        assert best["stage"] == expected_stage
        anchor_reason = f"Goes with {camp} A by Artist of {camp} A, which you like"
        assert best["reasons"] == [*expected_reasons, anchor_reason]

    def test_a_play_counts_and_so_does_deleting_it(self, owner):
        owner.listen("Punk A", EVENING)
        assert owner.titles(mode="discover")[0] == "Punk B"
        training.train()
        owner.delete(f"/api/v1/listens/{owner.read('listens')['results'][0]['id']}/")
        assert "Punk A" in owner.titles(mode="discover")

    def test_a_trained_rating_can_be_replaced_and_removed(self, listener):
        listener("Jazz3").rate("Jazz A", 5)  # so that it keeps three fans
        training.train()
        fan = listener("Jazz0")
        rating = fan.rate("Jazz A", 1)
        assert "Jazz A" not in fan.titles()
        assert fan.delete(f"/api/v1/ratings/{rating['id']}/").status_code == 204
        assert "Jazz A" in fan.titles(mode="discover")

    def test_rating_a_trained_song_keeps_its_plays(self, owner):
        owner.listen("Jazz A", EVENING)
        training.train()
        owner.listen("Jazz A", "2025-12-03T19:00:00Z")
        owner.delete(f"/api/v1/ratings/{owner.rate('Jazz A', 4)['id']}/")
        assert owner.read("recommendations", mode="familiar")["results"][0]["reasons"][-1] == (
            "You have played it twice"
        )

    def test_a_song_newer_than_the_snapshot_can_be_listed(self, owner, outsider):
        owner.rate("Brand new", 5)
        assert owner.titles(mode="familiar") == ["Brand new"]
        owner.send("songs", song("Unplayed"))
        assert outsider.titles()[4:] == ["Unplayed"]  # one listener's own song is no filler

    def test_of_two_equally_near_ratings_in_one_second_the_newer_counts(self, owner):
        owner.rate("Jazz A", 5, activity="working")
        owner.rate("Jazz A", 1, activity="driving")
        assert "Jazz A" not in owner.titles()
        owner.rate("Jazz A", 4, activity="working")
        assert "Jazz A" in owner.titles()

    def test_asking_writes_nothing_and_reads_no_trained_history(self, listener):
        fan = listener("Jazz0")
        with CaptureQueriesContext(connection) as queries:
            fan.titles(n=2)
        statements = [query["sql"] for query in queries]
        assert all(statement.startswith("SELECT") for statement in statements)
        assert not any("stars" in sql or "skipped" in sql for sql in statements)

    def test_predictions_come_in_order_and_add_no_song(self, owner):
        owner.rate("Jazz A", 1, mood="sad")
        jazz = owner.rate("Jazz A", 5, mood="happy")["song"]
        asked = [song("Unheard of"), jazz["id"], song("Punk A"), jazz]
        results = owner.send("predictions", {"songs": asked, "context": {"mood": "sad"}})["results"]
        assert [result["song"]["title"] for result in results] == ["Unheard of", "Jazz A", "Punk A", "Jazz A"]
        assert results[0]["song"]["id"] is None
        assert results[1]["predicted_rating"] < 2 < results[0]["predicted_rating"] <= 5
        assert Song.objects.count() == 4


def test_plays_are_never_shown_as_stars(owner):
    owner.listen("A", EVENING)
    training.train()
    assert owner.read("recommendations")["results"][0]["predicted_rating"] is None


class TestRatings:
    def test_one_for_each_stated_context(self, owner):
        owner.rate("A", 2, activity="working", mood="calm")
        owner.rate("A", 5, activity="exercising")
        owner.rate("A", 3, mood="Calm", activity="working")
        assert [(rating["stars"], rating["context"]) for rating in owner.read("ratings")["results"]] == [
            (3, {"activity": "working", "mood": "calm"}),
            (5, {"activity": "exercising"}),
        ]

    def test_take_the_current_context_unless_they_state_one(self, owner):
        owner.send("context", {"mood": "sad"})
        assert owner.send("ratings", song("A") | {"stars": 4})["context"] == {"mood": "sad"}
        assert owner.rate("A", 4)["context"] == {}

    def test_a_click_on_the_dashboard_always_changes_the_stars_that_are_shown(self, owner, client):
        pk = owner.rate("A", 5, month=owner.read("context")["month"])["song"]["id"]
        client.force_login(owner.user)
        client.post(f"/songs/{pk}/rate/", {"stars": 1})
        assert owner.titles() == []

    def test_one_can_take_the_place_of_all(self, owner):
        owner.rate("A", 2, activity="working")
        pk = owner.rate("A", 5, mood="calm")["song"]["id"]
        rating = owner.put(f"/api/v1/songs/{pk}/rating/", {"stars": 3}).json()
        assert (rating["stars"], rating["context"]) == (3, {})
        assert owner.read("ratings")["results"] == [rating]

    def test_can_be_filtered_by_song_and_paged(self, owner):
        first = owner.rate("A", 4)["song"]["id"]
        owner.rate("B", 4)
        assert owner.read("ratings", song=first)["count"] == 1
        page = owner.read("ratings", page_size=1)
        assert (page["count"], len(page["results"]), page["previous"]) == (2, 1, None)
        assert owner.get(page["next"]).json()["results"][0]["song"]["id"] == first


class TestContext:
    def test_dimensions_add_up_and_can_be_cleared(self, owner):
        owner.send("context", {"activity": "working", "mood": "sad"})
        current = owner.send("context", {"weather": "rain", "mood": None})
        assert set(current) == {"activity", "weather", "month", "time", "day"}
        assert owner.read("context") == current == owner.read("recommendations")["context"]
        assert set(owner.delete("/api/v1/context/").json()) == {"month", "time", "day"}

    def test_only_the_bucket_of_a_reading_is_kept_and_a_stated_value_beats_it(self, owner):
        owner.send(
            "context", {"light": "dim", "readings": {"speed_mps": 3.21, "lux": 50_000, "humidity_pct": None}}
        )
        assert set(ContextStatement.objects.values_list("dimension", "value", "sensed")) == {
            ("motion", "middle", True),
            ("light", "dim", False),
        }

    def test_lapses_after_two_hours(self, owner):
        owner.send("context", {"mood": "sad"})
        assert owner.read("recommendations", at=later(minutes=119))["context"]["mood"] == "sad"
        assert "mood" not in owner.read("recommendations", at=later(minutes=121))["context"]

    def test_a_request_lays_its_own_over_the_current_one_and_the_clock(self, owner):
        owner.send("context", {"mood": "sad", "activity": "working"})
        context = owner.read("recommendations", mood="happy", month="jul")["context"]
        assert (context["mood"], context["month"], context["activity"]) == ("happy", "jul", "working")
        assert owner.read("context")["mood"] == "sad"

    def test_follows_the_listeners_clock(self, listener):
        chicago = listener("chicago", time_zone="America/Chicago")
        evening = {"month": "dec", "time": "evening", "day": "weekday"}
        assert chicago.read("recommendations", at="2025-12-03T01:30Z")["context"] == evening
        assert chicago.read("recommendations", at="2025-12-02T19:30")["context"] == evening


class TestSongs:
    def test_adding_another_spelling_finds_the_first(self, owner):
        added = owner.post("/api/v1/songs/", {"artist": "Röyksopp feat. Robyn", "title": "Monument"})
        again = owner.post("/api/v1/songs/", {"artist": "royksopp", "title": "Monument - 2019 Remaster"})
        assert (added.status_code, again.status_code) == (201, 200)
        assert again.json() == added.json() == owner.read(f"songs/{added.json()['id']}")
        assert added.json()["artist"] == "Röyksopp feat. Robyn"


def test_a_mix_that_is_sent_again_is_the_same_mix(owner):
    mix = {"name": "Run", "context": {"activity": "exercising"}, "size": 10}
    first, again = (owner.post("/api/v1/mixes/", mix) for _ in range(2))
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    assert "name" in owner.post("/api/v1/mixes/", {"name": "Run"}).json()["fields"]


def test_an_apps_own_player_logs_a_play_once_in_its_mixs_context(owner):
    mix = owner.send("mixes", {"name": "Run", "context": {"activity": "exercising"}})["id"]
    path = f"/api/v1/songs/{owner.send('songs', song('A'))['id']}/heard/"
    play = {"listened_at": EVENING, "played_seconds": 20, "finished": True, "mix": mix}
    assert [owner.post(path, play).status_code for _ in range(2)] == [204, 204]
    assert owner.post(path, play | {"listened_at": later(days=2)}).status_code == 400
    (listen,) = owner.read("listens")["results"]
    assert (listen["context"]["activity"], listen["skipped"]) == ("exercising", False)


def test_a_friends_invitation_can_be_looked_at_before_it_is_accepted(owner, outsider):
    code = {"code": owner.send("friends/invitations", {})["code"]}
    assert outsider.send("friends/invitations/preview", code) == {"name": "owner"}
    assert [api.read("friends/invitations")["count"] for api in (owner, outsider)] == [1, 0]
    outsider.send("friends", code)
    assert outsider.post("/api/v1/friends/invitations/preview/", code).status_code == 400
    assert owner.read("friends/invitations")["count"] == 0
