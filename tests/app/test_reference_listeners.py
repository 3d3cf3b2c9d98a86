"""Last.fm 1K, HetRec and the Taste Profile: listeners who are nobody's account."""

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError
from django.urls import reverse

from accounts import services as accounts
from accounts.models import Link, ReferenceSet, User
from recommender.models import Artist, ArtistTag, ArtistTotal, Friendship, Listen, PlayTotal, Song
from recommender.selectors import artists, dataset
from recommender.services import jobs, training
from tests.fixtures import PASSWORD, Api, import_table
from tests.importers import data_sets as made
from tests.importers.data_sets import HETREC, LASTFM_1K, import_data, import_files

pytestmark = pytest.mark.django_db

SETS = {
    "Last.fm 1K": {"plays": LASTFM_1K},
    "HetRec 2011": HETREC,
    "Taste Profile": {"triplets": made.TRIPLETS, "tracks": made.TRACK_LIST},
}


def test_quotes_in_lastfm_1k_are_part_of_the_names_and_its_profiles_are_passed_over(tmp_path):
    profiles = "#id\tgender\tage\tcountry\tregistered\nuser_1\tm\t\tJapan\tAug 13, 2006\n"
    archive = made.tarred({"plays": LASTFM_1K + "user_2\tsoon\t\tA\t\tB\n", "profiles": profiles}, "w:gz")
    assert import_files(tmp_path, {"x": archive})["skipped"] == {"bad date": 1}
    assert [
        (listen.song.title, listen.started_at.isoformat()) for listen in Listen.objects.order_by("started_at")
    ] == [
        ("Two", "2009-05-03T10:00:00+00:00"),
        ('Closed 12"', "2009-05-04T13:54:10+00:00"),
        ('"Open', "2009-05-04T23:08:57+00:00"),
    ]
    assert import_files(tmp_path, {"x": archive})["duplicates"] == 3


def test_hetrec_gives_totals_tags_and_friends_and_no_songs(tmp_path):
    counts = import_files(tmp_path, HETREC)
    assert (counts["read"], counts["stored"], counts["skipped"]["unknown artist"]) == (12, 10, 1)
    assert sorted(ArtistTotal.objects.values_list("artist__name", "plays")) == [
        ('"Bö', 5),
        ("Ada", 2),
        ("Ada", 100),
    ]
    assert list(ArtistTag.objects.values_list("tag__name", "weight")) == [("hip hop", 1), ("français", 0.5)]
    assert (Friendship.objects.count(), Song.objects.count()) == (2, 0)
    assert import_files(tmp_path, HETREC) == counts | {"stored": 0, "duplicates": 10}


def test_a_hetrec_file_alone_says_which_other_it_needs(tmp_path):
    with pytest.raises(CommandError, match=r"artists\.dat"):
        import_files(tmp_path, {"x": HETREC["3"]})


def test_training_sees_an_artist_total_as_plays_of_the_best_known_songs(tmp_path):
    import_files(tmp_path, HETREC)
    import_table("user,artist,title,plays\n,Ada,Rare,\nx,Ada,A,1\nx,Ada,B,1\nx,Ada,C,1\ny,Ada,C,1")
    titles = dict(Song.objects.values_list("pk", "title"))
    shares = sorted((plays, titles[song]) for _, song, plays in artists.totals_as_song_plays())
    assert shares[0][0] == shares[1][0] == 1
    assert shares[2:] == [(33, "A"), (33, "B"), (34, "C")]
    assert dataset.read().plays.records["count"].sum() == 4 + 102


@pytest.mark.parametrize("name", SETS)
def test_a_set_cannot_be_imported_as_one_listeners(tmp_path, name):
    with pytest.raises(CommandError, match="without --user"):
        import_files(tmp_path, SETS[name], "--user", "ann")
    assert not User.objects.exists()
    assert not Artist.objects.exists()


@pytest.mark.parametrize("set_first", [True, False])
def test_a_reference_listener_is_never_the_listener_of_the_same_name(tmp_path, set_first):
    files = [("set", LASTFM_1K), ("table", "user,artist,title,plays\nuser_1,A,B,2\nLast.fm 1K user_1,A,B,2")]
    import_files(tmp_path, dict(files if set_first else files[::-1]))
    assert set(PlayTotal.objects.values_list("user__kind", flat=True)) == {"person"}
    assert set(Listen.objects.values_list("user__kind", flat=True)) == {"reference"}


def test_a_reference_listener_cannot_sign_in_by_any_way(tmp_path, client, admin_client):
    import_files(tmp_path, SETS["Last.fm 1K"])
    user = User.objects.filter(kind="reference").first()
    user.set_password(PASSWORD)
    user.save()
    assert not client.login(username=user.username, password=PASSWORD)
    assert client.get(accounts.issue_link(Link.Purpose.SET_PASSWORD, user=user)).status_code == 404
    assert Api(user).get("/api/v1/me/").status_code == 401
    with pytest.raises(CommandError, match="No token was issued"):
        call_command("issue_token", user.username)
    assert admin_client.get(reverse("admin:accounts_user_change", args=[user.pk])).status_code == 302
    with pytest.raises(IntegrityError):
        User.objects.update(is_active=True)


@pytest.mark.parametrize("name", SETS)
def test_an_admin_removes_one_whole_set_and_training_drops_it(tmp_path, admin_client, name):
    import_files(tmp_path, {key: content for files in SETS.values() for key, content in files.items()})
    training.train()
    group, songs = ReferenceSet.objects.get(name=name), Song.objects.count()
    members = set(group.listeners.values_list("pk", flat=True))
    before = set(dataset.read().plays.listeners)
    assert members <= before

    address = reverse("admin:accounts_referenceset_delete", args=[group.pk])
    assert "Songs, artists and tags stay" in admin_client.get(address).text
    admin_client.post(address, {"post": "yes"})
    jobs.run_waiting()
    assert training.is_outdated()
    assert set(dataset.read().plays.listeners) == before - members
    assert (User.objects.filter(kind="reference").count(), Song.objects.count()) == (4, songs)


def test_the_real_lastfm_1k_lines_are_read(public_data):
    [path] = (public_data / "lastfm-1k").glob("*.tsv")
    counts, _ = import_data(path)
    assert (counts["read"], counts["skipped"]) == (5_000, {})
    assert Listen.objects.count() == counts["stored"] > 4_900


@pytest.mark.slow
def test_the_real_hetrec_imports_once(public_data):
    counts, told = import_data(public_data / "hetrec")
    assert counts["read"] == 17_632 + 92_834 + 2 * 186_479 + 25_434
    assert (User.objects.count(), Friendship.objects.count(), Song.objects.count()) == (1_892, 25_434, 0)
    assert "readme.txt" in told
    assert import_data(public_data / "hetrec")[0]["stored"] == 0
