"""Real clients and a real music server, against the processes that an admin would run."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import liblistenbrainz
import pytest
from playwright.sync_api import expect

from tests.fixtures import song
from tests.live.steps import follow, sign_up
from tests.outside import stand_ins
from tests.outside.helpers import listen
from tests.outside.supysonic import NAME, PASSWORD, supysonic
from tests.servers import eventually

MBID = "98255a8c-017a-4bc7-8dd6-1fa36124572b"
pytestmark = pytest.mark.slow


@pytest.fixture
def page(instance, browser):
    """The admin's, on the Players page."""
    instance.serve()
    sign_up(page := browser.new_page(), instance.admin_link(), "ann")
    follow(page.get_by_role("link", name="Players"))
    return page


def position(page):
    return page.locator("audio").evaluate("(audio) => audio.currentTime")


def set_up(page, link, address):
    players = page.url
    page.get_by_role("link", name=link).click()
    page.get_by_label("Address").fill(address)
    page.get_by_role("button", name="Save", exact=True).click()
    page.goto(players)


def connect_music_server(page, address, password):
    set_up(page, "Set up a Subsonic server", address)
    page.get_by_label("Your name there").fill(NAME)
    page.get_by_label("Your password there").fill(password)
    page.get_by_role("button", name="Connect").click()


def test_liblistenbrainz_submits_and_reads_back_and_the_page_shows_it(instance, page):
    with stand_ins.ListenBrainz() as relayed_to:
        set_up(page, "Set up the relay", relayed_to.address)
        page.get_by_label("Your ListenBrainz token").fill(stand_ins.SECRET)
        page.get_by_role("button", name="Connect").click()
        page.get_by_text("Jellyfin", exact=True).click()
        address = page.locator("details[open] code").inner_text()
        page.get_by_role("button", name="Make a token").click()
        token = page.locator(".token").inner_text()
        expect(page.get_by_text("Waiting for the first play")).to_be_visible()

        client, now = liblistenbrainz.ListenBrainz(api_base_url=address), int(time.time())
        client.set_auth_token(token)
        client.submit_playing_now(liblistenbrainz.Listen("Eple", "Röyksopp"))
        assert client.get_playing_now("ann").track_name == "Eple"
        client.submit_single_listen(liblistenbrainz.Listen("Eple", "Röyksopp", now, "Melody A.M.", MBID))
        expect(page.get_by_text("Last play: Röyksopp – Eple")).to_be_visible()
        client.submit_multiple_listens(
            [liblistenbrainz.Listen(f"Old {n}", "A", now - 300 * n) for n in (1, 2)]
        )

        first, *older = client.get_listens("ann")
        assert (first.listened_at, first.release_name, first.recording_mbid) == (now, "Melody A.M.", MBID)
        assert [play.track_name for play in older] == ["Old 1", "Old 2"]
        client.submit_user_feedback(1, MBID)
        assert client.get_user_feedback("ann", 1, False)["feedback"][0]["recording_mbid"] == MBID
        client.delete_listen(older[0])
        assert client.get_user_listen_count("ann") == 2

        # In chunks, and larger than the rest of the site allows.
        body = json.dumps({"listen_type": "single", "payload": [listen("Chunked")]}).encode()
        chunks, headers = iter([b" " * 7 * 2**20, body]), {"Authorization": f"token {token}"}
        assert instance.http.post(f"{address}//1/submit-listens", chunks, headers=headers).ok
        eventually(lambda: relayed_to.titles() == ["Eple", "Old 1", "Old 2", "Chunked"])
    assert not any(secret in instance.log.read_text() for secret in (token, stand_ins.SECRET, "Traceback"))


def test_supysonic_is_synced_gets_a_playlist_and_plays_in_the_browser(instance, page, tmp_path):
    with supysonic(tmp_path / "supysonic", {"Long": 60, "Short": 2, "Вниз <b>": 60, "Disliked": 2}) as server:
        server.call("star", id=server.id_of("Long"))
        server.call("setRating", id=server.id_of("Short"), rating=4)
        server.call("setRating", id=server.id_of("Вниз <b>"), rating=3)
        server.call("setRating", id=server.id_of("Disliked"), rating=1)
        token = instance.token("ann")
        instance.api(token, "songs", song("Elsewhere"))
        connect_music_server(page, server.address, PASSWORD)
        expect(page.get_by_text("4 songs in your library, synced")).to_be_visible()
        ratings = {row["song"]["title"]: row["stars"] for row in instance.api(token, "ratings")["results"]}
        assert ratings == {"Long": 5, "Short": 4, "Вниз <b>": 3, "Disliked": 1}
        assert instance.api(token, "songs", q="long")["results"][0]["tags"] == ["drone"]

        page.goto(instance.url)
        expect(page.get_by_label("Find Elsewhere on YouTube Music")).to_be_visible()
        page.get_by_label("Only songs I can play").check()
        page.get_by_role("button", name="exercising").click()
        expect(page.get_by_role("button", name="exercising", exact=True)).to_have_attribute(
            "aria-pressed", "true"
        )
        expect(page.locator("#list .title")).to_have_count(3)
        page.get_by_role("link", name="Save as a mix").click()
        page.get_by_label("Name").fill("Gym")
        follow(page.get_by_role("button", name="Save"))
        expect(page.get_by_text("On your music server as “Gym (musicrec)”")).to_be_visible()
        titles = page.locator(".track .title").all_inner_texts()
        assert (server.playlists(), titles) == ({"Gym (musicrec)": titles}, ["Long", "Short", "Вниз <b>"])

        # A skip after seeking, then a song heard to its end, which leads to the next.
        page.get_by_label("Play Long").click()
        eventually(lambda: position(page) > 0.2)
        page.evaluate("document.querySelector('audio').currentTime = 50")
        eventually(lambda: position(page) > 50.2)
        mix = page.url
        page.get_by_role("link", name="Listening").click()  # and it plays on
        eventually(lambda: position(page) > 50.5)
        page.goto(mix)
        eventually(lambda: position(page) > 50.5)
        page.get_by_role("button", name="Next").click()
        expect(page.locator("#player b")).to_have_text("Вниз <b>")
        eventually(lambda: instance.api(token, "listens")["count"] == 2)
        heard = {
            (row["song"]["title"], row["skipped"], row["context"]["activity"])
            for row in instance.api(token, "listens")["results"]
        }
        assert heard == {("Long", True, "exercising"), ("Short", False, "exercising")}
        eventually(
            lambda: page.evaluate("!Object.keys(localStorage).some((key) => key.startsWith('musicrec'))")
        )
        with page.expect_download() as download:
            page.get_by_role("link", name="M3U8").click()
        assert download.value.path().read_text().splitlines()[3::2] == ["0.wav", "1.wav", "2.wav"]

        # A report that the server does not take is kept, and sent by the next page.
        page.route("**/heard/", lambda route: route.fulfill(status=202))
        with page.expect_response("**/heard/"):
            page.get_by_role("button", name="Next").click()
        page.unroute("**/heard/")
        expect(page.locator("#player")).to_be_hidden()  # that was the last song
        page.get_by_label("Play Long").click()
        page.get_by_role("button", name="Close").click()
        page.get_by_role("link", name="Change").click()
        expect(page.locator("#player")).to_be_hidden()
        page.get_by_label("Name").fill("Run")
        page.get_by_label("Songs", exact=True).fill("1")
        follow(page.get_by_role("button", name="Save"))
        expect(page.get_by_text("On your music server as “Run (musicrec)”")).to_be_visible()
        eventually(lambda: instance.api(token, "listens")["count"] == 3)
        assert server.playlists() == {"Run (musicrec)": page.locator(".track .title").all_inner_texts()}
    assert not any(secret in instance.log.read_text() for secret in (PASSWORD, PASSWORD.encode().hex()))


def test_a_hanging_music_server_holds_up_no_page_and_no_training(instance, page):
    with stand_ins.Subsonic() as server, ThreadPoolExecutor(16) as pool:
        server.add("A")
        connect_music_server(page, server.address, stand_ins.SECRET)
        expect(page.get_by_text("1 song in your library, synced")).to_be_visible()
        token, released = instance.token("ann"), Event()
        pk = instance.api(token, "songs")["results"][0]["id"]
        server.requests, server.fault = [], lambda request: released.wait(60) and None
        page.get_by_role("button", name="Sync now").click()
        address, headers = f"{instance.url}/api/v1/songs/{pk}/audio/", {"Authorization": f"Token {token}"}
        for _ in range(16):
            pool.submit(httpx.get, address, headers=headers, timeout=60, trust_env=False)
        try:
            eventually(lambda: len(server.requests) == 7)  # the sync, and six streams
            instance.api(token, "ratings", song("B") | {"stars": 5})
            if not instance.redis:  # there, this test's worker has one process for both queues
                runs = f"{instance.url}/admin/recommender/trainingrun/"
                eventually(lambda: "2 songs, 1 ratings" in page.request.get(runs).text())
            assert instance.api(token, "connections/subsonic")["outage"] == ""  # so before any timeout
        finally:
            released.set()
        expect(page.get_by_text("It cannot be reached")).to_be_visible()
