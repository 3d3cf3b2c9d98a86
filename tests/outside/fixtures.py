import os
from urllib.parse import urlsplit

import pytest
from django.test import Client

from recommender.integrations import http, weather
from recommender.services import outside
from tests.outside import stand_ins
from tests.outside.helpers import set_up

# No database of the suite starts with the real weather service: servers and commands inherit this.
os.environ["INITIAL_WEATHER_URL"] = ""


@pytest.fixture(autouse=True)
def _only_stand_ins(monkeypatch):
    """Whatever address a test has saved, a call that would leave this machine fails before it is made."""
    opened = http.opened

    def guarded(method, url, *args, **options):
        if urlsplit(url).hostname not in ("127.0.0.1", "localhost"):
            pytest.fail(f"A test tried to call {url}")
        return opened(method, url, *args, **options)

    monkeypatch.setattr(http, "opened", guarded)


@pytest.fixture
def long_turns(db, monkeypatch):
    """So that one turn finishes its work, however slow the machine."""
    monkeypatch.setattr(outside, "TURN", 60)


@pytest.fixture
def subsonic(long_turns):
    with stand_ins.Subsonic() as server:
        set_up("subsonic", server)
        yield server


@pytest.fixture
def listenbrainz(long_turns, monkeypatch):
    """Without the delay between calls, which `test_relay_rules.py` tests."""
    monkeypatch.setattr(outside, "RELAY_INTERVAL_SECONDS", 0, raising=False)
    with stand_ins.ListenBrainz() as server:
        set_up("listenbrainz", server)
        yield server


@pytest.fixture
def lastfm(db):
    with stand_ins.Lastfm() as server:
        set_up("lastfm", server, key=stand_ins.SECRET)
        yield server


@pytest.fixture
def open_meteo(db):
    weather._answers().clear()  # an earlier stand-in may have had this port
    with stand_ins.OpenMeteo() as server:
        set_up("weather", server)
        yield server


@pytest.fixture(params=stand_ins.FAULTS)
def fault(request, monkeypatch):
    """Breaks a stand-in, and gives a word of what the admin should be told."""

    def inflict(server):
        server.fault, told = stand_ins.FAULTS[request.param]
        if request.param == "slow":
            monkeypatch.setattr(http, "TIMEOUT", 0.2)
            monkeypatch.setattr(weather, "TIMEOUT", 0.2)
        return told

    def repair(server):
        server.fault = None
        monkeypatch.setattr(http, "TIMEOUT", 15)
        monkeypatch.setattr(weather, "TIMEOUT", 15)

    inflict.repair = repair
    return inflict


@pytest.fixture
def pages(owner):
    browser = Client()
    browser.force_login(owner.user)
    return browser
