"""The dashboard's block, rating and correction controls keep and show the listener's earlier choices."""

import json
import re

import pytest
from django.urls import reverse

from recommender.models import Block, Listen, Rating
from tests.app.uploading import undo, upload
from tests.fixtures import song


@pytest.fixture
def added_song(owner, client):
    client.force_login(owner.user)
    return owner.send("songs", song("One"))


def post_action(client, url, values=None):
    """Return the details of the notice."""
    return json.loads(client.post(url, values)["HX-Trigger"])["changed"]


@pytest.mark.parametrize("button", ["block", "not-now"])
def test_undoing_a_block_restores_an_earlier_not_now(owner, client, added_song, button):
    earlier_block = owner.send("blocks", {"song": added_song["id"], "for_now": True})
    action = post_action(client, f"/songs/{added_song['id']}/{button}/")["undo"]
    for _ in range(2):
        post_action(client, action["url"], action["values"])
        assert owner.read("blocks")["results"] == [earlier_block]


def test_unblocking_lifts_a_block_and_the_not_now_that_it_replaced(owner, client, added_song):
    owner.send("blocks", {"song": added_song["id"], "for_now": True})
    url = post_action(client, f"/songs/{added_song['id']}/block/")["undo"]["url"]
    assert "can be on your lists again" in post_action(client, url)["notice"]
    assert not Block.objects.exists()


def test_undoing_an_imported_block_restores_an_earlier_not_now(owner, added_song):
    earlier_block = owner.send("blocks", {"song": added_song["id"], "for_now": True})
    job = upload(owner, "musicrec,artist,title\nblock,Artist of One,One")
    assert Block.objects.get().until is None
    undo(owner, job)
    assert owner.read("blocks")["results"] == [earlier_block]


def test_a_songs_page_shows_and_lifts_a_block_of_its_artist(owner, client, added_song):
    path = f"/songs/{added_song['id']}/"
    assert "Unblock" not in client.get(path).text
    owner.send("blocks", {"artist": added_song["artist_id"]})
    page = client.get(path).text
    assert "You blocked Artist of One" in page
    client.post(re.search(r'hx-post="([^"]+)">Unblock artist', page)[1])
    assert not Block.objects.exists()


def test_a_songs_page_tells_not_now_from_a_block(owner, client, added_song):
    owner.send("blocks", {"song": added_song["id"], "for_now": True})
    page = client.get(f"/songs/{added_song['id']}/").text
    assert "You chose “Not now”" in page
    assert "Block song" in page


def test_a_rating_in_a_context_says_so_and_offers_every_context(owner, client, added_song):
    url = f"/songs/{added_song['id']}/rate/"
    assert "offer" not in post_action(client, url, {"stars": 2})
    owner.send("context", {"activity": "working"})
    details = post_action(client, url, {"stars": 4})
    assert details["notice"] == "One: 4 stars for this context (when working)"
    assert (details["offer"]["label"], details["offer"]["confirmation"]) == ("For every context", "")
    post_action(client, details["offer"]["url"], details["offer"]["values"])
    assert list(Rating.objects.values_list("stars", "context")) == [(4, "")]


def test_the_offer_asks_before_it_replaces_ratings_for_other_contexts(owner, client, added_song):
    owner.rate("One", 1, activity="sleeping")
    owner.send("context", {"activity": "working"})
    offer = post_action(client, f"/songs/{added_song['id']}/rate/", {"stars": 4})["offer"]
    assert "1 other rating" in offer["confirmation"]


@pytest.mark.parametrize("search_text", ["", "two"])
def test_a_new_search_keeps_the_song_chosen_for_a_correction(owner, client, added_song, search_text):
    owner.listen("Two", "2024-03-01T10:00:00Z")
    listen = Listen.objects.get()
    path = reverse("correct-play", args=[listen.pk])
    for given, expected in ((added_song["id"],) * 2, ("x", listen.song_id), (10**30, listen.song_id)):
        page = client.get(path, {"find": search_text, "song": given}).text
        assert re.findall(r'name="song" value="(\d+)" checked', page) == [str(expected)]
