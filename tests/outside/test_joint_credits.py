"""A duet is one song whether a source lists its artists or joins their names."""

from itertools import permutations

import pytest

from recommender.models import Artist, LibraryTrack, Listen, Rating, Song
from tests.app.uploading import counts, upload
from tests.fixtures import import_table
from tests.importers import exports
from tests.outside.clients import (
    build_gonic_listen,
    build_jellyfin_listen,
    build_navidrome_listen,
    build_pano_listen,
)
from tests.outside.helpers import connect, scrobble

T = 1_700_000_000
ARTIST_MBIDS = ["11111111-0000-4000-8000-000000000000", "22222222-0000-4000-8000-000000000000"]


def list_artists():
    return sorted(Artist.objects.values_list("name", flat=True))


@pytest.mark.parametrize("order", ["listed first", "joined first", "one request"])
@pytest.mark.parametrize(
    ("joined", "names"),
    [
        *((f"Ann{separator}Bo", ["Ann", "Bo"]) for separator in (" & ", ", ", "; ", " • ", " x ", " と ")),
        ("Ann, Bo & Cy", ["Ann", "Bo", "Cy"]),
        ("Tyler, the Creator & Bo", ["Tyler, the Creator", "Bo"]),
        ("Ann, Simon & Garfunkel", ["Ann", "Simon & Garfunkel"]),
    ],
)
def test_duet_with_and_without_artist_names_is_one_play_of_one_song(owner, joined, names, order):
    listens = [build_navidrome_listen(T, joined, artist_names=names), build_pano_listen(T + 1, joined)]
    batches = {"listed first": [listens[:1], listens[1:]], "joined first": [listens[1:], listens[:1]]}
    for batch in batches.get(order, [listens[::-1]]):
        scrobble(owner, *batch)
    assert Listen.objects.get().song == Song.objects.get()
    assert list_artists() == names[:1]
    assert [song["id"] for song in owner.read("songs", q="Song")["results"]] == [Song.objects.get().pk]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
@pytest.mark.parametrize("is_one_file", [True, False])
def test_imported_spellings_of_a_duet_are_one_song_in_any_order(owner, order, is_one_file):
    spellings = ["Ann & Bo,Song", "Ann,Song (feat. Bo)", "Ann x Bo,Song"]
    rows = [f"{spellings[index]},{T + 1000 * index}" for index in order]
    if order.index(1) == 2 and not is_one_file:  # two songs exist before the evidence does
        rows.pop(0)
    for part in [rows] if is_one_file else [[row] for row in rows]:
        import_table("\n".join(["artist,title,timestamp", *part]), owner.user)
    assert (Song.objects.count(), list_artists(), Listen.objects.count()) == (1, ["Ann"], len(rows))


def test_export_with_and_without_artist_names_is_one_play(owner):
    listens = [
        build_pano_listen(T, "Ann & Bo"),
        build_navidrome_listen(T, "Ann & Bo", artist_names=["Ann", "Bo"]),
    ]
    assert counts(upload(owner, exports.lines(*listens))) == (1, 1, {})


def test_scrobble_with_artist_names_merges_two_stored_songs(owner):
    scrobble(owner, build_pano_listen(T, "Ann & Bo"), build_gonic_listen(T + 1, "Ann"))
    owner.send("ratings", {"artist": "Ann & Bo", "title": "Song", "stars": 4})
    assert Song.objects.count() == 2
    scrobble(owner, build_navidrome_listen(T + 5000, "Ann & Bo", artist_names=["Ann", "Bo"]))
    assert (Listen.objects.count(), Rating.objects.get().song, list_artists()) == (
        2,
        Song.objects.get(),
        ["Ann"],
    )


@pytest.mark.parametrize("build_listen", [build_navidrome_listen, build_pano_listen, build_jellyfin_listen])
@pytest.mark.parametrize(
    ("name", "prefix"),
    [("Simon & Garfunkel", "Simon"), ("Tyler, the Creator", "Tyler"), ("Tyler, The Creator", "Tyler")],
)
def test_name_with_a_separator_stays_whole_beside_its_prefix(owner, build_listen, name, prefix):
    scrobble(owner, build_pano_listen(T, prefix))
    scrobble(owner, build_listen(T + 5000, name))
    assert (list_artists(), Song.objects.count()) == ([prefix, name], 2)


def test_client_that_splits_a_band_name_does_not_rename_its_song(owner):
    band = "Simon & Garfunkel"
    scrobble(owner, build_pano_listen(T, band), build_pano_listen(T + 500, band, "Other"))
    scrobble(owner, build_navidrome_listen(T, band, artist_names=["Simon", "Garfunkel"]))
    assert (list_artists(), Listen.objects.count()) == ([band], 2)


def test_blocked_joint_artist_stays_blocked_after_the_song_is_credited_to_the_main_artist(owner):
    scrobble(owner, build_pano_listen(T, "Ann & Bo"))
    owner.send("blocks", {"artist": Artist.objects.get().pk})
    scrobble(owner, build_navidrome_listen(T, "Ann & Bo", artist_names=["Ann", "Bo"]))
    assert (Song.objects.count(), owner.titles(mode="familiar")) == (1, [])


def test_artist_names_unrelated_to_artist_name_merge_nothing(owner):
    scrobble(owner, build_pano_listen(T, "Various Artists"))
    scrobble(owner, build_navidrome_listen(T + 5000, "Various Artists", artist_names=["Ann", "Bo"]))
    assert Song.objects.count() == 2


@pytest.mark.parametrize("is_library_first", [True, False])
@pytest.mark.parametrize(
    ("build_listen", "joined"), [(build_jellyfin_listen, "Ann, Bo"), (build_gonic_listen, "Ann; Bo")]
)
def test_joined_scrobble_is_the_library_song(subsonic, owner, is_library_first, build_listen, joined):
    subsonic.add("Song", artist="Ann • Bo", artists=[{"name": "Ann"}, {"name": "Bo"}])
    steps = [lambda: connect(owner, "subsonic"), lambda: scrobble(owner, build_listen(T, joined))]
    for step in steps if is_library_first else steps[::-1]:
        step()
    assert (Listen.objects.get().song, list_artists()) == (LibraryTrack.objects.get().song, ["Ann"])


@pytest.mark.parametrize("evidence", ["song", "artist", "artist_mbids"])
def test_jellyfin_comma_is_a_separator_when_there_is_evidence(owner, evidence):
    if evidence != "artist_mbids":
        owner.send(
            "songs", {"artist": "Daft Punk", "title": "Get Lucky" if evidence == "song" else "Contact"}
        )
    info = {"artist_mbids": ARTIST_MBIDS} if evidence == "artist_mbids" else {}
    scrobble(owner, build_jellyfin_listen(T, "Daft Punk, Pharrell Williams", "Get Lucky", **info))
    assert (list_artists(), Listen.objects.get().song) == (["Daft Punk"], Song.objects.get(title="Get Lucky"))


def test_jellyfin_duet_is_merged_at_its_next_play_once_the_song_is_known(owner):
    scrobble(owner, build_jellyfin_listen(T, "Daft Punk, Pharrell Williams"))
    owner.send("songs", {"artist": "Daft Punk", "title": "Song"})
    scrobble(owner, build_jellyfin_listen(T + 5000, "Daft Punk, Pharrell Williams"))
    assert (list_artists(), Song.objects.get().listen_set.count()) == (["Daft Punk"], 2)


@pytest.mark.parametrize(
    ("name", "known_artists", "info"),
    [
        ("Black Country, New Road", [], {}),
        ("Black Country, New Road", ["Black Country", "Black Country, New Road"], {}),
        ("Black Country, New Road", ["Black Country"], {"artist_mbids": ARTIST_MBIDS[:1]}),
        ("Earth, Wind & Fire", ["Earth"], {}),
        ("Hank Williams, Jr.", ["Hank Williams"], {}),
    ],
)
def test_jellyfin_name_with_a_comma_stays_whole(owner, name, known_artists, info):
    for artist in known_artists:
        owner.send("songs", {"artist": artist, "title": "Other"})
    scrobble(owner, build_jellyfin_listen(T, name, **info))
    assert Listen.objects.get().song.artist.name == name
