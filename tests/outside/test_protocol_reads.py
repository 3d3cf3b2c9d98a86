"""The read endpoints, called as Pano Scrobbler, multi-scrobbler and Jellyfin's plugin call them."""

from datetime import UTC, datetime

import pytest
from django.test import Client
from django.utils import timezone

from accounts import services as accounts
from recommender.models import Friendship, Mix, Song
from tests.outside.clients import build_jellyfin_listen, build_jellyfin_read_headers, build_pano_listen
from tests.outside.helpers import listen, scrobble

MBID = "98255a8c-017a-4bc7-8dd6-1fa36124572b"
T = 1_700_000_000
NOW = datetime(2025, 8, 13, 12, tzinfo=UTC)  # a Wednesday
STATS_PATHS = [
    f"stats/user/owner/{name}"
    for name in ("artists", "releases", "recordings", "listening-activity", "daily-activity", "artist-map")
]
USER_PATHS = [
    f"user/owner/{name}" for name in ("following", "followers", "playlists", "playlists/createdfor")
]


def to_timestamp(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def get_stats(api, name, **query):
    response = api.get(f"/1/stats/user/owner/{name}", query)
    assert response.status_code == 200, response.content
    return response.json()["payload"]


@pytest.fixture
def jellyfin(owner):
    return Client(
        headers=build_jellyfin_read_headers(accounts.issue_token(user=owner.user, name="Jellyfin")[1])
    )


@pytest.fixture
def fixed_now(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)


def test_jellyfin_reads_loved_tracks_with_its_base64_token(owner, jellyfin):
    scrobble(owner, listen("A", recording_mbid=MBID))
    owner.rate("A", 5)
    response = jellyfin.get("/1/feedback/user/owner/get-feedback", {"score": 1, "count": 100, "offset": 0})
    assert [each["recording_mbid"] for each in response.json()["feedback"]] == [MBID]


def test_base64_token_cannot_write_or_read_another_user(outsider, jellyfin):
    assert jellyfin.post("/1/submit-listens").status_code == 401
    assert jellyfin.get("/1/user/outsider/listens").status_code == 403


@pytest.mark.parametrize("secret", ["é", "abc", "/w==", "===="])
def test_undecodable_token_is_a_401(owner, client, secret):
    assert (
        client.get("/1/user/owner/listens", headers={"Authorization": f"token {secret}"}).status_code == 401
    )


def test_jellyfin_finds_its_listen_by_the_timestamp_that_it_sent(owner, jellyfin):
    scrobble(owner, build_pano_listen(T - 238), build_pano_listen(T + 500, title="Other"))
    scrobble(owner, build_jellyfin_listen(T), kind="single")
    listens = jellyfin.get("/1/user/owner/listens").json()["payload"]["listens"]
    assert [each["listened_at"] for each in listens] == [T + 500, T]


def test_paging_upward_between_both_bounds_returns_every_listen(owner):
    scrobble(owner, *(listen(title, T + 300 * index) for index, title in enumerate("ABCDEFGH")))
    pages, query = [], {"min_ts": T, "max_ts": T + 2100, "count": 2}
    while page := owner.get("/1/user/owner/listens", query).json()["payload"]["listens"]:
        pages.append("".join(each["track_metadata"]["track_name"] for each in page))
        query["min_ts"] = page[0]["listened_at"]
    assert pages == ["CB", "ED", "GF"]


def test_top_entities_are_ranked_and_paged(owner, outsider):
    played = [("B", "One"), ("A", "Two"), ("A", "Two"), ("A feat. B", "Three")]
    scrobble(owner, *(build_pano_listen(T + 300 * index, *names) for index, names in enumerate(played)))
    scrobble(owner, listen("No album", T + 5000, recording_mbid=MBID))
    scrobble(outsider, build_pano_listen(T, "B", "One"))
    owner.listen("Skipped", T, skipped=True)

    artists = get_stats(owner, "artists", count=2)
    assert [(row["artist_name"], row["listen_count"]) for row in artists["artists"]] == [
        ("A", 3),
        ("Artist of No album", 1),
    ]
    assert (artists["count"], artists["offset"], artists["total_artist_count"]) == (2, 0, 3)
    assert {"user_id", "range", "from_ts", "to_ts", "last_updated"} <= artists.keys()

    releases = get_stats(owner, "releases", offset=1)
    expected = {"artist_name": "B", "artist_mbids": [], "release_name": "Album", "listen_count": 1}
    assert (releases["releases"], releases["total_release_count"]) == ([expected], 2)
    assert get_stats(owner, "release-groups")["release_groups"][0]["release_group_name"] == "Album"

    recordings = {row["track_name"]: row for row in get_stats(owner, "recordings")["recordings"]}
    assert (next(iter(recordings)), recordings["Two"]["listen_count"], len(recordings)) == ("Two", 2, 4)
    assert (recordings["No album"]["recording_mbid"], recordings["No album"]["release_name"]) == (MBID, None)


@pytest.mark.parametrize(
    ("range_name", "start", "end", "activity_start", "bucket_count"),
    [
        ("this_week", "2025-08-11", "2025-08-13T12:00", "Monday 04 August 2025", 10),
        ("this_month", "2025-08-01", "2025-08-13T12:00", "01 July 2025", 44),
        ("this_year", "2025-01-01", "2025-08-13T12:00", "January 2024", 20),
        ("week", "2025-08-04", "2025-08-11", "Monday 28 July 2025", 14),
        ("month", "2025-07-01", "2025-08-01", "01 June 2025", 61),
        ("quarter", "2025-04-01", "2025-07-01", "01 January 2025", 181),
        ("half_yearly", "2025-01-01", "2025-07-01", "July 2024", 12),
        ("year", "2024-01-01", "2025-01-01", "January 2023", 24),
    ],
)
def test_range_selects_a_calendar_period(
    owner, fixed_now, range_name, start, end, activity_start, bucket_count
):
    start, end = to_timestamp(start), to_timestamp(end)
    times = {"Before": start - 1, "First": start, "Last": end - 1, "After": end}
    scrobble(owner, *(listen(title, time) for title, time in times.items()))
    payload = get_stats(owner, "recordings", range=range_name)
    assert (payload["from_ts"], payload["to_ts"]) == (start, end)
    assert [row["track_name"] for row in payload["recordings"]] == ["First", "Last"]
    buckets = get_stats(owner, "listening-activity", range=range_name)["listening_activity"]
    assert (buckets[0]["time_range"], len(buckets)) == (activity_start, bucket_count)
    assert sum(bucket["listen_count"] for bucket in buckets) == 3


def test_activity_uses_local_years_and_utc_hours(owner):
    accounts.set_time_zone(user=owner.user, time_zone="America/Chicago")
    scrobble(
        owner, listen("A", to_timestamp("2021-01-01T03:00")), listen("A", to_timestamp("2024-06-03T15:30"))
    )
    buckets = get_stats(owner, "listening-activity")["listening_activity"]
    assert [(bucket["time_range"], bucket["listen_count"]) for bucket in buckets] == [
        ("2020", 1),
        ("2024", 1),
    ]
    assert buckets[0]["to_ts"] == to_timestamp("2021-01-01T05:59:59")
    days = get_stats(owner, "daily-activity")["daily_activity"]
    active = [(day, each["hour"]) for day, hours in days.items() for each in hours if each["listen_count"]]
    assert active == [("Monday", 15), ("Friday", 3)]


def test_empty_history_unknown_range_and_uncalculated_statistic(owner):
    assert (
        get_stats(owner, "artists")["artists"]
        == get_stats(owner, "listening-activity")["listening_activity"]
        == []
    )
    assert owner.get("/1/stats/user/owner/artists", {"range": "decade"}).json()["code"] == 400
    assert owner.get("/1/stats/user/owner/artist-map").status_code == 204


@pytest.mark.parametrize("relation", ["following", "followers"])
def test_friends_follow_each_other(owner, outsider, listener, relation):
    friend = listener("friend").user
    Friendship.objects.bulk_create(
        [Friendship(user=owner.user, friend=friend), Friendship(user=friend, friend=owner.user)]
    )
    assert owner.get(f"/1/user/owner/{relation}").json() == {relation: ["friend"], "user": "owner"}


def test_jellyfin_syncs_mixes_as_created_for_playlists(owner, outsider, jellyfin):
    scrobble(owner, listen("A", recording_mbid=MBID), listen("B"))
    song_ids = list(Song.objects.order_by("title").values_list("pk", flat=True))
    Mix.objects.create(user=owner.user, name="Run", mode="discover", song_ids=song_ids, refreshed_at=NOW)
    Mix.objects.create(user=outsider.user, name="Other", refreshed_at=NOW)
    listing = jellyfin.get("/1/user/owner/playlists/createdfor", {"count": 100, "offset": 0}).json()
    [summary] = [each["playlist"] for each in listing["playlists"]]
    assert (listing["playlist_count"], listing["count"], listing["offset"]) == (1, 1, 0)
    assert (summary["title"], datetime.fromisoformat(summary["date"])) == ("Run (musicrec)", NOW)
    metadata = summary["extension"]["https://musicbrainz.org/doc/jspf#playlist"]["additional_metadata"]
    assert metadata["algorithm_metadata"]["source_patch"] == "weekly-exploration"

    path = f"/1/playlist/{summary['identifier'].rpartition('/')[2]}"
    assert jellyfin.get(path).json()["playlist"]["track"] == [
        {"identifier": [f"https://musicbrainz.org/recording/{MBID}"], "creator": "Artist of A", "title": "A"},
        {"identifier": [], "creator": "Artist of B", "title": "B"},
    ]
    assert (outsider.get(path).status_code, Client().get(path).status_code) == (404, 401)
    assert [owner.get(f"/1/playlist/{invalid}").status_code for invalid in ("x", MBID)] == [404, 404]
    assert jellyfin.get("/1/user/owner/playlists/collaborator").json()["playlists"] == []


def test_reads_require_the_token_of_the_named_user(owner, outsider):
    for path in STATS_PATHS + USER_PATHS:
        assert [client.get(f"/1/{path}").status_code for client in (Client(), outsider)] == [401, 403], path
