"""Audio, what the dashboard's player reports, links and downloads."""

import csv
import io
from threading import BoundedSemaphore
from xml.etree import ElementTree

import pytest

from recommender.models import Listen, Song
from recommender.services import outside, playback
from tests.outside.helpers import connect

AWKWARD = '=1+1, "<b>&\n#EXTINF:2,Вниз\ufffe'


@pytest.fixture
def song(subsonic, owner):
    subsonic.add("A", path="#1 hits/a b.mp3", duration=61)
    connect(owner, "subsonic")
    return Song.objects.get().pk


def audio(api, song, **headers):
    reply = api.get(f"/api/v1/songs/{song}/audio/", headers={"Accept": "audio/*"} | headers)
    return reply, reply.getvalue()


def test_audio_comes_whole_or_in_ranges_with_none_of_the_servers_headers(subsonic, song, owner, outsider):
    reply, content = audio(owner, song)
    assert (content, reply["Content-Type"], list(reply.cookies)) == (subsonic.AUDIO, "audio/mpeg", [])
    reply, content = audio(owner, song, Range="bytes=10-19")
    assert (reply.status_code, content) == (206, subsonic.AUDIO[10:20])
    assert audio(owner, song, Range="bytes=5-")[0]["Content-Range"] == f"bytes 5-{2**20 + 4}/1536000"
    reply, content = audio(owner, song, Range="bytes=2000000-")
    assert (reply.status_code, content) == (416, b"")
    assert audio(outsider, song)[0].status_code == 404
    assert not Listen.objects.exists()


def test_a_web_page_is_never_passed_on_as_audio(subsonic, song, owner):
    subsonic.fault = lambda request: (200, b"<script>", {"Content-Type": "text/html"})
    reply, content = audio(owner, song)
    assert (reply.status_code, b"<script>" in content) == (502, False)


def test_streams_leave_threads_for_pages_and_give_their_places_back(subsonic, song, owner, monkeypatch):
    monkeypatch.setattr(playback, "_streams", BoundedSemaphore(1))
    unread = owner.get(f"/api/v1/songs/{song}/audio/")
    assert audio(owner, song)[0].status_code == 502
    unread.getvalue()
    subsonic.fault = lambda request: None
    assert audio(owner, song)[0].status_code == 502
    subsonic.fault = None
    assert audio(owner, song)[0].status_code == 200


def test_the_player_logs_listens_and_skips_in_their_context(song, listenbrainz, owner, pages):
    connect(owner, "listenbrainz")
    context = {"activity": "exercising", "mood": "calm", "time": "night"}
    mix = owner.send("mixes", {"name": "Gym", "context": context})["id"]
    owner.send("context", {"mood": "sad"})
    plays = [(3000, 5, False, ""), (2000, 5, True, ""), (1000, 200, False, ""), *[(0, 40, False, mix)] * 2]
    for play in plays:
        pages.post(
            f"/songs/{song}/heard/", dict(zip(("ago", "seconds", "finished", "mix"), play, strict=True))
        )
    logged = list(Listen.objects.order_by("started_at").values_list("skipped", "context"))
    assert logged == [(True, ""), (False, ""), (False, ""), (False, "activity=exercising,mood=sad")]
    outside.tend()
    assert listenbrainz.titles() == ["A"] * 3
    assert pages.post(f"/songs/{song}/heard/", {"ago": "nan", "seconds": 1}).status_code == 400


@pytest.mark.parametrize(
    ("service", "start"),
    [
        ("spotify", "https://open.spotify.com/search/"),
        ("youtube-music", "https://music.youtube.com/search?q="),
        ("apple-music", "https://music.apple.com/search?term="),
        ("bandcamp", "https://bandcamp.com/search?q="),
    ],
)
def test_each_song_links_to_a_search_on_the_chosen_service(owner, pages, service, start):
    pk, link = (
        owner.send("songs", {"artist": "AC/DC", "title": "#1 & ?"})["id"],
        f"{start}AC%2FDC%20%231%20%26%20%3F",
    )
    owner.patch("/api/v1/players/", {"search_service": service})
    assert owner.read("outlets", songs=pk)["results"][0]["link"] == link
    assert all(f'href="{link}"' in pages.get(path).text for path in ("/", f"/songs/{pk}/", "/search/?q=acdc"))


@pytest.fixture
def download(song, owner):
    other = owner.send("songs", {"artist": "@me", "title": "x"})["id"]
    Song.objects.filter(pk=other).update(title=AWKWARD)

    def get(kind):
        reply = owner.get(
            "/api/v1/download/", {"format": kind, "songs": f"{other},{song}", "name": 'A"\r\nB: é'}
        )
        assert reply["Content-Disposition"] == f"attachment; filename*=utf-8''a-b-%C3%A9.{kind}"
        assert "127.0.0.1" not in reply.text
        return reply

    return get


def test_m3u8_has_two_lines_a_song(download):
    lines = download("m3u8").text.splitlines()
    assert (len(lines), lines[:2]) == (6, ["#EXTM3U", '#PLAYLIST:A" B: é'])
    assert lines[3].startswith("https://music.youtube.com/")
    assert lines[4:] == ["#EXTINF:61,Artist of A - A", "./#1 hits/a b.mp3"]


def test_xspf_and_jspf_keep_names_as_text(download):
    first, second = ElementTree.fromstring(download("xspf").content).iterfind("{*}trackList/{*}track")
    assert first.findtext("{http://xspf.org/ns/0/}title") == '=1+1, "<b>& #EXTINF:2,Вниз '
    assert (first.find("{*}location"), second.findtext("{*}location")) == (None, "%231%20hits/a%20b.mp3")
    first, second = download("jspf").json()["playlist"]["track"]
    assert (first["title"], second["duration"]) == (AWKWARD, 61_000)
    assert second["location"] == ["%231%20hits/a%20b.mp3"]


def test_csv_holds_no_formula(download):
    first, second = csv.DictReader(io.StringIO(download("csv").content.decode("utf-8-sig")))
    assert (first["artist"], first["title"][:5], second["title"]) == ("'@me", "'=1+1", "A")


def test_another_listeners_download_has_no_paths(song, outsider):
    assert "hits" not in outsider.get("/api/v1/download/", {"format": "m3u8", "songs": song}).text


@pytest.mark.parametrize("songs", ["", "x", "1,,2", "999999", "9" * 30, ",".join(["1"] * 501)], ids=len)
def test_a_bad_list_is_refused(owner, songs):
    reply = owner.get("/api/v1/download/", {"format": "csv", "songs": songs})
    assert (reply.status_code, reply.json()["detail"][:5]) == (400, "songs")


def test_a_later_report_of_the_same_play_extends_its_played_seconds(song, listenbrainz, owner, pages):
    connect(owner, "listenbrainz")
    for ago, seconds in [(900, 31), (500, 35), (501, 200), (499, 90)]:
        assert pages.post(f"/songs/{song}/heard/", {"ago": ago, "seconds": seconds}).status_code == 204
    rows = Listen.objects.order_by("started_at").values_list("played_seconds", "reports__played_seconds")
    assert list(rows) == [(31, 31), (200, 200)]
    outside.tend()
    assert listenbrainz.titles() == ["A", "A"]
