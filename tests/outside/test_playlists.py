"""Which playlist on the music server belongs to a mix, and when a mix is refilled."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import Mix, Song
from recommender.services import mixes, outside
from tests.outside.helpers import connect, later, sync


@pytest.fixture
def library(subsonic, owner):
    subsonic.add(*"ABCDEFGHIJKL")
    connect(owner, "subsonic")


def create_mix(api, name, size=3):
    mix = api.send("mixes", {"name": name, "size": size})
    outside.tend()
    return api.read(f"mixes/{mix['id']}")


def update_mix(api, mix, **fields):
    response = api.patch(f"/api/v1/mixes/{mix['id']}/", fields)
    assert response.status_code == 200, response.content
    return response.json()


def get_track_ids(mix):
    return [f"id-{entry['song']['title']}" for entry in mix["songs"]]


def drop_response_to(server, method):
    """The server applies `method` and then closes the connection without a response."""

    def answer(request):
        response = server.answer(request)
        return None if method in request.path else response

    server.fault = answer


def test_listeners_who_share_an_account_get_separate_playlists(subsonic, library, owner, outsider):
    connect(outsider, "subsonic", username="Me")
    first, second = create_mix(owner, "Gym", 2), create_mix(outsider, "Gym", 5)
    expected = {"Gym (musicrec)": get_track_ids(first), "Gym (musicrec 2)": get_track_ids(second)}
    assert subsonic.playlists == expected
    assert (first["playlist"], second["playlist"]) == tuple(expected)
    for remove_first in ("connections/subsonic/", f"mixes/{first['id']}/"):
        assert owner.delete(f"/api/v1/{remove_first}").status_code == 204
        sync(outsider)
        assert subsonic.playlists == expected


def test_listeners_with_separate_accounts_use_the_same_playlist_name(subsonic, library, owner, outsider):
    connect(outsider, "subsonic", username="other")
    assert [create_mix(api, "Gym")["playlist"] for api in (owner, outsider)] == ["Gym (musicrec)"] * 2
    assert [playlist["owner"] for playlist in subsonic.playlists_by_id.values()] == ["me", "other"]


def test_a_playlist_that_two_mixes_shared_by_name_is_split(subsonic, library, owner, outsider):
    connect(outsider, "subsonic")
    first = owner.send("mixes", {"name": "Gym", "size": 2})
    second = outsider.send("mixes", {"name": "Gym", "size": 5})
    subsonic.add_playlist("Gym (musicrec)", ["id-A"])
    Mix.objects.update(sent=True, sent_as="Gym (musicrec)")  # rows from before playlist ids were stored
    later(hours=7)
    assert sorted(subsonic.playlists.values(), key=len) == [get_track_ids(first), get_track_ids(second)]


def test_renaming_to_the_name_of_a_deleted_mix_leaves_one_playlist(subsonic, library, owner):
    deleted, mix = create_mix(owner, "Run", 2), create_mix(owner, "Gym")
    owner.delete(f"/api/v1/mixes/{deleted['id']}/")
    mix = update_mix(owner, mix, name="Run")
    outside.tend()
    assert subsonic.playlists == {"Run (musicrec)": get_track_ids(mix)}


def test_swapping_two_names_keeps_each_playlist_with_its_mix(subsonic, library, owner):
    first, second = create_mix(owner, "Gym", 2), create_mix(owner, "Run", 5)
    for mix, name in ((first, "Temporary"), (second, "Gym"), (first, "Run")):
        update_mix(owner, mix, name=name)
    outside.tend()
    playlists = [(row["name"], row["song_ids"]) for row in subsonic.playlists_by_id.values()]
    assert playlists == [("Run (musicrec)", get_track_ids(first)), ("Gym (musicrec)", get_track_ids(second))]


def test_a_mix_without_tracks_has_its_playlist_renamed_and_emptied(subsonic, library, owner):
    mix = create_mix(owner, "Gym")
    for song in Song.objects.all():
        owner.send("blocks", {"song": song.pk})
    update_mix(owner, mix, name="Run")
    outside.tend()
    assert subsonic.playlists == {"Run (musicrec)": []}


@pytest.mark.parametrize("method", ["createPlaylist", "updatePlaylist"])
def test_a_rename_after_a_lost_response_leaves_one_playlist(subsonic, library, owner, method):
    drop_response_to(subsonic, method)
    mix = create_mix(owner, "Gym")
    update_mix(owner, mix, name="Run")
    outside.tend()
    subsonic.fault = None
    mix = update_mix(owner, mix, name="Walk")
    later(minutes=5)
    assert subsonic.playlists == {"Walk (musicrec)": get_track_ids(mix)}


def test_a_playlist_renamed_on_the_server_without_the_suffix_is_not_overwritten(subsonic, library, owner):
    mix = create_mix(owner, "Gym")
    subsonic.playlists_by_id["1"] |= {"name": "My copy", "song_ids": ["id-A"]}
    sync(owner)
    assert subsonic.playlists == {"My copy": ["id-A"], "Gym (musicrec)": get_track_ids(mix)}


def test_saving_a_stale_instance_keeps_the_playlist_state(subsonic, library, owner):
    owner.send("mixes", {"name": "Gym"})
    mix = Mix.objects.get()
    outside.tend()
    mix.name = "Run"
    mixes.save(mix)
    outside.tend()
    assert list(subsonic.playlists) == ["Run (musicrec)"]


@pytest.mark.parametrize("error", ["cannot be reached", "does not accept this name"])
def test_a_mix_is_not_shown_as_sent_while_the_connection_fails(subsonic, library, owner, pages, error):
    path = f"/mixes/{create_mix(owner, 'Gym')['id']}/"
    assert "On your music server as" in pages.get(path).text
    subsonic.fault = lambda request: None if error == "cannot be reached" else subsonic.failure(40)
    sync(owner)
    html = pages.get(path).text
    assert ("On your music server as" in html, error in html) == (False, True)
    subsonic.fault = None
    sync(owner)
    assert "On your music server as" in pages.get(path).text


@pytest.mark.parametrize("change", [{}, {"schedule": "hourly"}, {"schedule": "weekly"}, {"name": "Run"}])
@pytest.mark.parametrize("interface", ["api", "form"])
def test_changing_the_schedule_or_name_keeps_the_songs(library, owner, pages, change, interface):
    mix = create_mix(owner, "Gym")
    Mix.objects.update(refreshed_at=timezone.now() - timedelta(hours=3))
    before = Mix.objects.get()
    if interface == "api":
        update_mix(owner, mix, **change)
    else:
        fields = {name: mix[name] for name in ("name", "mode", "size", "schedule", "playable")}
        assert pages.post(f"/mixes/{mix['id']}/edit/", fields | change).status_code == 302
    outside.tend()
    after = Mix.objects.get()
    assert (after.song_ids, after.refreshed_at) == (before.song_ids, before.refreshed_at)
    assert abs(after.refresh_at - timezone.now() - mixes.PERIODS[after.schedule]) < timedelta(minutes=1)


@pytest.mark.parametrize(
    "change", [{"size": 4}, {"mode": "discover"}, {"playable": False}, {"context": {"mood": "calm"}}]
)
def test_changing_the_query_refills_the_mix(library, owner, change):
    mix = create_mix(owner, "Gym")
    assert update_mix(owner, mix, **change)["refreshed_at"] > mix["refreshed_at"]
