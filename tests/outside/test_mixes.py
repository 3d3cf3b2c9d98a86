import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommender.models import Mix
from recommender.services import mixes, outside
from tests.outside.helpers import connect, later

PLAYLIST = "Gym (musicrec)"


def titles(mix):
    return [entry["song"]["title"] for entry in mix["songs"]]


def test_a_mix_is_for_its_own_context_and_needs_no_server(owner):
    owner.rate("Loud", 5, activity="exercising")
    owner.rate("Loud", 1, activity="sleeping")
    mix = owner.send("mixes", {"name": "Gym", "context": {"activity": "exercising"}, "mode": "familiar"})
    assert titles(mix) == ["Loud"]
    changed = owner.patch(f"/api/v1/mixes/{mix['id']}/", {"context": {"activity": "sleeping"}}).json()
    assert (titles(changed), changed["name"], changed["mode"]) == ([], "Gym", "familiar")


def test_a_song_missing_from_the_library_is_left_out_and_listed_never_replaced(subsonic, owner, pages):
    owner.rate("Have", 5)
    owner.rate("Lack", 5)
    subsonic.add("Have", "Spare")
    subsonic.add("Lack (Live)", artist="Artist of Lack")
    connect(owner, "subsonic")
    mix = owner.send("mixes", {"name": "Gym", "size": 2, "playable": False, "mode": "familiar"})
    outside.tend()
    assert subsonic.playlists == {PLAYLIST: ["id-Have"]}
    assert {entry["song"]["title"]: entry["playable"] for entry in mix["songs"]} == {
        "Have": True,
        "Lack": False,
    }
    assert "left out of the playlist: Artist of Lack – Lack." in pages.get(f"/mixes/{mix['id']}/").text


def test_a_playlist_is_refreshed_on_its_schedule_and_the_listeners_own_left_alone(subsonic, owner):
    subsonic.add(*"ABCDEFGHIJKL")
    subsonic.add_playlist("Gym", ["theirs"])
    mix = owner.send("mixes", {"name": "Gym", "size": 4})
    connect(owner, "subsonic")
    outside.tend()
    first = subsonic.playlists[PLAYLIST]
    assert first == [f"id-{title}" for title in titles(owner.read(f"mixes/{mix['id']}"))]
    later(hours=23)
    assert subsonic.playlists[PLAYLIST] == first
    later(hours=2)
    assert subsonic.playlists[PLAYLIST] != first
    assert (len(subsonic.playlists), subsonic.playlists["Gym"]) == (2, ["theirs"])


def test_a_playlist_is_sent_once_the_server_is_back_and_without_a_song_that_has_gone(subsonic, owner, pages):
    subsonic.add("A", "B")
    connect(owner, "subsonic")
    subsonic.fault = lambda request: None
    mix = owner.send("mixes", {"name": "Gym"})
    outside.tend()
    assert "Not yet on your music server" in pages.get(f"/mixes/{mix['id']}/").text
    subsonic.fault = None
    del subsonic.songs["id-B"]
    later(minutes=1)
    assert (subsonic.playlists, Mix.objects.get().problem) == ({PLAYLIST: ["id-A"]}, "")


def test_a_refused_playlist_is_shown_to_its_listener(subsonic, owner, pages):
    subsonic.add("A")
    connect(owner, "subsonic")
    subsonic.fault = lambda request: subsonic.failure(50)
    owner.send("mixes", {"name": "Gym"})
    outside.tend()
    assert "does not allow this account" in pages.get("/mixes/").text


@pytest.mark.parametrize(
    "bad",
    [{"name": "Gym"}, {"name": "\x07"}, {"name": "x" * 101}, {"size": 201}, {"mode": "x"}, {"schedule": "x"}],
)
def test_bad_settings_are_refused_by_name(owner, pages, bad):
    owner.send("mixes", {"name": "Gym"})
    given = {"name": "New", "size": 5, "mode": "mix", "schedule": "daily"} | bad
    assert list(owner.post("/api/v1/mixes/", given).json()["fields"]) == list(bad)
    assert list(pages.post("/mixes/new/", given).context["form"].errors) == list(bad)
    assert Mix.objects.count() == 1


def test_mixes_are_limited(owner, monkeypatch):
    monkeypatch.setattr(mixes, "MOST_MIXES", 1)
    first = owner.send("mixes", {"name": "A"})
    assert "Delete one first" in owner.post("/api/v1/mixes/", {"name": "B"}).json()["detail"]
    assert owner.patch(f"/api/v1/mixes/{first['id']}/", {"name": "B"}).status_code == 200


def test_a_mix_is_its_listeners_alone(owner, outsider, client):
    pk = owner.send("mixes", {"name": "<script>Gym"})["id"]
    before = Mix.objects.values().get()
    client.force_login(outsider.user)
    api = f"/api/v1/mixes/{pk}/"
    replies = [
        outsider.get(api),
        outsider.patch(api, {}),
        outsider.delete(api),
        outsider.post(f"{api}refresh/"),
    ]
    replies += [
        client.get(f"/mixes/{pk}/"),
        *(client.post(f"/mixes/{pk}/{to}/") for to in ("edit", "refresh", "delete")),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert "Gym" not in client.get("/mixes/").text + str(outsider.read("mixes"))
    assert Mix.objects.values().get() == before
    client.force_login(owner.user)
    assert not any(
        "<script>Gym" in client.get(f"/mixes/{path}").text for path in ("", f"{pk}/", f"{pk}/edit/")
    )


def test_no_page_asks_more_of_the_database_as_it_grows(subsonic, owner, pages):
    def queries(*titles):
        subsonic.add(*titles, genre="jazz")
        connect(owner, "subsonic")
        for title in titles:
            pk = owner.send("mixes", {"name": title})["id"]
            pages.post("/players/tokens/", {"name": title})
        counts = []
        for path in ("/", "/players/", "/mixes/", f"/mixes/{pk}/", "/api/v1/mixes/", f"/api/v1/mixes/{pk}/"):
            with CaptureQueriesContext(connection) as asked:
                assert pages.get(path).status_code == 200
            counts.append(len(asked))
        return counts

    assert queries("A") == queries(*"BCDEF")
