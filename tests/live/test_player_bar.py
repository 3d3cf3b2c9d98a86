"""The dashboard's player and the Players page in Chromium, with a stand-in music server."""

import io
import re
import time
import wave
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.fixtures import PASSWORD
from tests.live import chromium
from tests.live.steps import follow, go
from tests.outside import stand_ins
from tests.servers import Instance, eventually

pytestmark = pytest.mark.slow
TITLES = "ABCDE"
PHONE = {"width": 320, "height": 640}
CREATE_USERS = f"""
from django.contrib.auth.hashers import make_password
from accounts import services
from accounts.models import User
from recommender.models import OutsideService
for kind in ("subsonic", "listenbrainz"):
    OutsideService.objects.create(kind=kind, address="ADDRESS")
password = make_password("{PASSWORD}")
for index in range(20):
    user = User.objects.create(username=f"listener{{index}}", password=password)
    print(user.username, services.issue_token(user=user, name="test")[1])
"""


def create_silent_wav(seconds):
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 1, 8_000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 8_000 * seconds)
    return content.getvalue()


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("site")
    with stand_ins.Subsonic() as server, Instance(data_directory, request.config.postgres) as site:
        server.AUDIO = create_silent_wav(120)
        site.serve()
        output = site.manage("shell", "-v0", "-c", CREATE_USERS.replace("ADDRESS", server.address)).stdout
        site.music_server, site.users = server, [line.split() for line in output.splitlines()]
        yield site


@pytest.fixture
def session(site):
    """A new listener, signed in with a browser."""
    server, (username, token) = site.music_server, site.users.pop()
    server.fault, server.audio_by_id, server.missing_songs = None, {}, {}
    server.add(*TITLES)
    with chromium.profile(site) as profile:
        session = SimpleNamespace(page=profile.new_page(), username=username, token=token, server=server)
        session.api = lambda *args, **query: site.api(token, *args, **query)
        session.errors = profile.errors
        session.page.goto(f"{site.url}/mixes/")
        sign_in(session)
        yield session


@pytest.fixture
def titles(site, session):
    """Connect the listener, open a mix of the whole library, and return its titles in order."""
    credentials = {"username": session.username, "password": stand_ins.SECRET}
    headers = {"Authorization": f"Token {session.token}"}
    assert site.http.put(f"{site.url}/api/v1/connections/subsonic/", json=credentials, headers=headers).ok
    eventually(lambda: session.api("connections/subsonic")["synced_at"])
    mix = session.api("mixes", {"name": "All"})
    session.song_ids = {entry["song"]["title"]: entry["song"]["id"] for entry in mix["songs"]}
    session.page.goto(f"{site.url}/mixes/{mix['id']}/")
    assert len(session.song_ids) == len(TITLES)
    return list(session.song_ids)


def sign_in(session):
    session.page.get_by_label("Name").fill(session.username)
    session.page.get_by_label("Password").fill(PASSWORD)
    follow(session.page.get_by_role("button", name="Sign in"))


def get_audio_property(page, name):
    return page.locator("audio").evaluate("(audio, name) => audio[name]", name)


def wait_until_playing(page, title):
    expect(page.locator("#player b")).to_have_text(title, timeout=10_000)
    eventually(
        lambda: get_audio_property(page, "currentTime") > 0 and not get_audio_property(page, "paused"), 10
    )


def play(page, title):
    page.get_by_label(f"Play {title}", exact=True).click()
    wait_until_playing(page, title)


def play_until(page, position_seconds):
    """Play at 16 times the normal speed, and pause after `position_seconds`."""
    page.locator("audio").evaluate(
        """(audio, position) => new Promise((resolve) => {
          audio.playbackRate = 16;
          audio.ontimeupdate = () => audio.currentTime > position && resolve(audio.pause());
          audio.play();
        })""",
        position_seconds,
    )
    return get_audio_property(page, "currentTime")


def click_menu_item(page, title, name):
    page.get_by_label(f"More about {title}", exact=True).click()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name=name).click()


def get_streamed_titles(server, username):
    requests = [request for request in server.requests if request.fields.get("u") == username]
    return {request.fields["id"].removeprefix("id-") for request in requests if "stream" in request.path}


def ignore_http_errors(session, status):
    session.errors[:] = [error for error in session.errors if f"status of {status}" not in error]


def test_the_queue_omits_songs_blocked_after_it_started(session, titles):
    page = session.page
    play(page, titles[0])
    click_menu_item(page, titles[1], "Not now")
    click_menu_item(page, titles[2], "Block artist")
    go(page, "Mixes")
    wait_until_playing(page, titles[0])
    session.api("blocks", {"song": session.song_ids[titles[3]]})  # as from another device
    page.locator("audio").evaluate("(audio) => audio.currentTime = audio.duration")
    wait_until_playing(page, titles[4])
    assert get_streamed_titles(session.server, session.username) == {titles[0], titles[4]}


def test_blocking_the_current_song_advances_but_an_explicit_play_is_allowed(session, titles):
    page = session.page
    play(page, titles[0])
    click_menu_item(page, titles[0], "Not now")
    wait_until_playing(page, titles[1])
    assert session.api("listens")["count"] == 0  # a block is not recorded as a skip
    play(page, titles[0])
    click_menu_item(page, titles[1], "Not now")
    assert play_until(page, 10) > 10
    expect(page.locator("#player b")).to_have_text(titles[0])


def test_unplayable_and_deleted_files_are_skipped(session, titles):
    page = session.page
    session.server.audio_by_id = {f"id-{title}": b"not audio" * 100 for title in (titles[0], *titles[2:4])}
    session.server.flag_missing(titles[1])
    page.get_by_label(f"Play {titles[0]}", exact=True).click()
    wait_until_playing(page, titles[4])
    expect(page.locator("#player .trouble")).to_have_text(
        f"Skipped “{titles[3]}”. This browser cannot play this file."
    )
    ignore_http_errors(session, 502)


def test_an_outage_stops_the_queue_and_a_page_change_keeps_it(session, titles):
    page = session.page
    session.server.fault = lambda request: None
    page.get_by_label(f"Play {titles[0]}", exact=True).click()
    expect(page.locator("#player b")).to_have_text(titles[2], timeout=10_000)
    expect(page.locator("#player .trouble")).to_have_text(
        re.compile("^The music server .* cannot be reached")
    )
    session.server.fault = None
    go(page, "Mixes")
    expect(page.locator("#player b")).to_have_text(titles[2])
    page.get_by_role("button", name="Next").click()
    wait_until_playing(page, titles[3])
    ignore_http_errors(session, 502)


def test_a_phone_has_a_seek_bar(session, titles):
    page = session.page
    page.set_viewport_size(PHONE)
    play(page, titles[0])
    audio = page.locator("audio")
    audio.evaluate("(audio) => audio.pause()")
    box = audio.bounding_box()
    audio.click(position={"x": 0.62 * box["width"], "y": box["height"] / 2})
    eventually(lambda: get_audio_property(page, "currentTime") > 20, 5)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    footer = page.locator("footer a").bounding_box()
    assert footer["y"] + footer["height"] <= page.locator("#player").bounding_box()["y"]


def test_a_new_sign_in_does_not_restore_the_queue(session, titles):
    page = session.page
    play(page, titles[0])
    go(page, "Settings")
    wait_until_playing(page, titles[0])
    follow(page.get_by_role("button", name="Sign out"))
    sign_in(session)
    expect(page.locator("#player")).to_be_hidden(timeout=1_000)
    assert get_audio_property(page, "src") == ""


def test_a_queue_is_restored_paused_after_a_long_absence(site, session, titles):
    page = session.page
    play(page, titles[0])
    page.goto(f"{site.url}/health/")
    page.clock.set_system_time(time.time() + 3_600)
    with page.expect_navigation():  # from a script with user activation, so that autoplay is allowed
        page.evaluate("location.assign('/mixes/')")
    eventually(lambda: get_audio_property(page, "currentTime") > 0)
    assert (page.locator("#player b").inner_text(), get_audio_property(page, "paused")) == (titles[0], True)
    ignore_http_errors(session, 404)  # /health/ has no icon


def test_played_seconds_include_every_page(session, titles):
    page = session.page
    play(page, titles[0])
    play_until(page, 35)
    go(page, "Mixes")
    eventually(lambda: session.api("listens")["count"])
    eventually(lambda: get_audio_property(page, "currentTime") > 35)
    position = play_until(page, 70)
    page.get_by_role("button", name="Close").click()
    eventually(lambda: session.api("listens")["results"][0]["played_seconds"] >= 70, 10)
    (listen,) = session.api("listens")["results"]
    assert listen["played_seconds"] == pytest.approx(position, abs=2)


def test_errors_on_the_players_page_are_in_a_phones_viewport(session):
    page = session.page
    go(page, "Players")
    page.set_viewport_size(PHONE)
    page.get_by_label("Your ListenBrainz token").fill("not a token")
    follow(page.get_by_role("button", name="Connect").last)
    expect(page.get_by_text("Paste it as it was given")).to_be_in_viewport(ratio=1, timeout=3_000)
    page.get_by_label("Your name there").fill(session.username)
    page.get_by_label("Your password there").fill("wrong")
    follow(page.get_by_role("button", name="Connect").first)
    error = page.get_by_text("It does not accept this name and password.")
    expect(error).to_be_in_viewport(ratio=1)
    go(page, "Now")
    follow(page.get_by_role("link", name="Put it right"))
    expect(error).to_be_in_viewport(ratio=1, timeout=3_000)
    ignore_http_errors(session, 400)
