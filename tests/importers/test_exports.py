"""Each service's export, with the traps that it is known for."""

import gzip
import io
import tracemalloc
from datetime import datetime, timedelta

import pytest

from recommender.importers.exports import json_stream, values
from recommender.importers.formats import open_source
from recommender.importers.records import DAMAGED, Features, Pending, Rejected
from tests.importers import exports as made
from tests.importers.exports import NOON, ONE_PLAY, T, dumped, iso, stream
from tests.importers.helpers import names, read, records, refusal, rejected, saved, workbook

SAVINGS = {
    "as it came": lambda content: content,
    "with a mark and CRLF": lambda content: content.decode().replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda content: content.decode().encode("utf-16"),
    "after blank lines": lambda content: b"\n\n" + content,
    "gzipped": gzip.compress,
}


def outcomes(content):
    return [row.reason if isinstance(row, Rejected) else row.spelling.title for row in read(content)]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", ONE_PLAY)
def test_every_format_is_told_by_content_and_gives_the_utc_start(kind, saving):
    with open_source(io.BytesIO(SAVINGS[saving](ONE_PLAY[kind]))) as source:
        [play] = source.records
    assert (source.format, play.spelling[:2], play.at) == (kind.split()[0], ("Björk", "Jóga"), NOON)
    assert play.spelling.mbid == ""


@pytest.mark.parametrize(
    ("stamp", "start"),
    [(T - 500, -500), (1000 * (T - 500), -500), (0, 0), (1, 0), ("", 0), (None, 0), (T + 9999, 0), ([], 0)],
)
def test_spotifys_offline_stamp_is_the_start_where_it_can_be(stamp, start):
    [play] = records(dumped([stream(offline_timestamp=stamp)]))
    assert (play.at, play.played_seconds) == (NOON + timedelta(seconds=start), 200)


def test_spotify_rows_that_are_no_plays_are_reported_and_private_ones_not_named():
    content = dumped(
        [
            stream(title=None, artist=None, episode_name="News"),
            stream(title="Secret", incognito_mode=True),
            stream(ts=None),
            stream(ms_played=-1),
            stream(ms_played=float("nan")),
            stream(title={"a": 1}),
            "nonsense",
            stream(title=1979),
        ]
    )
    reasons = [
        "not music",
        "private session",
        "no date",
        "bad duration",
        "bad duration",
        "no title",
        "no artist",
    ]
    assert outcomes(content) == [*reasons, "1979"]
    assert "Secret" not in str(read(content))
    assert outcomes(dumped([{"endTime": "2025-06-01 12:00", "podcastName": "News", "msPlayed": 9}])) == [
        "not music"
    ]


def test_spotifys_library_gives_likes_and_bans():
    track = {"artist": "Björk", "album": "Post", "track": "Isobel", "uri": "spotify:track:1"}
    saved_albums = [{"artist": "Björk", "album": "Post"}]
    content = {
        "albums": saved_albums,
        "tracks": [track],
        "bannedTracks": [track],
        "bannedArtists": [{"name": "X"}],
    }
    like, ban, artist = read(dumped(content))
    assert (like.stars, ban.stars, artist) == (4, 1, Pending(3, "banned artist", {"artist": "X"}))


def test_a_lastfm_row_with_no_date_is_reported_between_good_ones():
    rows = "A,,Playing,\nA,,One,22 Mar 2021 16:55\nA,,Two,\nA,,Three,22 Mar 2021 16:50\n"
    assert outcomes(rows) == ["no date", "One", "no date", "Three"]
    pages = [
        {"track": [made.scrobble(), made.scrobble(date={"uts": T})]},
        {"track": made.scrobble(date={"uts": T})},
    ]
    assert outcomes(dumped(pages)) == ["no date", "Jóga", "Jóga"]


def test_a_table_with_an_unknown_header_is_not_taken_for_lastfms():
    assert "no artist or title column" in refusal("Interpret,Titel,Platte,Datum\nA,B,C,22 Mar 2021 16:55\n")


def test_apples_pauses_and_scrubs_are_one_play_in_whatever_order():
    rows = [
        f"A,One,Pop,PLAY_END,{iso(300)},,20000,NATURAL_END_OF_TRACK,,3600",
        f"A,One,Pop,,{iso(0)},,20000,PLAYBACK_MANUALLY_PAUSED,,3600",
        f"A,One,Pop,PLAY_START,{iso(0)},,0,,,3600",
        f"A,One,Pop,,,{iso(520)},200000,NATURAL_END_OF_TRACK,,0",
        f"A,,Pop,,{iso(600)},,1000,,,",
        f"A,Two,Pop,,{iso(700)},,-5,,,",
        "A,Two,Pop,,,,5,,,",
    ]
    found = read(made.apple(*rows))
    reasons = [row.reason for row in found if isinstance(row, Rejected)]
    assert reasons == ["not a play", "no title", "bad duration", "no date", "pause or scrub"]
    assert [(play.at.isoformat(), play.played_seconds) for play in found[-2:]] == [
        ("2025-06-01T13:00:00+01:00", 40),
        ("2025-06-01T12:05:20+00:00", 200),
    ]


def test_a_newer_apple_file_without_artists_says_so():
    header = "Album Name,Song Name,Event Start Timestamp,Play Duration Milliseconds"
    assert "no Artist Name column" in refusal(f"{header}\nPost,Isobel,{iso(0)},1000\n")


def test_itunes_gives_stars_and_totals_and_invents_no_play():
    content = made.library(
        {
            "Rating": 80,
            "Play Count": 1,
            "Play Date UTC": NOON.replace(tzinfo=None),
            "Genre": "Pop",
            "Year": 1997,
        },
        {"Rating": 100, "Rating Computed": True},
        {"Loved": True},
        {"Disliked": True, "Loved": False},
        {"Rating": 50, "Loved": True},
    )
    found = records(content)
    assert [(r.stars, r.plays, r.is_total) for r in found[:2]] == [(4, None, False), (None, 1, True)]
    assert [r.stars for r in found[2:]] == [None, 5, 1, 3]
    assert found[0].features == Features(year=1997, tags=("Pop",))
    assert outcomes(made.library({"Podcast": True}, {"Movie": True})) == ["not music"] * 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"<string>Song 0</string>", b"<a>" * 99, "nested"),
        (b"Song 0", b"x" * 5_000_000, "over 4 MB"),
        (b'.dtd">', b'.dtd" [<!ENTITY a "b">]>', "entity"),
        (b"Song 0", b"<", "not well-formed"),
    ],
    ids=["deep", "long", "entity", "broken"],
)
def test_xml_past_a_limit_is_refused(old, new, cause):
    assert cause in rejected(made.library({}).replace(old, new)).detail


def test_youtube_music_is_picked_out_of_the_watch_history():
    entries = [
        made.watched(header="YouTube"),
        made.watched(channel=None),
        made.watched("Jóga angesehen", header="YouTube\N{NO-BREAK SPACE}Music"),
        made.watched("Watched Björk - Isobel (Official Music Video)", "Some label"),
        made.watched("Watched Watched You Fall - Live"),
        made.watched("Katsottu: Jóga"),
    ]
    assert outcomes(dumped(entries)) == [
        *("not music", "no artist"),
        *("Jóga", "Isobel", "Watched You Fall - Live", "unknown wording"),
    ]


@pytest.mark.parametrize("wording", ["Obejrzano: {}", "{} を視聴しました"])
def test_another_languages_word_for_watched_is_learned_from_the_file(wording):
    titles = list("ABCDEFGHIJ")
    assert outcomes(dumped([made.watched(wording.format(title)) for title in titles])) == titles


def test_takeouts_html_says_how_to_get_json():
    page = '<html><div class="outer-cell mdl-cell"><a href="https://music.youtube.com/watch?v=1">'
    assert "set History to JSON" in refusal(page)


def test_rockbox_times_are_local_and_its_names_unquoted():
    play, skip = records(f'\ufeff"A\tX\t#9 Dream\t1\t200\tL\t{T}\t\n# a note\nA\t\t12" Mix\t\t200\tS\t{T}\n')
    assert (play.spelling[:2], play.at) == (('"A', "#9 Dream"), datetime.fromisoformat("2025-06-01 12:00"))
    assert (play.skipped, skip.skipped, skip.spelling.title) == (False, True, '12" Mix')


def test_a_rockbox_play_is_no_comment_because_its_artist_begins_like_one():
    columns = "#ARTIST\t#ALBUM\t#TITLE\t#TRACKNUM\t#LENGTH\t#RATING\t#TIMESTAMP"
    content = f"#AUDIOSCROBBLER/1.1\n{columns}\n#1 Dads\t\tSo Soldier\t1\t200\tL\t{T}\t\n"
    assert names(content) == [("#1 Dads", "So Soldier")]


@pytest.mark.parametrize(
    ("artists", "ids", "credit"),
    [
        ("Tyler, the Creator", "", "Tyler, the Creator"),
        ("Tyler, the Creator", "a", "Tyler, the Creator"),
        ("Tyler\\, the Creator, Kali Uchis", "a, b", "Tyler, the Creator feat. Kali Uchis"),
        ("Tyler, the Creator, Kali Uchis", "a, b", "Tyler, the Creator feat. Kali Uchis"),
        ("Tyler, the Creator,Kali Uchis", "", "Tyler, the Creator feat. Kali Uchis"),
        ("Simon & Garfunkel;Queen", "", "Simon & Garfunkel feat. Queen"),
        ("10,000 Maniacs", "", "10,000 Maniacs"),
    ],
)
def test_exportifys_artists_are_split_only_between_artists(artists, ids, credit):
    content = f'Artist URI(s),Track Name,Artist Name(s),Added At\n"{ids}",Song,"{artists}",{iso(0)}\n'
    assert names(content) == [(credit, "Song")]


def test_exportify_gives_likes_with_features_and_no_plays():
    header = ["Track URI", "\tTrack Name", "Artist Name(s)", "Added At", "Duration (ms)", "Genres", "Tempo"]
    row = ["spotify:track:1", "Jóga", "Björk", iso(0), 305000, "art pop,trip hop", 97.5]
    [like] = records(saved(workbook(Liked=[header, row])))
    assert (like.stars, like.at) == (4, None)
    assert like.features == Features(duration=305, tempo=97.5, tags=("art pop", "trip hop"))


def test_exportifys_translated_header_is_read_by_its_order():
    header = "Track-URI,Track-Name,Künstler-URI(s),Künstlername(n),Album-URI,Album-Name,a,b,c,d,e,f,Dauer"
    [like] = records(f"{header}\nx,Jóga,y,Björk,z,Homogenic,,,1997-09-22,,1,2,305000\n")
    assert (like.spelling[:3], like.features[:2]) == (("Björk", "Jóga", "Homogenic"), (1997, 305))


def test_a_table_with_exportifys_names_and_its_own_ratings_is_a_plain_table():
    assert records("Track URI,Track Name,Artist Name(s),Rating\nx,B,A,2\n")[0].stars == 2


@pytest.mark.parametrize("block", [1, 7, 10_000])
def test_json_is_the_same_wherever_its_blocks_end(monkeypatch, block):
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", block)
    assert outcomes(dumped([stream(title='], "{'), stream(title="é")])) == ['], "{', "é"]
    assert outcomes(ONE_PLAY["maloja"]) == ["Jóga"]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"", "cut short"),
        (b',{"ts": "20', "cut short"),
        (b"," + b"[" * 10**6, "nested"),
        (b',"' + b"x" * 10**7, "4 MB"),
    ],
    ids=["no end", "half an entry", "deep", "long"],
)
def test_broken_json_keeps_the_entries_before_the_break(rest, cause):
    play, fault = read(dumped([stream()])[:-1] + rest)
    assert (play.at, fault.row, fault.reason) == (NOON, 2, DAMAGED)
    assert cause in fault.detail


def test_memory_does_not_grow_with_a_json_file():
    content = io.BytesIO(dumped([stream(padding="x" * 20_000)] * 1_000))
    tracemalloc.start()
    with open_source(content) as source:
        assert sum(1 for _ in source.records) == 1_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content.getvalue()) / 4


@pytest.mark.parametrize("mark", ",. ")
def test_numbers_that_a_spreadsheet_has_grouped_keep_their_value(mark):
    [play] = records(made.apple(f'A,B,,,{iso(0)},,"200{mark}000",,,"-18{mark}000"'))
    assert (play.played_seconds, play.at.isoformat()) == (200, "2025-06-01T07:00:00-05:00")


def test_our_own_export_is_read_by_its_column_names():
    assert records(f"title,artist,musicrec,timestamp,skipped\nB,A,listen,{iso(0)},yes")[0].skipped
    assert outcomes(f"musicrec,artist,timestamp\nlisten,A,{iso(0)}") == ["no title"]
    assert "day or the month first" in refusal("musicrec,artist,title,timestamp\nlisten,A,B,01/02/2024")


def test_a_json_date_that_reads_two_ways_is_reported():
    ends = ["01/06/2025 12:03", "21/06/2025 12:03"]
    assert outcomes(dumped([made.account_stream(end) for end in ends])) == ["unreadable date", "Jóga"]


def test_a_file_that_must_be_held_whole_has_a_limit(monkeypatch):
    monkeypatch.setattr(values, "MAX_HELD", 2)
    assert "over 2 plays" in refusal(dumped([made.watched()] * 3))
