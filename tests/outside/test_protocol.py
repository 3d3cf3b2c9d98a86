"""The ListenBrainz protocol, as players speak it."""

import json
import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from accounts import services as accounts
from recommender.models import ContextStatement, Listen, Rating, SongSpelling
from recommender.services import listens, outside
from tests.app.uploading import counts, upload
from tests.importers import exports as made
from tests.outside.helpers import connect, listen, scrobble

MBID = "98255a8c-017a-4bc7-8dd6-1fa36124572b"
T = 1_700_000_000
READS = ("user/owner/listens", "user/owner/playing-now", "user/owner/listen-count")
WRITES = ("submit-listens", "delete-listen", "feedback/recording-feedback")


def read_back(api, **query):
    return api.get("/1/user/owner/listens", query).json()["payload"]["listens"]


def titles(api, **query):
    return [listen["track_metadata"]["track_name"] for listen in read_back(api, **query)]


def feedback(api, score, **ids):
    return api.post("/1/feedback/recording-feedback", {"score": score, **ids})


def test_a_token_is_checked_in_a_header_or_the_query(owner, client):
    secret = accounts.issue_token(user=owner.user, name="app")[1]
    for asked in ({"query_params": {"token": secret}}, {"headers": {"Authorization": f"token {secret}"}}):
        reply = client.get("/1/validate-token", **asked).json()
        assert reply == {"code": 200, "message": "Token valid.", "valid": True, "user_name": "owner"}
    wrong = client.get("/1/validate-token", {"token": "wrong"})
    assert (wrong.status_code, wrong.json()["valid"]) == (200, False)


@pytest.mark.parametrize("path", ["/1/submit-listens", "//1/submit-listens", "/1//submit-listens/"])
def test_a_listen_arrives_whatever_the_slashes_and_content_type(owner, path):
    body = json.dumps({"listen_type": "single", "payload": [listen("A")]})
    reply = owner.generic("POST", "/", body, "application/x-www-form-urlencoded", PATH_INFO=path)
    assert reply.json() == {"status": "ok"}
    assert titles(owner) == ["A"]


def test_plays_sent_hours_late_take_the_context_of_when_they_were_played(owner):
    owner.send("context", {"activity": "exercising"})
    ContextStatement.objects.update(stated_at=timezone.now() - timedelta(hours=6))
    owner.send("context", {"activity": "working"})
    now = int(time.time())
    scrobble(owner, listen("Run", now - 5 * 3600), listen("Lapsed", now - 3 * 3600), listen("Desk", now))
    contexts = dict(Listen.objects.values_list("song__title", "context"))
    assert contexts == {"Run": "activity=exercising", "Lapsed": "", "Desk": "activity=working"}


@pytest.mark.parametrize("mbid", ["not-an-id", "", None, 7, [MBID], MBID + "0"])
def test_a_malformed_mbid_is_dropped_and_the_play_kept(owner, mbid):
    assert scrobble(owner, listen("A", recording_mbid=mbid)).json() == {"status": "ok"}
    assert (titles(owner), SongSpelling.objects.get().source_ids) == (["A"], "")


def test_a_play_sent_again_or_by_a_second_player_counts_once(owner):
    for at, client in ((T, "navidrome"), (T, "navidrome"), (T + 45, "Pano Scrobbler")):
        scrobble(owner, listen("A", at, submission_client=client))
    assert Listen.objects.count() == 1


def test_jellyfins_end_of_play_becomes_its_start(owner):
    scrobble(owner, listen("A", submission_client="ListenBrainz plugin for Jellyfin", duration_ms=200_000))
    assert read_back(owner)[0]["listened_at"] == T - 200


@pytest.mark.parametrize("more", [{}, {"lyrics": "la" * 4000}])
def test_a_relayed_play_is_the_same_one_in_listenbrainzs_export(owner, listenbrainz, more):
    connect(owner, "listenbrainz")
    extras = {"submission_client": "ListenBrainz plugin for Jellyfin", "duration_ms": 240_500}
    extras |= {"artist_names": ["A", "B"], **more}
    scrobble(owner, made.listen(artist_name="A, B", additional_info=extras))
    outside.tend()
    assert listenbrainz.listens[0]["track_metadata"]["artist_name"] == "A, B"
    assert counts(upload(owner, made.lines(*listenbrainz.listens))) == (0, 1, {})


@pytest.mark.parametrize(
    ("live", "credit", "listed", "main"),
    [
        (False, "A, B", ["A", "B"], "A"),
        (False, "A, B", [None, "B"], "A, B"),
        (True, "Tyler, the Creator, B", ["Tyler, the Creator", "B"], "Tyler, the Creator"),
        (True, "Tyler, the Creator", ["Tyler, the Creator"], "Tyler, the Creator"),
        *((True, "A, B", bad, "A, B") for bad in ("A", [], ["A", "x" * 500])),
    ],
)
def test_the_first_listed_artist_names_the_song(owner, live, credit, listed, main):
    upload(owner, made.dumped([made.stream(artist=main)]))
    heard = made.listen(artist_name=credit, additional_info={"artist_names": listed})
    scrobble(owner, heard) if live else upload(owner, made.lines(heard))
    assert Listen.objects.get().reports.count() == 2


def test_bad_listens_are_reported_and_the_good_ones_stored(owner, pages):
    bad = [listen("Undated", None), listen("1970", 5), listen("Soon", 4e9), listen("ms", T * 1000), 7, {}]
    reply = scrobble(owner, listen("A"), *bad, listen("x" * 501), listen("B\n\0<script>", str(T + 300)))
    assert (reply.status_code, sum(reply.json()["skipped"].values())) == (200, 7)
    assert titles(owner) == ["B <script>", "A"]
    page = pages.get("/players/").text
    assert "2 not stored: time in the future" in page
    assert "B &lt;script&gt;" in page


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ("[" * 100_000, 400),
        ('{"listen_type": [], "payload": [{}]}', 400),
        ('{"listen_type": "playing_now", "payload": [null]}', 400),
        (json.dumps({"listen_type": "single", "payload": [listen("A", float("nan"))]}), 400),
        (json.dumps({"listen_type": "import", "payload": [listen("A")] * 1_001}), 400),
        (" " * (10 * 2**20 + 1), 413),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_carries_its_code(owner, body, status):
    reply = owner.generic("POST", "/1/submit-listens", body)
    assert (reply.status_code, reply.json()["code"], Listen.objects.count()) == (status, status, 0)
    assert reply.json()["error"]


def test_a_thousand_listens_in_nine_megabytes_are_taken(owner):
    scrobble(owner, *(listen("A", T + 300 * n, note="x" * 9_000) for n in range(1_000)))
    assert owner.get("/1/user/owner/listen-count").json() == {"payload": {"count": 1_000}}


def test_a_failing_database_asks_the_player_to_try_again(owner, monkeypatch):
    def locked(*args, **kwargs):
        raise OperationalError

    monkeypatch.setattr(listens, "submit", locked)
    owner.raise_request_exception = False
    assert scrobble(owner, listen("A")).json()["code"] == 503


def test_listens_are_paged_by_time_without_skips(owner, django_assert_max_num_queries):
    scrobble(owner, *(listen(title, T + 300 * n) for n, title in enumerate("ABCDEFGH")))
    owner.listen("Skipped", T + 10, skipped=True)
    with django_assert_max_num_queries(4):
        assert titles(owner) == list("HGFEDCBA")
    assert titles(owner, max_ts=T + 900, count=2) == ["C", "B"]
    assert titles(owner, min_ts=T, count=2) == ["C", "B"]
    assert owner.get("/1/user/owner/listens", {"min_ts": "1e99"}).json()["code"] == 400


def test_playing_now_is_no_listen_and_can_be_loved(owner):
    body = {"listen_type": "playing_now", "payload": [listen("A", None)]}
    msid = owner.post("/1/submit-listens?return_msid=true", body).json()["recording_msid"]
    (playing,) = owner.get("/1/user/owner/playing-now").json()["payload"]["listens"]
    assert (playing["track_metadata"]["track_name"], titles(owner)) == ("A", [])
    feedback(owner, 1, recording_msid=msid)
    assert Rating.objects.get().stars == 5


def test_feedback_is_a_rating_and_takes_back_only_its_own(owner):
    scrobble(owner, listen("A", recording_mbid=MBID.upper()))
    feedback(owner, -1, recording_mbid=MBID)
    (given,) = owner.get("/1/feedback/user/owner/get-feedback").json()["feedback"]
    assert (given["score"], given["recording_mbid"], Rating.objects.get().stars) == (-1, MBID, 1)
    feedback(owner, 0, recording_mbid=MBID)
    assert not Rating.objects.exists()
    owner.rate("A", 4)
    feedback(owner, 0, recording_mbid=MBID)
    assert Rating.objects.get().stars == 4
    assert feedback(owner, 1, recording_msid=MBID).status_code == 404
    assert feedback(owner, [1], recording_mbid=MBID).status_code == 400


def test_only_its_listener_reads_or_deletes_a_history(owner, outsider, pages):
    scrobble(owner, listen("A"))
    (stored,) = read_back(owner)
    for path in (*READS, "feedback/user/owner/get-feedback"):
        codes = [client.get(f"/1/{path}").json()["code"] for client in (Client(), pages, outsider)]
        assert codes == [401, 401, 403]
    assert [pages.post(f"/1/{path}").json()["code"] for path in WRITES] == [401] * 3
    outsider.post("/1/delete-listen", stored)
    assert titles(owner) == ["A"]
    owner.post("/1/delete-listen", stored)
    assert titles(owner) == []


def test_each_player_is_given_its_own_form_of_the_public_address(owner, settings):
    settings.PUBLIC_URL = "https://music.example.org"
    paths = {
        app["name"]: app["address"].removeprefix(settings.PUBLIC_URL) for app in owner.read("players")["apps"]
    }
    assert paths == {
        "Navidrome": "/1/",
        "Jellyfin": "",
        "Pano Scrobbler": "/",
        "Web Scrobbler": "/1/submit-listens",
        "multi-scrobbler": "",
    }
