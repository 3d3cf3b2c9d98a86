"""The migration that attributes the songs of an instance that has no `SongContribution` rows."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from recommender.demo import setup
from recommender.models import Rating, Song, SongContribution
from recommender.services import catalogue, erasure
from tests.app.uploading import upload
from tests.fixtures import import_table, song
from tests.importers.data_sets import hdf5, import_files

pytestmark = pytest.mark.django_db(transaction=True, reset_sequences=True)

AT = "2024-03-01T10:00:00Z"


def run_migration():
    """Drop the contributions by migrating backwards, then migrate forwards."""
    executor = MigrationExecutor(connection)
    try:
        executor.migrate([("recommender", "0015_former_names_and_shared_bans")])
    finally:
        MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())


def erase_keeping_songs(user):
    """Delete the account as versions without contributions did."""
    SongContribution.objects.all().delete()
    erasure.erase(user)


def find_hidden_titles(api):
    songs = Song.objects.values_list("pk", "title")
    return {title for pk, title in songs if api.get(f"/api/v1/songs/{pk}/").status_code == 404}


def test_migration_hides_only_songs_that_private_listeners_alone_have(listener, tmp_path):
    private, public, deleted = map(listener, ("private", "public", "deleted"))
    private.send("me/privacy", {"private": True})
    private.listen("Played", AT)
    import_table("artist,title\nBand,In the admin's table")
    import_files(tmp_path, {"track.h5": hdf5()})
    setup.add_starter_catalogue()
    upload(public, "artist,title\nBand,In the public listener's table")
    public.send("songs", song("Added"))
    upload(private, "artist,title,rating,year,tags\nBand,Rated,4,1999,rock")
    private.send("ratings", {"song": Song.objects.exclude(msd_ids=None).get().pk, "stars": 5})
    private.send("ratings", {"artist": "Michael Jackson", "title": "Thriller", "stars": 5})
    for api in (private, public):
        api.rate("Rated by both", 4)
    deleted.listen("Of a deleted account", AT)
    erase_keeping_songs(deleted.user)
    catalogue.touch(Song.objects.all())
    song_count = Song.objects.count()

    run_migration()

    assert (find_hidden_titles(public), find_hidden_titles(private)) == ({"Played", "Rated"}, set())
    erasure.erase(private.user)
    assert (find_hidden_titles(public), Song.objects.count()) == (set(), song_count - 2)


def test_migration_shares_the_whole_starter_catalogue(listener):
    private = listener("private")
    private.send("me/privacy", {"private": True})
    setup.add_starter_catalogue()
    private.user.rating_set.bulk_create(
        Rating(user=private.user, song=s, stars=3) for s in Song.objects.all()
    )
    run_migration()
    assert (Rating.objects.count() > 500, SongContribution.objects.count()) == (True, 0)
