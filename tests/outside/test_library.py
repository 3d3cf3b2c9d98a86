"""Syncing from a music server, and keeping its credentials."""

import pytest
from django.core import serializers

from recommender.integrations import subsonic as client
from recommender.models import Connection, LibraryTrack, OutsideService, Rating, Song
from recommender.services import corrections, outside
from tests.outside import stand_ins
from tests.outside.helpers import connect, later, sync
from tests.outside.stand_ins import SECRET

ADMIN = "/admin/recommender/outsideservice"


def stars():
    return dict(Rating.objects.values_list("song__title", "stars"))


@pytest.mark.parametrize("searches", ["well", "in vain", "from the top"])
def test_the_whole_library_is_synced_however_the_server_searches(subsonic, owner, monkeypatch, searches):
    monkeypatch.setattr(client, "SONGS_A_PAGE", 4)
    subsonic.add(*"ABCDEFGHIJ", genre="Jazz", year=1959, bpm=0)
    subsonic.add("Episode", type="podcast")
    subsonic.add("Nameless", artist=None)
    subsonic.add("Odd", year="soon", duration=[], userRating=9, genres=7, musicBrainzId="x", path={})
    subsonic.searches = searches
    status = connect(owner, "subsonic")
    assert (status["songs"], status["busy"], status["problem"], status["outage"]) == (11, False, "", "")
    song = Song.objects.get(title="J")
    assert (song.tag_names, song.year, song.tempo, stars()) == (["jazz"], 1959, None, {})


def test_stars_and_ratings_follow_the_server_without_undoing_what_was_said_here(subsonic, owner):
    owner.rate("Here first", 2)
    subsonic.add("Rated", "Here first", "Here later", "Unrated later", userRating=4)
    subsonic.add("Starred", starred="2020-01-01T10:00:00.123456789Z")
    connect(owner, "subsonic")
    assert stars() == {"Rated": 4, "Here first": 2, "Here later": 4, "Unrated later": 4, "Starred": 5}
    owner.rate("Here later", 1)
    subsonic.add("Rated", userRating=3)
    subsonic.add("Unrated later")
    later(hours=7)
    assert stars() == {"Rated": 3, "Here first": 2, "Here later": 1, "Starred": 5}


def test_without_a_complete_listing_only_not_found_removes_a_song(subsonic, owner):
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    empty = {"subsonic-response": {"status": "ok"}}
    subsonic.fault = lambda request: subsonic.answer(request) if "getSong" in request.path else empty
    assert sync(owner)["songs"] == 2
    del subsonic.songs["id-B"]
    assert sync(owner)["songs"] == 1
    subsonic.fault = lambda request: subsonic.failure(0) if "getSong" in request.path else empty
    status = sync(owner)
    assert (status["songs"], status["busy"]) == (1, False)


def test_a_failing_server_keeps_its_library_and_the_admin_is_told(subsonic, fault, owner, admin_client):
    subsonic.add("A")
    connect(owner, "subsonic")
    told = fault(subsonic)
    audio = owner.get(f"/api/v1/songs/{Song.objects.get().pk}/audio/")
    assert (audio.status_code, told in audio.json()["detail"]) == (502, True)
    outside.tend()
    assert told in admin_client.get("/").text
    assert owner.titles(playable=True) == ["A"]
    fault.repair(subsonic)
    subsonic.add("B")
    later(minutes=1)
    assert owner.read("connections/subsonic")["songs"] == 2


def test_a_wrong_password_is_its_listeners_problem_and_is_not_tried_over_and_over(subsonic, owner, outsider):
    assert "does not accept this name" in connect(owner, "subsonic", "wrong")["problem"]
    later(hours=1)
    assert len(subsonic.requests) == 1
    assert connect(outsider, "subsonic")["synced_at"]


def test_a_refusal_of_one_account_is_its_listeners_problem_alone(subsonic, owner, outsider, pages):
    subsonic.add("A")
    subsonic.fault = lambda request: (
        subsonic.failure(50) if request.fields["u"] == "barred" else subsonic.answer(request)
    )
    owner.put("/api/v1/connections/subsonic/", {"username": "barred", "password": SECRET})
    status = connect(outsider, "subsonic")
    assert (status["songs"], status["outage"], OutsideService.objects.get().failures) == (1, "", 0)
    assert "does not allow this account" in pages.get("/").text
    subsonic.fault = None
    later(minutes=1)
    status = owner.read("connections/subsonic")
    assert (status["songs"], status["problem"]) == (1, "")


def test_only_songs_i_can_play(subsonic, owner, outsider, pages):
    owner.rate("Elsewhere", 5)
    subsonic.add("Mine")
    connect(owner, "subsonic")
    assert (owner.titles(), owner.titles(playable=True)) == (["Elsewhere", "Mine"], ["Mine"])
    assert ["Elsewhere" in pages.get(path).text for path in ("/", "/?playable=on")] == [True, False]
    assert outsider.get("/api/v1/recommendations/?playable=true").status_code == 400


def test_a_merged_song_stays_playable(subsonic, owner):
    owner.rate("Right", 5)
    subsonic.add("Rihgt")
    connect(owner, "subsonic")
    corrections.merge(keep=Song.objects.get(title="Right"), drop=Song.objects.get(title="Rihgt"))
    assert owner.titles(playable=True) == ["Right"]


def test_secrets_are_stored_encrypted_and_shown_nowhere(subsonic, lastfm, owner, pages, admin_client):
    status, connection = connect(owner, "subsonic"), Connection.objects.get()
    service = OutsideService.objects.get(kind="lastfm")
    shown = [
        str(status),
        pages.get("/players/").text,
        pages.post("/players/subsonic/connect/", {"subsonic-secret": SECRET}).text,
        admin_client.get(f"/admin/recommender/connection/{connection.pk}/change/").text,
        admin_client.get(f"{ADMIN}/{service.pk}/change/").text,
    ]
    for secret in (SECRET, connection.secret, service.secret):
        assert secret not in "".join(shown)
    assert SECRET not in serializers.serialize("json", [connection, service])
    assert not any("p" in request.fields for request in subsonic.requests)


def test_credentials_never_go_to_another_address(subsonic, owner, pages, admin_client):
    subsonic.add("A")
    connect(owner, "subsonic")
    with stand_ins.Subsonic() as other:
        admin_client.post(f"{ADMIN}/{OutsideService.objects.get().pk}/change/", {"address": other.address})
        later(days=1)
        assert owner.get(f"/api/v1/songs/{Song.objects.get().pk}/audio/").status_code == 404
        assert "Enter them again" in pages.get("/").text
        Connection.objects.update(address=other.address)  # not even if the row is made to agree
        assert "Enter them again" in sync(owner)["problem"]
        assert other.requests == []


def test_the_lastfm_key_is_asked_for_again_with_a_new_address(lastfm, admin_client):
    change = f"{ADMIN}/{OutsideService.objects.get().pk}/change/"
    assert admin_client.post(change, {"address": f"{lastfm.address}/"}).status_code == 302
    assert "Enter the key" in admin_client.post(change, {"address": f"{lastfm.address}/other"}).text
    assert "Enter the key" not in admin_client.get(change).text


@pytest.mark.parametrize(
    "address", ["nas:4533", "ftp://nas", "http://me:pw@nas", "http://nas?u=1", "http://[", "http://a:b"]
)
def test_an_unusable_address_is_refused(admin_client, address):
    assert (
        "Use an address such as"
        in admin_client.post(f"{ADMIN}/add/", {"kind": "subsonic", "address": address}).text
    )


def test_a_listener_cannot_choose_the_address(subsonic, owner):
    given = {"username": "me", "password": "x", "address": subsonic.address}
    assert owner.put("/api/v1/connections/subsonic/", given).status_code == 400
    assert owner.put("/api/v1/connections/listenbrainz/", {"token": "x"}).status_code == 404


def test_disconnecting_forgets_the_library_and_touches_nobody_elses(subsonic, owner, outsider, client):
    subsonic.add("A", userRating=4)
    connect(owner, "subsonic")
    client.force_login(outsider.user)
    assert client.post("/players/subsonic/sync/").status_code == 404
    assert outsider.post("/api/v1/connections/subsonic/sync/").status_code == 404
    client.post("/players/subsonic/disconnect/")
    outsider.delete("/api/v1/connections/subsonic/")
    assert (outsider.read("connections/subsonic")["songs"], LibraryTrack.objects.count()) == (0, 1)
    owner.delete("/api/v1/connections/subsonic/")
    assert (Connection.objects.count(), LibraryTrack.objects.count(), stars()) == (0, 0, {"A": 4})


def test_a_file_by_several_artists_is_the_song_that_its_scrobbles_name(subsonic, owner):
    names = ["Queen", "David Bowie"]
    subsonic.add("Under Pressure", artist=" & ".join(names), artists=[{"name": name} for name in names])
    subsonic.add("America", artist="Simon & Garfunkel", artists=[{"name": None}])
    connect(owner, "subsonic")
    track = {"artist_name": " & ".join(names), "track_name": "Under Pressure"}
    play = {
        "listened_at": 1_700_000_000,
        "track_metadata": track | {"additional_info": {"artist_names": names}},
    }
    assert owner.post("/1/submit-listens", {"listen_type": "single", "payload": [play]}).status_code == 200
    assert sorted(Song.objects.values_list("artist__name", flat=True)) == ["Queen", "Simon & Garfunkel"]
    assert LibraryTrack.objects.get(remote_id="id-Under Pressure").song.listen_set.count() == 1
