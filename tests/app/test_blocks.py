from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.engine.query import Algorithm
from recommender.models import Block, Mix, Song
from recommender.services import training
from tests.app.uploading import ban, undo, upload
from tests.fixtures import import_table


@pytest.fixture
def songs(owner):
    import_table("artist,title,rating\nA,One,5\nA feat. C,Two,5\nB,Three,5\nB,Four,", owner.user)
    training.train()
    return {song.title: song for song in Song.objects.all()}


@pytest.mark.parametrize("algorithm", Algorithm)
def test_blocked_songs_and_artists_leave_every_list_of_that_listener_alone(owner, outsider, songs, algorithm):
    owner.send("blocks", {"artist": songs["One"].artist_id})
    owner.send("blocks", {"song": songs["Three"].pk})
    owner.send("ratings", {"artist": "A", "title": "Newer than the snapshot", "stars": 5})
    assert owner.titles(algorithm=algorithm) == ["Four"]
    assert owner.titles(like=songs["Four"].pk) == []
    outsider.send("ratings", {"song": songs["Three"].pk, "stars": 5})
    assert "Three" in outsider.titles(algorithm=algorithm)


def test_not_now_lapses_and_never_shortens_a_block(owner, songs):
    later = (timezone.now() + timedelta(hours=13)).isoformat()
    song = {"song": songs["One"].pk}
    assert owner.send("blocks", song | {"for_now": True})["until"]
    assert "One" not in owner.titles()
    assert "One" in owner.titles(at=later)
    owner.send("blocks", song)
    assert owner.send("blocks", song | {"for_now": True})["until"] is None
    assert "One" not in owner.titles(at=later)


def test_only_its_owner_lifts_a_block(owner, outsider, songs):
    held = owner.send("blocks", {"song": songs["One"].pk})
    assert owner.send("blocks", {"song": songs["One"].pk}) == held
    assert (owner.read("blocks")["results"], outsider.read("blocks")["results"]) == ([held], [])
    assert outsider.delete(f"/api/v1/blocks/{held['id']}/").status_code == 404
    assert owner.delete(f"/api/v1/blocks/{held['id']}/").status_code == 204
    assert "One" in owner.titles()


@pytest.mark.parametrize("body", [{}, {"song": 1, "artist": 1}, {"song": 999}, {"artist": 999}])
def test_a_block_names_one_thing_that_exists(owner, body):
    assert owner.post("/api/v1/blocks/", body).status_code == 400


def test_a_block_leaves_saved_mixes_at_once(owner, songs):
    mix = owner.send("mixes", {"name": "All"})
    Mix.objects.update(sent=True)
    owner.send("blocks", {"artist": songs["One"].artist_id})
    mix = owner.read(f"mixes/{mix['id']}")
    assert (len(mix["songs"]), mix["sent"]) == (2, False)


def test_blocks_travel_with_an_export(owner, outsider, songs):
    owner.send("blocks", {"artist": songs["One"].artist_id})
    owner.send("blocks", {"song": songs["Three"].pk})
    owner.send("blocks", {"song": songs["Four"].pk, "for_now": True})
    upload(outsider, b"".join(owner.get("/api/v1/me/export/").streaming_content))
    assert outsider.titles() == ["Four"]


def test_undoing_an_import_leaves_a_block_that_was_also_made_by_hand(owner):
    job = ban(owner, "A")
    owner.send("blocks", {"artist": Block.objects.get().artist_id})
    undo(owner, job)
    assert Block.objects.count() == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_ban_goes_with_the_last_import_that_held_it(owner, order):
    for job in [ban(owner, "A"), ban(owner, "A", "B")][::order]:
        assert Block.objects.filter(artist__name="A").exists()
        undo(owner, job)
    assert not Block.objects.exists()
