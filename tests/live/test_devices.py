"""A phone in Chromium: faked sensors, the home screen and a lost server. The tests share one server."""

import json
import signal

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live import chromium
from tests.live.chromium import PLAIN_HOST
from tests.outside.stand_ins import OpenMeteo
from tests.servers import Instance, eventually, listening

BERLIN = {"latitude": 52.516274, "longitude": 13.377704, "accuracy": 5}
SIGN_IN = """
from django.test import Client
for n in range(8):
    client = Client()
    client.force_login(User.objects.create_user(f"listener{n}"))
    print(client.session.session_key)
"""
SHAKE = """strength => {
  let step = 0;
  setInterval(() => {
    const accelerationIncludingGravity = { x: 0, y: 0, z: 9.8 + strength * Math.sin(step++) };
    dispatchEvent(new DeviceMotionEvent("devicemotion", { accelerationIncludingGravity }));
  }, 100);
}"""


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    with OpenMeteo() as open_meteo:
        env = {"INITIAL_WEATHER_URL": open_meteo.address, "MUSICREC_URL": f"http://{PLAIN_HOST}"}
        with Instance(tmp_path_factory.mktemp("site"), request.config.postgres, **env) as site:
            site.serve()
            site.open_meteo = open_meteo
            site.sessions = site.manage("shell", "-v0", "-c", SIGN_IN).stdout.split()
            yield site


@pytest.fixture
def page(site, tmp_path):
    """A new listener's."""
    phone = {"timezone_id": "Pacific/Auckland", "viewport": {"width": 375, "height": 800}}
    with chromium.profile(site, tmp_path, **phone) as profile:
        session = {"name": "musicrec", "value": site.sessions.pop(), "path": "/"}
        profile.add_cookies([session | {"domain": host} for host in ("127.0.0.1", PLAIN_HOST)])
        page, requests = profile.pages[0], []
        profile.on("request", lambda request: requests.append((request.url, request.post_data)))
        page.errors = profile.errors
        page.sent = lambda: [json.loads(body) for url, body in requests if url.endswith("/v1/context/")]
        page.read = lambda path: page.request.get(f"{site.url}/api/v1/{path}/").json()
        page.devtools = profile.new_cdp_session(page)
        yield page


def switch(page, name):
    page.evaluate("for (let at = sensors; (at = at.parentElement.closest('details')); ) at.open = true")
    return page.get_by_role("switch", name=name)


def status(page, name):
    return page.locator(f"#sensor-{name}")


def allow_location(page):
    page.context.grant_permissions(["geolocation"])
    page.devtools.send("Emulation.setGeolocationOverride", BERLIN)


def set_hidden(page, hidden):
    page.evaluate(
        """value => {
          Object.defineProperty(document, "hidden", { value, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def travel(page, speed, seconds):
    for _ in range(seconds // 5):
        page.devtools.send("Emulation.setGeolocationOverride", BERLIN | {"speed": speed})
        page.clock.run_for(5_000)


def test_weather_is_opt_in_rounded_remembered_and_withdrawn(site, page):
    allow_location(page)
    page.clock.install()
    page.goto(site.url)
    expect(switch(page, "Weather")).not_to_be_checked()
    page.clock.run_for(60_000)
    assert page.sent() == site.open_meteo.requests == []

    switch(page, "Weather").check()
    expect(status(page, "weather")).to_have_text(
        "Sensed: rain, low temperature, high humidity, moderate light."
    )
    expect(page.locator("h1")).to_contain_text("Rainy")
    assert Axe().run(page, "#sensors").violations_count == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.reload()
    expect(switch(page, "Weather")).to_be_checked()
    page.locator("#chip-weather-snow").dispatch_event("click")
    expect(status(page, "weather")).to_contain_text("You chose or cleared weather")
    assert page.sent() == [{"place": {"latitude": 52.5, "longitude": 13.4}}]
    assert site.open_meteo.places() == [("52.5", "13.4")]
    assert "52.5" not in page.evaluate("JSON.stringify(localStorage)") + site.log.read_text()

    set_hidden(page, True)
    page.clock.fast_forward("20:00")
    allow_location(page)
    page.wait_for_timeout(300)
    assert len(page.sent()) == 1
    set_hidden(page, False)
    eventually(lambda: page.wait_for_timeout(50) or len(page.sent()) == 2)
    assert page.read("context")["weather"] == "snow"

    page.get_by_role("button", name="Use the sensor instead").click()
    expect(status(page, "weather")).to_contain_text("Sensed: rain")
    switch(page, "Weather").uncheck()
    eventually(lambda: set(page.read("context")) == {"time", "day", "month"})


def test_motion_is_steady_and_falls_back_to_the_accelerometer(site, page):
    allow_location(page)
    page.clock.install()
    page.goto(site.url)
    switch(page, "Motion").check()
    page.clock.run_for(15_000)
    expect(status(page, "motion")).to_contain_text("This device gives no speed")
    assert page.sent() == []

    travel(page, 14, 10)
    expect(status(page, "motion")).to_have_text("Sensed: moving fast.")
    for speed, seconds in ((0, 80), (14, 10), (6.5, 150)):  # a red light, then just under the threshold
        travel(page, speed, seconds)
    assert page.sent() == [{"readings": {"speed_mps": 7}}]

    page.devtools.send("Emulation.setGeolocationOverride", BERLIN)
    page.evaluate(SHAKE, 3)
    page.clock.run_for(140_000)
    expect(status(page, "motion")).to_have_text("Sensed: walking pace.")
    assert (page.read("context")["motion"], len(page.sent())) == ("slow", 2)


def test_a_sensor_that_cannot_work_says_why(site, page):
    page.context.grant_permissions([])
    page.clock.install()
    page.goto(site.url)
    for name in ("weather", "motion"):
        switch(page, name).click()
        eventually(
            lambda name=name: page.clock.run_for(4_000) or "refused" in status(page, name).inner_text()
        )
        expect(switch(page, name)).not_to_be_checked()

    page.add_init_script(
        "if (isSecureContext) delete Navigator.prototype.geolocation, delete window.DeviceMotionEvent"
    )
    for address, reason in (
        (site.url, "This browser"),
        (f"http://{PLAIN_HOST}:{site.port}", "only over HTTPS"),
    ):
        page.goto(address)
        for name in ("weather", "motion"):
            expect(status(page, name)).to_contain_text(reason)
            expect(switch(page, name)).to_be_disabled()
    page.locator("#chip-weather-snow").dispatch_event("click")
    expect(page.locator("#chip-weather-snow")).to_have_attribute("aria-pressed", "true")
    assert page.sent() == []
    page.errors[:] = [error for error in page.errors if "Cross-Origin-Opener-Policy" not in error]


def test_another_zone_is_offered_and_never_imposed(site, page):
    page.goto(site.url)
    switch(page, "Local time").check()
    expect(status(page, "clock")).to_contain_text("Sensed: ")  # half a day from UTC
    assert page.read("me")["time_zone"] == "UTC"
    page.get_by_text("This device is on Pacific/Auckland time").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Change my account’s zone").click()
    expect(status(page, "clock")).to_contain_text("Both clocks")
    assert page.read("me")["time_zone"] == "Pacific/Auckland"
    expect(page.locator("#other-zone")).to_have_attribute("hidden", "")


def test_it_installs_and_outlives_a_lost_server(site, page):
    sockets, frames, body = [], [], page.locator("body")
    page.on("websocket", lambda socket: sockets.append(socket) or socket.on("framereceived", frames.append))
    page.clock.install()
    page.goto(site.url)
    page.evaluate("window.neverReloaded = navigator.serviceWorker.ready.then(() => true)")
    assert page.devtools.send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
    manifest = page.devtools.send("Page.getAppManifest")
    assert manifest["errors"] == []
    for icon in json.loads(manifest["data"])["icons"]:
        header = page.request.get(site.url + icon["src"]).body()
        assert f"{int.from_bytes(header[16:20])}x{int.from_bytes(header[20:24])}" == icon["sizes"]

    # A quiet socket is kept; one whose other end is gone is not.
    expect(body).to_have_attribute("data-live", "on")
    page.clock.run_for(31_000)
    eventually(lambda: page.wait_for_timeout(50) or [frame for frame in frames if "pong" in frame])
    page.clock.run_for(15_000)
    assert len(sockets) == 1
    site.server.send_signal(signal.SIGSTOP)
    page.clock.run_for(30_000)
    expect(page.locator("#connection")).to_have_text("Reconnecting…")
    assert page.errors == []

    site.server.kill()
    site.server.wait()
    other_tab = page.context.new_page()
    other_tab.goto(f"{site.url}/mixes/")
    expect(other_tab.locator("h1")).to_have_text("musicrec cannot be reached")
    assert other_tab.evaluate("caches.keys()") == []

    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    site.server = site._start(site.server.args, site.folder)
    eventually(lambda: listening(site.port), 180)
    other_tab.get_by_role("link", name="Try again").click()
    expect(other_tab.locator("h1")).to_contain_text("ixes")
    token = {cookie["name"]: cookie["value"] for cookie in page.context.cookies(site.url)}["csrftoken"]
    page.request.post(f"{site.url}/api/v1/context/", data={"weather": "rain"}, headers={"X-CSRFToken": token})
    expect(body).to_have_attribute("data-live", "off")
    page.clock.resume()
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator("h1")).to_contain_text("Rainy")  # which no message told of
    expect(page.locator("#connection")).to_be_empty()
    assert page.evaluate("window.neverReloaded")
    # The browser itself reports each connection that fails.
    page.errors[:] = [error for error in page.errors if not error.startswith("WebSocket connection to")]
