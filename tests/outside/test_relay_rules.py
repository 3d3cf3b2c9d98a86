"""The relay follows the rules that ListenBrainz publishes for its clients."""

import re
from importlib.metadata import version
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.integrations import listenbrainz as client
from recommender.models import OutsideService
from recommender.services import outside
from tests.outside import stand_ins
from tests.outside.helpers import connect, later, listen, scrobble, set_up, sync

JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.sampled_from("a1 \x00\ud800"), max_size=70),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.just("key"), children),
    max_leaves=5,
)


def get_user_agent(server, api):
    connect(api, "listenbrainz")
    scrobble(api, listen("A"))
    outside.tend()
    return server.requests[-1].headers["User-Agent"]


def save_contact(admin_client, contact):
    service = OutsideService.objects.get()
    path = f"/admin/recommender/outsideservice/{service.pk}/change/"
    return admin_client.post(path, {"address": service.address, "contact": contact})


@pytest.mark.parametrize(
    ("contact", "public_url", "expected"),
    [
        ("admin@example.org", "http://music.example.org", "admin@example.org"),
        ("https://example.org/(é)", "", "https://example.org/%28%C3%A9%29"),
        ("", "http://music.example.org", "http://music.example.org"),
        ("", "", "user there"),
    ],
)
def test_the_user_agent_has_the_version_and_a_contact(
    listenbrainz, owner, admin_client, settings, contact, public_url, expected
):
    settings.PUBLIC_URL = public_url
    assert save_contact(admin_client, contact).status_code == 302
    assert get_user_agent(listenbrainz, owner) == f"musicrec/{version('musicrec')} ( {expected} )"


def test_other_services_get_the_version_and_no_contact(subsonic, owner, settings):
    settings.PUBLIC_URL = "http://music.example.org"
    connect(owner, "subsonic")
    assert re.fullmatch(r"musicrec/\d\S+", subsonic.requests[0].headers["User-Agent"])


@pytest.mark.parametrize("contact", ["nobody", "a@example.org\r\nHost: b"])
def test_an_invalid_contact_is_refused(listenbrainz, admin_client, contact):
    assert "Enter an email address or a URL" in save_contact(admin_client, contact).text


def test_calls_are_a_second_apart_across_listeners_errors_and_send_now(long_turns, owner, outsider):
    with stand_ins.ListenBrainz() as server:
        set_up("listenbrainz", server)
        connect(outsider, "listenbrainz", "wrong")
        connect(owner, "listenbrainz")
        scrobble(owner, listen("A"))
        sync(owner, "listenbrainz")
    intervals = [second.received_at - first.received_at for first, second in pairwise(server.requests)]
    assert len(intervals) == 2
    assert min(intervals) >= 1


@pytest.mark.parametrize("last_status", [200, 400])
def test_no_call_is_made_while_the_quota_is_exhausted(listenbrainz, owner, last_status):
    connect(owner, "listenbrainz")
    listenbrainz.remaining_calls, listenbrainz.reset_in_seconds = 1, 600
    listenbrainz.is_valid_listen = lambda listen: last_status == 200
    scrobble(owner, *(listen(f"Song {index}", 1_700_000_000 + 300 * index) for index in range(101)))
    outside.tend()
    status = sync(owner, "listenbrainz")
    later(minutes=9)
    assert (len(listenbrainz.requests), status["outage"]) == (2, "")
    listenbrainz.remaining_calls, listenbrainz.is_valid_listen = 10, lambda listen: True
    later(minutes=2)
    assert len(listenbrainz.listens) == 101


@pytest.mark.parametrize("index", [0, 37, 99])
def test_a_refused_listen_is_isolated_by_bisection(listenbrainz, owner, index):
    connect(owner, "listenbrainz")
    titles = [f"Song {number}" for number in range(100)]
    listenbrainz.is_valid_listen = lambda listen: listen["track_metadata"]["track_name"] != titles[index]
    scrobble(owner, *(listen(title, 1_700_000_000 + 300 * n) for n, title in enumerate(titles)))
    outside.tend()
    assert listenbrainz.titles() == titles[:index] + titles[index + 1 :]
    assert owner.read("connections/listenbrainz")["refused"] == 1
    assert len(listenbrainz.requests) <= 11


def test_listens_are_made_valid_or_withheld_before_the_call(listenbrainz, owner):
    connect(owner, "listenbrainz")
    tags = [f"tag {number}" for number in range(60)]
    scrobble(
        owner,
        listen("From 1990", 640_000_000),
        listen("Tags", tags=["x" * 65, *tags]),
        listen("Two durations", duration=200, duration_ms=200_400),
        listen("Negative duration", duration=-1, tracknumber=3),
        listen("Null character", comment="a\x00b", tracknumber=4),
    )
    outside.tend()
    assert listenbrainz.listens == [
        listen("Tags", tags=tags[:50]),
        listen("Two durations", duration_ms=200_400),
        listen("Negative duration", tracknumber=3),
        listen("Null character", tracknumber=4),
    ]
    assert (sync(owner, "listenbrainz")["refused"], len(listenbrainz.requests)) == (1, 2)


@given(st.dictionaries(st.sampled_from(["tags", "duration", "duration_ms", "other"]), JSON_VALUES))
def test_any_additional_info_is_valid_after_sanitizing(info):
    sanitized = client.sanitize_listen(listen("A", **info))
    assert stand_ins.ListenBrainz.is_valid_listen(sanitized)
    assert client.sanitize_listen(sanitized) == sanitized


@pytest.mark.parametrize(("state", "expected"), [("unverified", "verified email"), ("paused", "is paused")])
def test_a_restricted_account_is_not_reported_as_a_wrong_token(listenbrainz, owner, pages, state, expected):
    listenbrainz.account_state = state
    connect(owner, "listenbrainz")
    scrobble(owner, listen("A"), listen("B"))
    outside.tend()
    status = owner.read("connections/listenbrainz")
    assert expected in status["problem"]
    assert (status["waiting"], OutsideService.objects.get().problem) == (2, "")
    assert expected in pages.get("/").text
    listenbrainz.account_state = "active"
    later(minutes=1)
    assert (listenbrainz.titles(), owner.read("connections/listenbrainz")["problem"]) == (["A", "B"], "")
