"""A library track and the same server's scrobble of it resolve to one song."""

import pytest

from recommender.models import LibraryTrack, Listen, Song
from tests.outside.clients import build_gonic_listen, build_navidrome_listen
from tests.outside.helpers import connect, scrobble, sync

STUDIO_MBID = "11111111-0000-4000-8000-000000000000"
LIVE_MBID = "22222222-0000-4000-8000-000000000000"
T = 1_700_000_000
in_both_orders = pytest.mark.parametrize("is_library_first", [True, False])


def sync_and_scrobble(owner, listen, is_library_first):
    if is_library_first:
        connect(owner, "subsonic")
    scrobble(owner, listen, kind="single")
    sync(owner) if is_library_first else connect(owner, "subsonic")


@in_both_orders
@pytest.mark.parametrize("mbid", ["", STUDIO_MBID])
@pytest.mark.parametrize(("title", "sort_name"), [("Jóga", "joga"), ("Jóga (Pt. 1)", "joga (pt. 1)")])
def test_navidrome_track_with_subtitle_is_the_scrobbled_song(
    subsonic, owner, is_library_first, mbid, title, sort_name
):
    subsonic.add(f"{title} (Strings (2))", artist="A", sortName=sort_name, musicBrainzId=mbid)
    sync_and_scrobble(owner, build_navidrome_listen(T, title=title, recording_mbid=mbid), is_library_first)
    assert Listen.objects.get().song == LibraryTrack.objects.get().song == Song.objects.get()


def test_brackets_in_the_title_tag_are_not_a_subtitle(subsonic, owner):
    subsonic.add("Song (Live)", artist="A", sortName="song (live)")
    subsonic.add("Song (Demo)", artist="A")
    connect(owner, "subsonic")
    assert set(Song.objects.values_list("title", flat=True)) == {"Song (Live)", "Song (Demo)"}


def test_recording_mbid_selects_between_tracks_that_differ_only_in_subtitle(subsonic, owner):
    subsonic.add("Song", artist="A", sortName="song", musicBrainzId=STUDIO_MBID)
    subsonic.add("Song (Live)", artist="A", sortName="song", musicBrainzId=LIVE_MBID)
    connect(owner, "subsonic")
    for index, mbid in enumerate((LIVE_MBID, STUDIO_MBID)):
        scrobble(owner, build_navidrome_listen(T + 1000 * index, recording_mbid=mbid))
    sync(owner)
    played = [listen.song for listen in Listen.objects.order_by("started_at")]
    assert [song.title for song in played] == ["Song (Live)", "Song"]
    assert {track.song for track in LibraryTrack.objects.all()} == set(played)


@in_both_orders
@pytest.mark.parametrize("tag", ["Eminem feat. Dido", "Eminem"])
def test_gonic_artists_in_database_order_keep_the_main_artist(subsonic, owner, is_library_first, tag):
    artists = [{"id": "ar-1", "name": "Dido"}, {"id": "ar-2", "name": "Eminem"}]
    subsonic.add("Stan", artist="Dido", displayArtist=tag, artists=artists)
    sync_and_scrobble(owner, build_gonic_listen(T, tag, "Stan"), is_library_first)
    assert Listen.objects.get().song == LibraryTrack.objects.get().song
    assert Song.objects.get().artist.name == "Eminem"


def test_navidrome_library_and_scrobble_agree_when_the_display_order_differs(subsonic, owner):
    subsonic.add("Song", artist="B & A", displayArtist="B & A", artists=[{"name": "A"}, {"name": "B"}])
    sync_and_scrobble(owner, build_navidrome_listen(T, "B & A", artist_names=["A", "B"]), True)
    assert Listen.objects.get().song == LibraryTrack.objects.get().song == Song.objects.get()


def test_scrobble_of_an_untagged_file_is_reported_and_not_stored(owner):
    response = scrobble(owner, build_gonic_listen(T, "Unknown Artist", "Track 01"), kind="single")
    assert (response.status_code, Song.objects.count()) == (400, 0)
    assert "placeholder" in response.json()["error"]
