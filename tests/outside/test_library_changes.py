"""Library sync when files are deleted or untagged, and when the account changes."""

import pytest

from recommender.models import LibraryTrack, OutsideService, Song
from recommender.services import connections, outside
from tests.outside import stand_ins
from tests.outside.helpers import connect, later, listen, scrobble, sync


def get_track_ids():
    return sorted(LibraryTrack.objects.values_list("remote_id", flat=True))


def count_calls(server, method):
    return sum(f"/{method}." in request.path for request in server.requests)


def get_audio(api, title):
    response = api.get(f"/api/v1/songs/{Song.objects.get(title=title).pk}/audio/")
    response.getvalue()
    return response


def test_a_mistyped_username_keeps_the_library(subsonic, owner):
    subsonic.usernames = {"me"}
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    rows = list(LibraryTrack.objects.order_by("pk").values_list("pk", "remote_id"))
    for username in ("mee", "em"):
        status = connect(owner, "subsonic", username=username)
        assert (status["songs"], "does not accept this name" in status["problem"]) == (2, True)
    assert connect(owner, "subsonic")["problem"] == ""
    assert list(LibraryTrack.objects.order_by("pk").values_list("pk", "remote_id")) == rows


def test_a_mistyped_server_address_keeps_the_library(subsonic, owner):
    subsonic.add("A")
    connect(owner, "subsonic")
    service = OutsideService.objects.get()
    with stand_ins.OpenMeteo() as wrong_server:
        service.address = wrong_server.address
        connections.save_service(service)
        assert connect(owner, "subsonic")["outage"]
    assert get_track_ids() == ["id-A"]


def test_another_accounts_library_replaces_it_after_a_successful_sign_in(subsonic, owner):
    subsonic.usernames = {"me", "other"}
    subsonic.add("A", userRating=4)
    connect(owner, "subsonic")
    subsonic.flag_missing("A")  # getSong would not remove it
    subsonic.add("B")
    connect(owner, "subsonic", username="otehr")
    connect(owner, "subsonic", username="other")
    assert get_track_ids() == ["id-B"]
    assert [rating["stars"] for rating in owner.read("ratings")["results"]] == [4]


@pytest.mark.parametrize("searches", ["well", "in vain"])
def test_a_track_absent_from_two_listings_is_removed_although_get_song_succeeds(subsonic, owner, searches):
    subsonic.searches = searches
    subsonic.add("Kept", "Deleted")
    connect(owner, "subsonic")
    subsonic.flag_missing("Deleted")
    assert sync(owner)["songs"] == 2
    later(minutes=11)
    assert owner.titles(playable=True) == ["Kept"]
    listing_count = count_calls(subsonic, "ping")
    later(hours=1)
    assert count_calls(subsonic, "ping") == listing_count
    sync(owner)
    assert count_calls(subsonic, "getSong") == 1


def test_a_track_absent_from_nonconsecutive_listings_is_kept(subsonic, owner):
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    for _ in range(2):
        subsonic.flag_missing("B")
        assert sync(owner)["songs"] == 2
        subsonic.add("B")
        subsonic.missing_songs.clear()
        assert sync(owner)["songs"] == 2


def test_a_listing_with_a_refused_album_removes_no_track(subsonic, owner):
    subsonic.searches = "in vain"
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    subsonic.fault = lambda request: (
        subsonic.failure(0) if request.fields.get("id") == "id-B" else subsonic.answer(request)
    )
    assert [sync(owner)["songs"] for _ in range(3)] == [2, 2, 2]


def test_a_listed_file_is_preferred_to_its_deleted_duplicate(subsonic, owner):
    subsonic.add("A")
    connect(owner, "subsonic")
    subsonic.add("Replacement", artist="Artist of A", title="A")
    subsonic.flag_missing("A")
    sync(owner)
    assert get_audio(owner, "A").status_code == 200
    assert subsonic.requests[-1].fields["id"] == "id-Replacement"


def test_a_mix_of_playable_songs_is_refilled_when_one_is_removed(subsonic, owner):
    subsonic.add(*"ABCD")
    connect(owner, "subsonic")
    mix = owner.send("mixes", {"name": "Gym", "size": 3})
    deleted_title = mix["songs"][0]["song"]["title"]
    subsonic.flag_missing(deleted_title)
    sync(owner)
    sync(owner)
    outside.tend()
    assert sorted(subsonic.playlists["Gym (musicrec)"]) == sorted(subsonic.songs)


def test_failed_plays_of_a_deleted_file_share_one_delayed_sync(subsonic, owner):
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    subsonic.flag_missing("A")
    for _ in range(3):
        assert get_audio(owner, "A").status_code == 502
        outside.tend()
    assert count_calls(subsonic, "ping") == 1
    later(minutes=11)
    assert count_calls(subsonic, "ping") == 2


@pytest.mark.parametrize(
    ("artist", "album"),
    [
        ("[Unknown Artist]", "[Unknown Album]"),  # Navidrome
        ("Unknown Artist", "Unknown Album"),  # gonic
        ("[unknown]", "[non-album tracks]"),  # supysonic
    ],
)
def test_placeholder_tags_stay_out_of_the_catalogue(subsonic, owner, artist, album):
    subsonic.add("track01", artist=artist, artists=[{"name": artist}], album=album)
    subsonic.add("Single", artist="Unknown Mortal Orchestra", album=album)
    assert connect(owner, "subsonic")["songs"] == 1
    untagged_listen = listen("track01")
    untagged_listen["track_metadata"]["artist_name"] = artist
    scrobble(owner, untagged_listen)
    assert list(Song.objects.values_list("artist__name", "album")) == [("Unknown Mortal Orchestra", "")]
