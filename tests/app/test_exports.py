"""What the services' exports add up to: each play once, with its context, and their verdicts."""

import itertools

import pytest

from recommender.models import ContextStatement, Listen, PlayTotal
from recommender.services import training
from tests.app.test_imports import everything
from tests.app.uploading import JOGA, counts, stars, undo, upload
from tests.importers import exports as made
from tests.importers.exports import MBID, MSID, NOON, ONE_PLAY, T, dumped, iso, lines, stream


def test_every_service_reporting_one_play_stores_it_once_and_again_stores_nothing(owner):
    first = [counts(upload(owner, content)) for content in ONE_PLAY.values()]
    assert first == [(1, 0, {})] + [(0, 1, {})] * (len(ONE_PLAY) - 1)
    before = everything()
    assert [counts(upload(owner, content)) for content in ONE_PLAY.values()] == [(0, 1, {})] * len(ONE_PLAY)
    assert everything() == before


@pytest.mark.parametrize(
    ("entries", "plays"),
    [
        ([stream(end=180)], 1),
        ([stream(end=140 * n, seconds=140) for n in (1, 2, 3)], 3),
        ([stream(end=9000, offline_timestamp=T + 200 * n) for n in (0, 1, 2)], 3),
        ([stream(artist="bjork feat. B", title="Joga - 2011 Remaster")], 1),
        ([stream(title="Jóga (Live)")], 2),
        ([stream(skipped=True, reason_end="fwdbtn")], 1),
    ],
)
def test_an_export_after_a_live_scrobble_counts_each_play_once(owner, entries, plays):
    owner.send("listens", JOGA | {"listened_at": iso(0)})
    upload(owner, dumped(entries))
    assert list(Listen.objects.values_list("skipped", flat=True)) == [False] * plays


@pytest.mark.parametrize("order", [1, -1])
def test_a_paused_play_is_one_in_both_of_spotifys_exports(owner, order):
    paused = dumped([stream(end=2000, seconds=180, offline_timestamp=T)])
    for content in [paused, dumped([made.account_stream("2025-06-01 12:33")])][::order]:
        upload(owner, content)
    assert Listen.objects.get().reports.count() == 2


# Title, start, end and seconds played: a pause, a song on repeat, and the same song paused.


EVENING = [
    ("A", 0, 710, 100),
    *(("B", 710 + 140 * n, 850 + 140 * n, 140) for n in range(3)),
    ("B", 1130, 1600, 140),
]


TELLINGS = {
    "stamped": dumped(
        [stream(end, length, title, offline_timestamp=T + at) for title, at, end, length in EVENING]
    ),
    "bare": dumped([stream(end, length, title) for title, _, end, length in EVENING]),
    "account": dumped(
        [made.account_stream(iso(end)[:16], length, title) for title, _, end, length in EVENING]
    ),
}


@pytest.mark.parametrize(
    "order",
    [order for kind in ("stamped", "bare") for order in itertools.permutations([kind, "account", "live"])],
    ids="-".join,
)
def test_paused_plays_count_once_in_every_order(owner, order):
    for kind in order * 2:
        if kind == "live":
            for title, at, *_ in EVENING:
                owner.send("listens", JOGA | {"title": title, "listened_at": iso(at)})
        else:
            upload(owner, TELLINGS[kind])
        assert Listen.objects.count() == len(EVENING)
    assert [listen.reports.count() for listen in Listen.objects.all()] == [3] * len(EVENING)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("entries", "scrobbled", "reports"),
    [
        ([stream(end=900)], [0], [2]),
        ([stream(end=4000)], [0], [1, 1]),
        ([stream(end=900)], [1000], [1, 1]),
        ([stream(end=900)], [0, 700], [1, 2]),
        ([stream(end=900, seconds=5)], [0], [1, 1]),
        ([stream(end=900, offline_timestamp=T + 700)], [0], [1, 1]),
        ([stream(end=500, title="Between"), stream(end=900)], [0], [1, 1, 1]),
    ],
)
def test_a_scrobble_starts_a_later_row_only_where_a_pause_can_explain_it(
    owner, order, entries, scrobbled, reports
):
    for content in [dumped(entries), lines(*(made.listen(T + at) for at in scrobbled))][::order]:
        upload(owner, content)
    assert [listen.reports.count() for listen in Listen.objects.order_by("started_at")] == reports


def test_repeated_rows_add_nothing_to_a_paused_apple_play(owner):
    rows = [f"A,B,,,{iso(0)},,100000,PLAYBACK_MANUALLY_PAUSED,,", f"A,B,,,{iso(200)},,90000,,,"]
    assert counts(upload(owner, made.apple(*rows * 2))) == (1, 2, {"pause or scrub": 1})
    assert Listen.objects.get().played_seconds == 190


def test_an_imported_play_takes_the_context_and_clock_of_when_it_was_played(listener):
    api = listener("chicago", time_zone="America/Chicago")
    api.send("context", {"activity": "driving"})
    ContextStatement.objects.update(stated_at=NOON)
    upload(api, dumped([stream(), stream(ts="2025-12-03T01:33:20Z")]))
    contexts = [listen["context"] for listen in api.read("listens")["results"]]
    assert [(c["time"], c.get("activity")) for c in contexts] == [("evening", None), ("morning", "driving")]


def test_feedback_is_joined_to_the_listens_beside_it_or_before_it(owner):
    heard = lines(
        made.listen(mbid_mapping={"recording_mbid": MBID}), made.listen(title="B", recording_msid=MSID)
    )
    love = {"recording_mbid": MBID, "recording_msid": None, "score": 1, "created": T}
    feedback = lines(love, {"recording_msid": MSID, "score": -1}, {"recording_msid": "0" * 32, "score": 1})
    assert counts(upload(owner, feedback, heard)) == (4, 0, {"unknown recording": 1})
    assert stars() == {"Jóga": 5, "B": 1}
    upload(owner, lines(love | {"score": -1, "created": T + 1}))
    assert stars() == {"Jóga": 1, "B": 1}


def test_files_of_several_services_are_not_named_after_one(owner):
    spotify = dumped([stream()]), dumped([made.account_stream()])
    assert upload(owner, *spotify)["format"].startswith("spotify")
    assert upload(owner, *spotify, lines(made.listen()))["format"] == "several services"


def test_bans_keep_songs_out_of_lists_and_a_like_never_lowers_a_rating(owner):
    upload(owner, "artist,title\nThe Banned,Unrated\nOther,Stays\nOther,Banned song")
    owner.send("ratings", {"artist": "Banned", "title": "Exception", "stars": 5})
    content = {
        "tracks": [{"artist": "Banned", "track": "Exception"}],
        "bannedTracks": [{"artist": "Other", "track": "Banned song"}],
        "bannedArtists": [{"name": "Banned"}, {"name": "Unheard"}],
    }
    skipped = {"a newer rating of the song counts": 1}
    assert counts(upload(owner, dumped(content))) == (3, 0, skipped)
    job = upload(owner, dumped(content))
    assert counts(job) == (0, 3, skipped)
    owner.send("songs", {"artist": "Unheard", "title": "Added later"})
    assert owner.titles() == ["Stays"]
    undo(owner, job)
    assert stars() == {"Exception": 5}
    assert len(owner.titles()) == 5


def test_an_itunes_count_is_a_total_even_if_it_is_one_or_its_date_is_impossible(owner):
    dates = [NOON.replace(year=year, tzinfo=None) for year in (2025, 2140)]
    upload(owner, made.library(*({"Play Count": 1, "Play Date UTC": date} for date in dates)))
    assert list(PlayTotal.objects.order_by("song__title").values_list("last_played_at", flat=True)) == [
        NOON,
        None,
    ]
    assert not Listen.objects.exists()


@pytest.mark.parametrize(
    ("name", "stored", "duplicates", "skipped", "listens", "skips"),
    [
        ("Streaming_History_Audio_2025.json", 39, 0, {}, 39, 22),
        ("listenbrainz_listener.zip", 5, 0, {}, 5, 0),
        ("maloja_export.json", 38, 0, {}, 38, 0),
        ("recenttracks-listener.json", 10, 0, {}, 10, 0),
        ("rockbox.scrobbler.log", 248, 0, {}, 248, 3),
        ("Library.xml", 368, 3, {"not music": 31}, 0, 0),
    ],
)
def test_real_exports_have_the_right_counts(
    owner, public_data, name, stored, duplicates, skipped, listens, skips
):
    content = (public_data / "exports" / name).read_bytes()
    assert counts(upload(owner, content)) == (stored, duplicates, skipped)
    assert (Listen.objects.count(), Listen.objects.filter(skipped=True).count()) == (listens, skips)
    before = everything()
    assert counts(upload(owner, content)) == (0, stored + duplicates, skipped)
    assert everything() == before


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("total", "starts", "plays"),
    [
        (10, [-9_000, -5_000, -200], 10),
        (10, [-5_000, -200, 5_000], 11),
        (2, [-9_000, -5_000, -200], 3),
        (10, [-9_000, -5_000, 5_000], 13),  # its last play is not among them, so they are another player's
    ],
)
def test_a_total_and_the_scrobbles_of_its_plays_count_once(owner, total, starts, plays, order):
    itunes = made.library({"Play Count": total, "Play Date UTC": NOON.replace(tzinfo=None)})
    scrobbles = "\n".join(["artist,title,timestamp", *(f"Björk,Song 0,{iso(start)}" for start in starts)])
    for content in (itunes, scrobbles)[::order]:
        training.train()
        upload(owner, content)
    for _ in range(2):
        assert owner.read("stats", period="all")["plays"] == plays
        assert f"You have played it {plays} times" in owner.read("recommendations")["results"][0]["reasons"]
        training.train()
