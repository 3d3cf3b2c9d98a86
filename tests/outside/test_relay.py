import logging

import pytest

from recommender.models import Listen, RelayedListen
from recommender.services import outside
from tests.outside.helpers import connect, later, listen, scrobble, sync
from tests.outside.stand_ins import SECRET, WRONG_ANSWERS

MBID = "98255a8c-017a-4bc7-8dd6-1fa36124572b"


def test_nothing_is_sent_until_the_listener_turns_it_on(listenbrainz, owner, outsider):
    scrobble(owner, listen("Before"))
    outside.tend()
    assert listenbrainz.requests == []
    assert connect(owner, "listenbrainz")["username"] == "there"
    scrobble(outsider, listen("Theirs"))
    for _ in range(2):
        scrobble(owner, listen("After", recording_mbid="bad", artist_mbids=["", MBID], tracknumber=3))
    outside.tend()
    assert listenbrainz.listens == [listen("After", artist_mbids=[MBID], tracknumber=3)]
    assert not RelayedListen.objects.exists()


@pytest.mark.parametrize("fault", ["down", *WRONG_ANSWERS], indirect=True)
def test_a_failing_service_loses_no_play_and_the_admin_is_told(
    listenbrainz, fault, owner, pages, admin_client, caplog
):
    caplog.set_level(logging.INFO)
    connect(owner, "listenbrainz")
    told = fault(listenbrainz)
    assert scrobble(owner, listen("A")).status_code == 200
    outside.tend()
    outside.tend()
    status = owner.read("connections/listenbrainz")
    assert (Listen.objects.count(), status["waiting"], len(listenbrainz.requests)) == (1, 1, 2)
    assert told in status["outage"]
    assert told in admin_client.get("/").text
    assert told not in pages.get("/").text
    assert SECRET not in caplog.text + str(status)

    fault.repair(listenbrainz)
    later(minutes=1)
    assert listenbrainz.titles() == ["A"]
    assert told not in admin_client.get("/").text


def test_a_rate_limit_is_waited_out(listenbrainz, owner):
    connect(owner, "listenbrainz")
    listenbrainz.fault = lambda request: (429, {}, {"X-RateLimit-Reset-In": 600})
    scrobble(owner, listen("A"))
    outside.tend()
    listenbrainz.fault = None
    later(minutes=9)
    assert listenbrainz.titles() == []
    later(minutes=2)
    assert listenbrainz.titles() == ["A"]


def test_plays_wait_for_a_wrong_token_to_be_put_right(listenbrainz, owner, pages, admin_client):
    assert "does not accept this token" in connect(owner, "listenbrainz", "wrong")["problem"]
    scrobble(owner, listen("A"))
    assert "does not accept this token" in pages.get("/").text
    assert "does not accept" not in admin_client.get("/").text
    connect(owner, "listenbrainz")
    assert listenbrainz.titles() == ["A"]


def test_a_refused_play_is_kept_and_holds_up_no_other(listenbrainz, owner):
    connect(owner, "listenbrainz")
    scrobble(owner, listen("A"), listen("From 1990", 640_000_000), listen("B"))
    outside.tend()
    assert listenbrainz.titles() == ["A", "B"]
    assert sync(owner, "listenbrainz")["refused"] == 1


def test_a_token_that_cannot_go_in_a_header_is_refused(listenbrainz, owner, pages):
    assert owner.put("/api/v1/connections/listenbrainz/", {"token": "a\r\nHost: b"}).status_code == 400
    assert pages.post("/players/listenbrainz/connect/", {"listenbrainz-secret": "é"}).status_code == 400


def test_a_play_that_breaks_the_service_is_kept_and_holds_up_no_other(listenbrainz, owner):
    connect(owner, "listenbrainz")
    listenbrainz.fault = lambda request: (
        (500, {}, {}) if '"Cursed"' in request.body else listenbrainz.answer(request)
    )
    scrobble(owner, listen("Cursed"), listen("A"))
    for _ in range(5):
        later(hours=2)
    assert listenbrainz.titles() == ["A"]
    for title in "BC":
        scrobble(owner, listen(title))
        later(hours=2)
    later(hours=2)
    assert (listenbrainz.titles(), owner.read("connections/listenbrainz")["refused"]) == ([*"ABC"], 1)
    listenbrainz.fault = None
    sync(owner, "listenbrainz")
    assert listenbrainz.titles() == [*"ABC", "Cursed"]


def test_a_long_outage_sets_no_play_aside(listenbrainz, owner):
    connect(owner, "listenbrainz")
    listenbrainz.fault = lambda request: (500, {}, {})
    scrobble(owner, listen("A"), listen("B"))
    for _ in range(14):
        later(hours=2)
    listenbrainz.fault = None
    later(hours=2)
    assert (sorted(listenbrainz.titles()), RelayedListen.objects.count()) == (["A", "B"], 0)
