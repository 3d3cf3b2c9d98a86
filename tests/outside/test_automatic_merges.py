"""Two stored songs that are one duet are merged, unless a listener would lose something by it."""

import io
from itertools import permutations

import pytest

from recommender.importers.formats import open_source
from recommender.models import Artist, LibraryTrack, Listen, PlayTotal, Rating, Song
from recommender.services import corrections, imports, storing
from recommender.services.gathering import Gatherer
from recommender.services.reports import Report, unseen
from tests.app.uploading import undo, upload
from tests.fixtures import import_table
from tests.importers import exports
from tests.outside.clients import build_navidrome_listen
from tests.outside.helpers import connect, scrobble

T = 1_700_000_000
DUET_LISTEN = build_navidrome_listen(T, "Ann & Bo", artist_names=["Ann", "Bo"])


@pytest.fixture(params=["scrobble", "upload", "admin's table", "library"])
def send_evidence(request, owner):
    """Return a function that names "Ann & Bo" as two artists."""

    def sync_library():
        server = request.getfixturevalue("subsonic")
        server.add("Song", artist="Ann & Bo", artists=[{"name": "Ann"}, {"name": "Bo"}])
        connect(owner, "subsonic")
        assert LibraryTrack.objects.exists()

    return {
        "scrobble": lambda: scrobble(owner, DUET_LISTEN),
        "upload": lambda: upload(owner, exports.lines(DUET_LISTEN)),
        "admin's table": lambda: import_table("artist,title\nAnn feat. Bo,Song"),
        "library": sync_library,
    }[request.param]


def test_songs_with_equal_ratings_and_totals_of_one_import_are_merged(outsider, send_evidence):
    upload(
        outsider, "artist,title,rating,plays\nAnn & Bo,Song,4,\nAnn,Song,4,\nAnn & Bo,Song,,2\nAnn,Song,,3"
    )
    send_evidence()
    assert (Song.objects.count(), Rating.objects.get().stars, PlayTotal.objects.get().plays) == (1, 4, 5)


def test_artist_block_prevents_the_merge(outsider, send_evidence):
    upload(outsider, "artist,title\nAnn & Bo,Song\nAnn,Song")
    outsider.send("blocks", {"artist": Artist.objects.get(name="Ann & Bo").pk})
    send_evidence()
    assert Song.objects.filter(artist__block__user=outsider.user).count() == 1


def test_different_ratings_prevent_the_merge(outsider, send_evidence):
    upload(outsider, "artist,title,rating\nAnn & Bo,Song,1\nAnn,Song,5")
    send_evidence()
    assert dict(Rating.objects.values_list("song__credit", "stars")) == {"Ann & Bo": 1, "Ann": 5}


def upload_totals(api):
    """Return the import of each play count."""
    rows = {10: "Ann", 5: "Ann & Bo"}
    return {plays: upload(api, f"artist,title,plays\n{name},Song,{plays}") for plays, name in rows.items()}


def test_totals_of_different_imports_prevent_the_merge(outsider, send_evidence):
    jobs = upload_totals(outsider)
    send_evidence()
    assert sorted(PlayTotal.objects.values_list("plays", flat=True)) == [5, 10]
    undo(outsider, jobs[10])
    assert PlayTotal.objects.get().plays == 5


@pytest.mark.parametrize(("undone", "remaining"), list(permutations([5, 10])))
def test_undo_after_an_admins_merge_removes_exactly_the_imports_total(owner, undone, remaining):
    jobs = upload_totals(owner)
    corrections.merge(keep=Song.objects.get(credit="Ann"), drop=Song.objects.get(credit="Ann & Bo"))
    undo(owner, jobs[undone])
    assert PlayTotal.objects.get().plays == remaining
    undo(owner, jobs[remaining])
    assert not PlayTotal.objects.exists()


def test_imported_play_that_is_stored_under_the_joined_name_is_one_play(owner):
    upload(owner, f"artist,title,timestamp\nAnn & Bo,Song,{T}\nAnn,Song,{T - 9999}")
    job = upload(owner, exports.lines(DUET_LISTEN))
    assert (Song.objects.count(), Listen.objects.count()) == (1, 2)
    undo(owner, job)
    assert Listen.objects.count() == 2


def test_running_import_follows_a_merge(owner, outsider):
    def gather_play(time):
        table = f"artist,title,timestamp,year\nAnn & Bo,Song,{time},1999"
        with open_source(io.BytesIO(table.encode())) as source:
            return imports.gather(source, gatherer, unseen)

    import_table("artist,title\nAnn,Song")
    gatherer = Gatherer(Report(), outsider.user)
    rows_before_merge = gather_play(T)
    scrobble(owner, DUET_LISTEN)
    for rows in (rows_before_merge, gather_play(T + 9999)):
        storing.store(rows, gatherer, source="table", origin=None)
    assert Song.objects.get().listen_set.filter(user=outsider.user).count() == 2
