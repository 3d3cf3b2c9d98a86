"""Each play is counted once, and keeps the context in which it happened."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from recommender.contexts import zone_offsets
from recommender.models import ContextStatement, Import, Listen, ListenReport
from recommender.services import training, undoing
from tests.fixtures import import_table, song

NOON = datetime(2025, 6, 1, 12, tzinfo=UTC)


def at(seconds):
    return (NOON + timedelta(seconds=seconds)).isoformat()


def table(*seconds):
    return "\n".join(["artist,title,timestamp", *(f"Artist of A,A,{at(offset)}" for offset in seconds)])


def test_sending_a_batch_again_is_harmless(owner):
    batch = [song(title) | {"listened_at": at(0)} for title in "ABA"]
    assert owner.send("listens", batch) == {"read": 3, "stored": 2, "duplicates": 1, "skipped": {}}
    assert owner.send("listens", batch) == {"read": 3, "stored": 0, "duplicates": 3, "skipped": {}}
    assert (Listen.objects.count(), ListenReport.objects.count()) == (2, 2)


def test_a_guest_artist_in_either_place_is_one_play_under_two_spellings(owner):
    owner.send("listens", {"artist": "A", "title": "Song (feat. B)", "listened_at": at(0)})
    import_table(f"artist,title,timestamp\nA feat. B,Song,{at(0)}", owner.user)
    assert set(Listen.objects.get().reports.values_list("source", "spelling__artist", "spelling__title")) == {
        ("api", "A", "Song (feat. B)"),
        ("table", "A feat. B", "Song"),
    }


@pytest.mark.parametrize(
    ("live", "exported", "plays"),
    [
        ([0], [-20], 1),
        ([0], [59], 1),
        ([0], [200], 2),
        ([0, 140, 280], [], 3),
        ([0, 140, 280], [-20, 120, 260], 3),
        ([0, 45, 90], [20, 65, 110], 3),
        ([0], [10, 55], 2),
        ([0, 5], [], 1),
    ],
)
def test_two_sources_count_each_play_once(owner, live, exported, plays):
    for _ in range(2):
        for seconds in live:
            owner.listen("A", at(seconds))
        import_table(table(*exported), owner.user)
        assert Listen.objects.count() == plays
        assert ListenReport.objects.count() == len(live) + len(exported)


def test_undoing_an_import_leaves_the_plays_that_another_source_saw(owner):
    owner.listen("A", at(0))
    import_table(table(10, 1000, 2000), owner.user)
    import_table(table(1000), owner.user)
    training.train()
    undoing.undo(Import.objects.earliest("pk"))
    assert sorted(listen.started_at.isoformat() for listen in Listen.objects.all()) == [at(0), at(1000)]
    assert owner.read("recommendations")["results"][0]["reasons"] == ["You have played it twice"]


def test_undoing_an_import_takes_back_the_context_that_it_stated(owner):
    owner.listen("A", at(0))
    import_table(f"artist,title,timestamp,mood\nArtist of A,A,{at(0)},sad", owner.user)
    assert Listen.objects.get().context == "mood=sad"
    undoing.undo(Import.objects.get())
    assert Listen.objects.get().context == ""


def test_undoing_an_import_takes_back_its_time_offset_and_length(owner):
    import_table("artist,title,timestamp\nArtist of A,A,2025-06-01T14:00:40+02:00", owner.user)
    owner.listen("A", "2025-06-01T12:00:00Z", played_seconds=170)
    import_table(table(20), owner.user)
    undoing.undo(Import.objects.earliest("pk"))
    assert Listen.objects.values_list("started_at", "utc_offset", "played_seconds").get() == (NOON, None, 170)


def test_a_bare_time_keeps_its_hour_and_stays_one_play_when_the_zone_is_corrected(owner):
    bare = "artist,title,timestamp\nA,B,2025-01-01 20:00"
    import_table(bare, owner.user)
    owner.patch("/api/v1/me/", {"time_zone": "America/Chicago"})
    owner.user.refresh_from_db()
    assert import_table(bare, owner.user)["duplicates"] == 1
    assert [listen["context"]["time"] for listen in owner.read("listens")["results"]] == ["evening"]


def test_a_short_play_is_a_skip_and_earns_nothing(owner):
    owner.listen("A", at(0), played_seconds=8)
    owner.listen("B", at(0), played_seconds=8)
    owner.listen("B", at(10), played_seconds=200, skipped=True)  # then "next" was pressed
    import_table(table(0), owner.user)  # a source that cannot tell skips
    assert [listen["skipped"] for listen in owner.read("listens")["results"]] == [False, True, True]
    assert owner.titles(mode="familiar") == ["B"]


def test_a_time_in_1970_or_the_future_is_reported_and_the_rest_are_stored(owner):
    times = [0, "1970-01-02T00:00:00Z", (timezone.now() + timedelta(days=1)).isoformat(), 1_700_000_000]
    counts = owner.send("listens", [song(str(time)) | {"listened_at": time} for time in times])
    assert (counts["stored"], counts["skipped"]) == (1, {"time before 1971": 2, "time in the future": 1})


def test_a_play_sent_late_takes_the_context_of_when_it_was_played(owner):
    owner.send("context", {"activity": "exercising"})
    ContextStatement.objects.update(stated_at=NOON)
    owner.send("context", {"activity": "sleeping"})
    late = [song("A") | {"listened_at": at(seconds)} for seconds in (-600, 600, 8000)]
    owner.send("listens", [*late, song("A"), song("B") | {"context": {}}])
    contexts = [listen["context"].get("activity") for listen in owner.read("listens")["results"]]
    assert contexts == [None, "sleeping", None, "exercising", None]


def test_a_corrected_zone_corrects_history_but_not_a_stated_value_or_a_given_offset(owner):
    owner.listen("A", "2025-12-03T01:30Z")
    owner.listen("B", "2025-12-02T01:30Z", context={"time": "morning"})
    owner.listen("C", "2025-12-01T14:00+09:00")

    def times():
        return [listen["context"]["time"] for listen in owner.read("listens")["results"]]

    assert times() == ["night", "morning", "afternoon"]
    training.train()
    assert owner.patch("/api/v1/me/", {"time_zone": "America/Chicago"}).status_code == 200
    assert times() == ["evening", "morning", "afternoon"]
    assert training.is_outdated()
    training.train()
    evening_stats = owner.read("stats", time="evening")
    assert [entry["song"]["title"] for entry in evening_stats["top_songs"]] == ["A"]
    assert owner.titles(time="evening", algorithm="context-knn")[0] == "A"


@given(
    st.sampled_from(["America/Chicago", "Australia/Lord_Howe", "Asia/Calcutta", "UTC"]),
    st.lists(st.integers(1_741_400_000, 1_741_600_000) | st.integers(0, 2_000_000_000), max_size=20),
)
def test_offsets_in_bulk_are_the_zones_own(name, times):
    zone = ZoneInfo(name)
    expected = [datetime.fromtimestamp(time, zone).utcoffset().total_seconds() for time in times]
    assert zone_offsets(zone, np.array(times, np.int64)).tolist() == expected
