"""Feedback on a recording MBID that no song has yet, as Jellyfin sends it for a new favourite."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import Rating
from tests.app.uploading import upload
from tests.importers import exports
from tests.outside.clients import build_jellyfin_listen
from tests.outside.helpers import connect, scrobble

MBID = "98255a8c-017a-4bc7-8dd6-1fa36124572b"
T = 1_700_000_000


def send_feedback(api, score, mbid=MBID):
    response = api.post("/1/feedback/recording-feedback", {"recording_mbid": mbid, "score": score})
    assert response.json() == {"status": "ok"}


def get_feedback(api, **query):
    return api.get("/1/feedback/user/owner/get-feedback", query).json()


def list_ratings():
    return list(Rating.objects.values_list("user__username", "song__title", "stars"))


@pytest.mark.parametrize("source", ["scrobble", "import", "library"])
def test_love_becomes_a_rating_when_the_recording_arrives(owner, subsonic, source):
    send_feedback(owner, 1)
    listen = build_jellyfin_listen(T, recording_mbid=MBID)
    if source == "scrobble":
        scrobble(owner, listen)
    elif source == "import":
        upload(owner, exports.lines(listen))
    else:
        subsonic.add("Song", musicBrainzId=MBID)
        connect(owner, "subsonic")
    assert (list_ratings(), get_feedback(owner)["total_count"]) == ([("owner", "Song", 5)], 1)


@pytest.mark.parametrize(("scores", "expected"), [([1, 0], []), ([1, 1, -1], [("owner", "Song", 1)])])
def test_last_score_is_applied(owner, scores, expected):
    for score in scores:
        send_feedback(owner, score)
    scrobble(owner, build_jellyfin_listen(T, recording_mbid=MBID))
    assert list_ratings() == expected


def test_pending_love_does_not_replace_a_newer_rating(owner):
    send_feedback(owner, 1)
    owner.user.pendingfeedback_set.update(given_at=timezone.now() - timedelta(minutes=1))
    owner.send("ratings", {"artist": "A", "title": "Song", "stars": 2})
    scrobble(owner, build_jellyfin_listen(T, recording_mbid=MBID))
    assert list_ratings() == [("owner", "Song", 2)]


def test_pending_feedback_is_paged_after_the_ratings(owner, outsider):
    owner.rate("A", 5)
    other_mbids = [f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12"]
    send_feedback(owner, 1)
    send_feedback(owner, -1, other_mbids[0])
    send_feedback(outsider, 1, other_mbids[1])
    pages = [get_feedback(owner, score=1, count=1, offset=offset) for offset in range(3)]
    assert [[each["recording_mbid"] for each in page["feedback"]] for page in pages] == [[None], [MBID], []]
    assert (pages[1]["total_count"], pages[1]["feedback"][0]["track_metadata"]) == (2, None)
