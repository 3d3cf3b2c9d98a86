"""Start times of plays whose client reports the stop, and their matching with other sources."""

import random
from datetime import UTC, datetime
from itertools import permutations

import pytest
from django.utils import timezone

from recommender.models import ContextStatement, Listen
from recommender.services import outside
from tests.app.uploading import counts, upload
from tests.importers import exports
from tests.outside.clients import (
    build_gonic_listen,
    build_jellyfin_listen,
    build_multi_scrobbler_listen,
    build_navidrome_listen,
    build_pano_listen,
)
from tests.outside.helpers import connect, scrobble

T = 1_700_000_000
STOP_CLIENTS = [build_navidrome_listen, build_gonic_listen, build_jellyfin_listen]


class Player:
    """Sends requests at given offsets from `T`, in seconds. A song is 240 s long unless stated."""

    def __init__(self, api, build_listen, monkeypatch):
        self.api, self.build_listen, self.monkeypatch = api, build_listen, monkeypatch

    def send(self, offset, kind, listen):
        with self.monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: datetime.fromtimestamp(T + offset, UTC))
            assert scrobble(self.api, listen, kind=kind).json() == {"status": "ok"}

    def send_playing_now(self, *offsets, **song):
        for offset in offsets:
            self.send(offset, "playing_now", self.build_listen(**song))

    def send_listen(self, listened_at, sent_at=None, **song):
        offset = listened_at + 1 if sent_at is None else sent_at
        self.send(offset, "single", self.build_listen(T + listened_at, **song))


@pytest.fixture
def create_player(owner, listener, monkeypatch):
    """Each player has its own token."""
    return lambda build_listen: Player(listener("owner"), build_listen, monkeypatch)


def list_starts():
    return sorted(int(listen.started_at.timestamp()) - T for listen in Listen.objects.all())


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
@pytest.mark.parametrize("stop", [130, 240, 900], ids=["stopped early", "complete", "paused"])
def test_start_is_the_time_of_playing_now(create_player, build_listen, stop):
    player = create_player(build_listen)
    player.send_playing_now(0)
    player.send_listen(stop)
    player.send_listen(stop, sent_at=5000)  # a retry
    assert list_starts() == [0]
    assert Listen.objects.get().reports.count() == 1
    create_player(build_pano_listen).send_listen(2, sent_at=6000)
    assert list_starts() == [0]


def test_play_takes_the_context_of_its_start(owner, create_player):
    for offset, activity in ((-100, "exercising"), (200, "working")):
        at = datetime.fromtimestamp(T + offset, UTC)
        ContextStatement.objects.create(user=owner.user, dimension="activity", value=activity, stated_at=at)
    player = create_player(build_navidrome_listen)
    player.send_playing_now(0)
    player.send_listen(240)
    assert Listen.objects.get().context == "activity=exercising"


@pytest.mark.parametrize(
    ("playing_now", "stop", "expected"),
    [
        ([0, 60, 120, 180], 240, 0),
        ([0, 60, 700, 760, 820], 850, 0),  # paused
        ([0, 1800, 1860, 1920, 1980], 2040, 1800),  # abandoned, then played from the start
        ([0], 20_000, 20_000),  # too old to belong to this play
    ],
)
def test_navidrome_repeats_playing_now_during_a_play(create_player, playing_now, stop, expected):
    player = create_player(build_navidrome_listen)
    player.send_playing_now(*playing_now)
    player.send_listen(stop)
    assert list_starts() == [expected]


def test_jellyfin_sends_playing_now_only_at_a_start(create_player):
    player = create_player(build_jellyfin_listen)
    player.send_playing_now(0, 600)
    player.send_listen(730)
    assert list_starts() == [600]


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
@pytest.mark.parametrize("next_title", ["Song", "Next"])
def test_next_playing_now_may_arrive_before_the_listen(create_player, build_listen, next_title):
    player = create_player(build_listen)
    player.send_playing_now(0)
    player.send_playing_now(240, title=next_title)
    player.send_listen(240)
    player.send_listen(480, title=next_title)
    assert list_starts() == [0, 240]


def test_playing_now_of_a_skipped_play_is_not_used_after_another_song(create_player):
    player = create_player(build_navidrome_listen)
    player.send_playing_now(0)
    player.send_playing_now(10, title="Other")
    player.send_listen(600)
    assert list_starts() == [600]


@pytest.mark.parametrize("build_listen", [build_navidrome_listen, build_gonic_listen, build_pano_listen])
def test_timestamp_of_a_start_is_kept(create_player, build_listen):
    player = create_player(build_listen)
    player.send_playing_now(1)
    player.send_listen(0, sent_at=120)
    player.send_playing_now(170, 241)  # resumed after a pause, then repeated
    player.send_listen(240, sent_at=360)
    player.send_listen(3000, sent_at=9000)  # played offline
    assert list_starts() == [0, 240, 3000]


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
@pytest.mark.parametrize("stop", [130, 240])
@pytest.mark.parametrize("is_pano_first", [True, False])
def test_without_playing_now_two_clients_match_within_the_duration(owner, build_listen, stop, is_pano_first):
    listens = [build_pano_listen(T), build_listen(T + stop)]
    for listen in listens if is_pano_first else listens[::-1]:
        scrobble(owner, listen)
    assert Listen.objects.count() == 1


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
def test_plays_further_apart_than_the_duration_stay_two(owner, build_listen):
    scrobble(owner, build_pano_listen(T), build_pano_listen(T + 720))
    scrobble(owner, build_listen(T + 600))
    assert Listen.objects.count() == 3


def test_play_that_starts_at_the_stop_of_another_is_a_second_play(owner):
    scrobble(owner, build_jellyfin_listen(T + 240))
    scrobble(owner, build_pano_listen(T + 240))
    assert list_starts() == [0, 240]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_repeated_song_counts_once_per_play_in_any_order_of_sources(owner, create_player, order):
    starts, navidrome = (0, 240, 480), create_player(build_navidrome_listen)

    def send_navidrome():
        for start in starts:
            navidrome.send_playing_now(start)
            navidrome.send_listen(start + 240)

    def send_pano():
        scrobble(owner, *(build_pano_listen(T + start + 1) for start in starts))

    def send_jellyfin():
        scrobble(owner, *(build_jellyfin_listen(T + start + 240) for start in starts))

    for index in order:
        (send_navidrome, send_pano, send_jellyfin)[index]()
    assert [listen.reports.count() for listen in Listen.objects.all()] == [3, 3, 3]


@pytest.mark.parametrize("build_listen", [build_navidrome_listen, build_jellyfin_listen])
@pytest.mark.parametrize("seed", range(3))
def test_random_session_stores_each_play_once_at_its_start(create_player, build_listen, seed):
    rng, durations = random.Random(seed), {"Short": 130, "Long": 420}
    server, phone = create_player(build_listen), create_player(build_pano_listen)
    starts = [0]
    for _ in range(12):
        title, start = rng.choice(list(durations)), starts[-1]
        song = {"title": title, "duration": durations[title]}
        stop = start + rng.randint(durations[title] // 2, durations[title]) + rng.choice([0, 0, 600])
        server.send_playing_now(start, **song)
        requests = [(server, stop)] * rng.randint(1, 2) + [(phone, start)] * rng.randint(0, 1)
        for player, listened_at in rng.sample(requests, len(requests)):
            player.send_listen(listened_at, sent_at=stop + 1, **song)
        starts.append(stop + rng.choice([0, 1, 45, 5000]))
    assert list_starts() == starts[:-1]


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
def test_deleted_play_is_not_restored_by_a_retry(owner, create_player, build_listen):
    player = create_player(build_listen)
    player.send_playing_now(0)
    player.send_listen(900)
    assert owner.delete(f"/api/v1/listens/{Listen.objects.get().pk}/").status_code == 204
    player.send_listen(900, sent_at=5000)
    assert list_starts() == []


@pytest.mark.parametrize("build_listen", STOP_CLIENTS)
def test_exports_with_the_stop_timestamp_add_no_play(owner, listenbrainz, create_player, build_listen):
    connect(owner, "listenbrainz")
    player, stops = create_player(build_listen), (130, 370)
    for start, stop in zip((0, 130), stops, strict=True):
        player.send_playing_now(start, artist="Björk", title="Jóga")
        player.send_listen(stop, artist="Björk", title="Jóga")
    outside.tend()
    lastfm = exports.dumped([{"track": [exports.scrobble(date={"uts": str(T + stop)}) for stop in stops]}])
    assert counts(upload(owner, exports.lines(*listenbrainz.listens))) == (0, 2, {})
    assert counts(upload(owner, lastfm)) == (0, 2, {})
    assert list_starts() == [0, 130]


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize(
    ("duration", "duration_played", "expected"),
    [(300, 12, (12, True)), (300, 200, (200, False)), (20, 19, (None, False)), (300, 0, (None, False))],
)
def test_duration_played_is_the_time_played(owner, is_live, duration, duration_played, expected):
    listen = build_multi_scrobbler_listen(T, duration=duration, duration_played=duration_played)
    scrobble(owner, listen) if is_live else upload(owner, exports.lines(listen))
    assert Listen.objects.values_list("played_seconds", "skipped").get() == expected


def test_skip_is_not_relayed(owner, listenbrainz):
    connect(owner, "listenbrainz")
    played = {"Skip": 12, "Play": 200}
    scrobble(owner, *(build_multi_scrobbler_listen(T, title=t, duration_played=s) for t, s in played.items()))
    outside.tend()
    assert listenbrainz.titles() == ["Play"]
