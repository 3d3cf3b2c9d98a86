"""pylast's JSON Lines exports, and Exportify's Cantonese header."""

import pytest

from recommender.importers.records import Rejected, Spelling
from recommender.models import Listen, Rating
from tests.app.uploading import counts, upload
from tests.importers.exports import MBID, NOON, ONE_PLAY, T, lines
from tests.importers.helpers import read, records

LOVE = {
    "timestamp": T,
    "artist": "Björk",
    "title": "Jóga",
    "artist_mbid": None,
    "track_mbid": MBID,
    "url": None,
}
SCROBBLE = LOVE | {"album": "Homogenic", "album_mbid": None}


def test_pylast_scrobbles_are_plays_and_invalid_lines_are_reported():
    play, without_album, undated = read(
        lines(SCROBBLE, SCROBBLE | {"album": None}, SCROBBLE | {"timestamp": None})
    )
    assert (play.spelling, play.at, play.stars) == (Spelling("Björk", "Jóga", "Homogenic", MBID), NOON, None)
    assert (without_album.spelling.album, without_album.stars) == ("", None)
    assert (type(undated), undated.reason) == (Rejected, "no date")


def test_pylast_upload_matches_another_lastfm_export(owner):
    upload(owner, ONE_PLAY["lastfm json"])
    assert counts(upload(owner, lines(SCROBBLE, SCROBBLE | {"timestamp": T + 600}))) == (1, 1, {})
    assert Listen.objects.count() == 2


def test_pylast_loves_are_dated_ratings_and_no_plays(owner):
    assert counts(upload(owner, lines(LOVE))) == (1, 0, {})
    assert (Rating.objects.values_list("stars", "rated_at").get(), Listen.objects.count()) == ((5, NOON), 0)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_exportify_in_cantonese_is_read_by_column_order(line_end):
    header = (
        "歌 Link,歌名,Artist Link,Artist 名,專輯 Link,專輯名,專輯 Artist Link,專輯 Artist 名,專輯發行日,"
        "專輯封面條 Link,碟片冧把,曲目冧把,曲目時長（毫秒）,曲目試聽 Link,"
        "家長指引,熱門度,ISRC,加入者,加入時間"
    )
    row = "spotify:track:1,Jóga,spotify:artist:2,Björk,spotify:album:3,Homogenic,,,1997-09-22,,1,2,305000"
    [like] = records(f"{header}{line_end}{row},,false,50,,,{line_end}")
    assert (like.spelling[:3], like.features[:2], like.stars) == (
        ("Björk", "Jóga", "Homogenic"),
        (1997, 305),
        4,
    )
