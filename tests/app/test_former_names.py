"""An artist's name from before a merge or a correction."""

import pytest

from recommender.models import Artist, Block, Song
from recommender.services import corrections
from tests.app.uploading import ban, undo
from tests.fixtures import import_table


def merge():
    corrections.merge_artists(
        keep=Artist.objects.get(name="Beatles"), drop=Artist.objects.get(name="Beetles")
    )


def add(api, artist, title):
    return Song.objects.get(pk=api.send("songs", {"artist": artist, "title": title})["id"])


@pytest.fixture(autouse=True)
def _two_spellings(db):
    import_table("artist,title\nBeatles,Yesterday\nBeetles,Help")


def test_songs_and_bans_under_a_merged_name_go_to_the_artist_that_was_kept(owner):
    merge()
    rows = "Beetles,Yesterday\nBeetles feat. Billy Preston,Get Back\nBeetles,Rain\nBeatles,Rain"
    assert import_table(f"artist,title\n{rows}")["stored"] == 2
    ban(owner, "beetles")
    assert Block.objects.get().artist == Artist.objects.get()
    assert Song.objects.get(title="Get Back").credit == "Beatles feat. Billy Preston"
    asked = {"songs": [{"artist": "Beetles", "title": "Rain"}]}
    assert owner.send("predictions", asked)["results"][0]["song"]["id"] == Song.objects.get(title="Rain").pk


def test_every_former_name_leads_to_the_corrected_one(owner):
    merge()
    artist = Artist.objects.get()
    artist.name = "Fab Four"
    corrections.rename_artist(artist)
    assert {add(owner, name, f"By {name}").credit for name in ("Beetles", "Beatles")} == {"Fab Four"}


def test_an_admin_can_give_the_name_back_to_an_artist_of_its_own(owner):
    merge()
    song = Song.objects.get(title="Help")
    song.credit = "Beetles"
    corrections.save_song(song)
    assert add(owner, "Beetles", "New").artist.name == "Beetles"


def test_a_merged_block_goes_with_the_last_import_that_held_it(owner):
    jobs = [ban(owner, "Beatles"), ban(owner, "Beetles"), ban(owner, "Beetles", "Beetles")]
    merge()
    for job in jobs:
        assert Block.objects.exists()
        undo(owner, job)
    assert not Block.objects.exists()
