import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommender.demo.setup import add_starter_catalogue
from recommender.models import Artist, Block, Song
from recommender.selectors import provisional
from recommender.services import training
from tests.fixtures import import_table


@pytest.fixture
def starter(db):
    add_starter_catalogue()


@pytest.fixture
def browser(client, owner):
    client.force_login(owner.user)
    return client


def artist_ids(*names):
    return [Artist.objects.get(name=name).pk for name in names]


def tags(song):
    return Song.objects.get(pk=song["id"]).tag_names


def names(api, **query):
    return [artist["name"] for artist in api.read("start/artists", **query)["results"]]


def asked(reply):
    return int(re.search(r'name="song" value="(\d+)"', reply.text)[1])


@pytest.mark.parametrize("trained", [False, True])
def test_metal_gives_metal_and_jazz_gives_jazz_with_no_crowd_to_learn_from(starter, listener, trained):
    if trained:
        for song in Song.objects.filter(credit__in=["Adele", "BTS", "Madonna"]):
            listener("other").send("ratings", {"song": song.pk, "stars": 5})
        training.train()
    grid = listener("visitor").read("start/artists")["results"]
    assert len({tags(artist["known_for"])[0] for artist in grid}) >= 16
    for genre, name in (("metal", "Metallica"), ("jazz", "Miles Davis")):
        api, picks = listener(genre), artist_ids(name)
        related = api.read("start/artists", like=picks[0], n=3)["results"]
        assert [genre in tags(artist["known_for"]) for artist in related] == [True] * 3
        for _ in range(2):
            (song,) = api.read("start/songs", artist=picks)["results"]
            api.send("ratings", {"song": song["id"], "stars": 5})
        listed = api.read("recommendations", n=10, mode="discover")["results"]
        assert sum(genre in tags(entry["song"]) for entry in listed) >= 7


def test_only_answers_are_stored_and_each_can_be_undone(starter, browser, owner):
    picks = {"artist": artist_ids("Metallica")}
    first = asked(browser.get("/start/songs/", picks))
    reply = browser.post("/start/answer/", picks | {"song": first})
    assert f'name="passed" value="{first}"' in reply.text
    assert (owner.read("ratings")["count"], owner.read("listens")["count"]) == (0, 0)

    second, picks = asked(reply), picks | {"passed": first}
    reply = browser.post("/start/answer/", picks | {"song": second, "stars": 5})
    assert "1 of 8 rated" in reply.text
    assert len({first, second, asked(reply)}) == 3
    assert [(r["song"]["id"], r["stars"]) for r in owner.read("ratings")["results"]] == [(second, 5)]

    assert asked(browser.post("/start/answer/", picks | {"song": second, "undo": "on"})) == second
    assert owner.read("ratings")["count"] == 0


def test_undo_leaves_ratings_made_elsewhere(browser, owner):
    song = owner.rate("Mine", 4)["song"]["id"]
    browser.post("/start/answer/", {"song": song, "undo": "on"})
    assert owner.read("ratings")["count"] == 1


def test_blocked_artists_and_rated_songs_are_not_offered(owner, outsider):
    import_table("artist,title\nA,One\nA,One (Live)\nA,Two\nB,Three")
    owner.send("ratings", {"artist": "A", "title": "One (Live)", "stars": 4})
    Block.objects.create(user=owner.user, artist=Artist.objects.get(name="B"))
    assert names(owner) == ["A"]
    assert [song["title"] for song in owner.read("start/songs", n=9)["results"]] == ["Two"]
    assert len(outsider.read("start/songs", n=9)["results"]) == 3


def test_an_artist_added_since_training_can_be_found_and_asked_about(owner, monkeypatch):
    monkeypatch.setattr("recommender.selectors.starters.NEWER_SONGS", 1)
    import_table("artist,title\nOld,One\nOld,Two")
    training.train()
    import_table("artist,title\nNewer,Three")
    assert (names(owner), names(owner, q="newer")) == (["Old"], ["Newer"])
    assert owner.read("start/songs", artist=artist_ids("Newer"))["results"][0]["title"] == "Three"


def test_a_catalogue_too_large_to_prepare_is_offered_before_training(starter, owner, monkeypatch):
    monkeypatch.setattr(provisional, "MOST_SONGS", 10)
    assert len(names(owner)) == 24


def test_on_an_empty_site_any_listener_can_add_the_starter_catalogue(browser, owner):
    assert names(owner) == owner.read("start/songs")["results"] == []
    assert "No more songs to ask about" in browser.get("/start/songs/").text
    assert "Add the starter catalogue" in browser.get("/start/").text
    page = browser.post("/start/catalogue/", follow=True).text
    assert "Metallica" in page
    assert "Add the starter catalogue" not in page
    assert owner.send("start/catalogue", {}) == {"added": 0}


def test_only_an_admin_can_add_it_to_a_catalogue_in_use(browser, owner, listener):
    import_table("artist,title\n" + "\n".join(f"A,Song {number}" for number in range(100)))
    browser.post("/start/catalogue/")
    assert owner.post("/api/v1/start/catalogue/").status_code == 403
    assert Song.objects.count() == 100
    assert listener("admin", is_superuser=True).send("start/catalogue", {})["added"] > 600


def test_names_stay_text(browser, owner):
    import_table("artist,title\n<script>a</script>,<script>b</script>")
    for path in ("", "songs/", "artists/", "artists/?q=<script>"):
        text = browser.get(f"/start/{path}").text
        assert "&lt;script&gt;" in text
        assert "<script>" not in text


@pytest.mark.parametrize(
    "query",
    ["songs/?artist=x", "songs/?passed=" + "9" * 30, "songs/?" + "artist=1&" * 101, "artists/?like=-1"],
)
def test_bad_ids_are_refused(browser, owner, query):
    assert (
        browser.get(f"/start/{query}").status_code == owner.get(f"/api/v1/start/{query}").status_code == 400
    )


def test_ids_that_name_nothing_are_passed_over(owner):
    import_table("artist,title\nA,One")
    assert names(owner, like=404) == []
    assert len(owner.read("start/songs", artist=404, passed=404)["results"]) == 1


def test_more_rows_take_no_more_queries(starter, owner):
    def queries(path, n):
        with CaptureQueriesContext(connection) as captured:
            assert len(owner.read(path, n=n)["results"]) == n
        return len(captured)

    for path in ("start/artists", "start/songs"):
        queries(path, 1)
        assert queries(path, 2) == queries(path, 40)


def test_an_idea_fills_in_a_new_mix_and_is_offered_until_it_is_taken(browser):
    form = browser.get("/mixes/new/", {"idea": "Rainy day"}).context["form"]
    assert (form["name"].value(), form["weather"].value()) == ("Rainy day", "rain")
    assert "?idea=Rainy" in browser.get("/mixes/").text
    browser.post("/mixes/new/", {field.name: field.value() or "" for field in form})
    assert "?idea=Rainy" not in browser.get("/mixes/").text
