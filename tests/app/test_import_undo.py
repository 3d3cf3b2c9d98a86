"""Undoing the import of musicrec's own export, and the counts on import cards."""

import re
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.html import strip_tags

from accounts.models import User
from recommender.models import Import, Listen, Mix, PlayTotal, Rating, Song
from recommender.services import mixes, training, undoing
from tests.app import test_upgrade
from tests.app.uploading import undo, upload
from tests.fixtures import Api, import_table
from tests.importers.data_sets import zipped
from tests.importers.exports import dumped, stream, unzipped
from tests.outside.helpers import later

MIX = {"name": "Morning", "mode": "discover", "size": 6, "playable": False}
REMOVED = "skipped: deleted or corrected since this import"
SUPERSEDED = "skipped: a newer rating of the song counts"


def export_archive(api):
    return api.get("/api/v1/me/export/").getvalue()


def count_restored_rows(user):
    return user.block_set.count(), user.mix_set.count(), user.contextstatement_set.count()


def get_mix_titles(api):
    (mix,) = api.read("mixes")["results"]
    return [entry["song"]["title"] for entry in api.read(f"mixes/{mix['id']}")["songs"]]


@pytest.fixture
def archive(owner):
    """An export with two blocks, a mix of songs that its owner never played, and one stated context."""
    import_table("artist,title\n" + "\n".join(f"Artist {index},Song {index}" for index in range(10)))
    first_song, second_song = Song.objects.order_by("pk")[:2]
    owner.send("blocks", {"song": first_song.pk})
    owner.send("blocks", {"artist": second_song.artist_id})
    owner.send("context", {"mood": "calm"})
    owner.send("mixes", MIX)
    return export_archive(owner)


@pytest.mark.parametrize("order", [1, -1])
def test_restored_rows_are_removed_with_the_last_import_that_contains_them(archive, outsider, order):
    for job in [upload(outsider, archive), upload(outsider, archive, "artist,title\nA,B")][::order]:
        assert count_restored_rows(outsider.user) == (2, 1, 1)
        undo(outsider, job)
    assert count_restored_rows(outsider.user) == (0, 0, 0)


def test_undoing_leaves_what_the_listener_made_or_edited(archive, owner, outsider):
    undo(owner, upload(owner, archive))
    assert count_restored_rows(owner.user) == (2, 1, 1)
    job = upload(outsider, archive)
    outsider.patch(f"/api/v1/mixes/{outsider.user.mix_set.get().pk}/", {"size": 3})
    undo(outsider, job)
    assert count_restored_rows(outsider.user) == (0, 1, 0)


def test_a_mix_takes_the_definition_of_the_import_that_remains(archive, owner, outsider):
    first_job = upload(outsider, archive)
    owner.patch(f"/api/v1/mixes/{owner.user.mix_set.get().pk}/", {"size": 3})
    second_job = upload(outsider, export_archive(owner))
    undo(outsider, first_job)
    assert outsider.user.mix_set.get().size == 3
    undo(outsider, second_job)
    assert not outsider.user.mix_set.exists()


def test_a_mix_is_restored_with_its_songs_on_an_instance_that_lacks_them(archive, owner, outsider):
    expected_titles = get_mix_titles(owner)
    assert len(expected_titles) == MIX["size"]
    owner.user.delete()
    Song.objects.all().delete()
    upload(outsider, archive)
    assert get_mix_titles(outsider) == expected_titles


def test_a_mix_without_exported_songs_is_filled_after_the_blocks_and_again_if_short(owner):
    import_table("artist,title\n" + "\n".join(f"Artist {index},Song {index}" for index in range(10)))
    files = {
        "mixes.csv": "musicrec,name,mode,size,playable,schedule\nmix,Morning,discover,3,no,weekly",
        "blocks.csv": "musicrec,artist,title\n" + "\n".join(f"block,Artist {index}," for index in range(8)),
    }
    upload(owner, zipped(files))
    assert sorted(get_mix_titles(owner)) == ["Song 8", "Song 9"]
    import_table("artist,title\nB,Later")
    training.train()
    later(minutes=6)
    mixes.refresh_due()
    assert len(get_mix_titles(owner)) == 3


@pytest.mark.parametrize("cell", ["[", "3", "[[1]]", '[[""A""]]', "[" * 50_000], ids=range(5))
def test_a_mix_with_unreadable_songs_is_reported(owner, cell):
    table = f'musicrec,name,mode,size,playable,schedule,songs\nmix,Morning,mix,3,no,daily,"{cell}"'
    assert upload(owner, table)["report"]["skipped"] == {"unreadable mix": 1}
    assert not Mix.objects.exists()


def read_card(client, job):
    """Return the figures on the import's card, by label."""
    page = client.get("/imports/").text
    card = strip_tags(re.search(rf'id="import-{job["id"]}".*?</article>', page, re.DOTALL)[0])
    figures = re.findall(r"^\s*(\d+) (stored|already here|read|skipped: .+)$", card, re.MULTILINE)
    return {label: int(count) for count, label in figures if int(count)}


def test_play_counts_follow_a_deletion_and_another_undo(owner, client):
    client.force_login(owner.user)
    first_job, second_job = (
        upload(owner, dumped([stream(end=300 * index) for index in range(1, count + 1)])) for count in (3, 4)
    )
    assert read_card(client, second_job) == {"stored": 1, "already here": 3, "read": 4}
    owner.delete(f"/api/v1/listens/{Listen.objects.earliest('started_at').pk}/")
    assert read_card(client, first_job) == {"stored": 2, "read": 3, REMOVED: 1}
    assert read_card(client, second_job) == {"stored": 1, "already here": 2, "read": 4, REMOVED: 1}
    undo(owner, first_job)
    assert read_card(client, second_job) == {"stored": 3, "read": 4, REMOVED: 1}
    assert owner.read(f"imports/{second_job['id']}")["stored"] == 3
    assert [job["stored"] for job in owner.read("imports")["results"]] == [3]
    assert unzipped(owner.get("/api/v1/me/export/"))["imports.csv"].split()[-1].endswith(",3")


def test_rating_counts_follow_later_imports_and_undos(owner, client):
    client.force_login(owner.user)
    header = "artist,title,rating,timestamp\n"
    first_job = upload(owner, header + "A,X,5,2025-01-01\nA,Y,3,2025-01-01\nA,Z,1,2023-01-01")
    second_job = upload(owner, header + "A,X,4,2024-01-01\nA,Y,3,2025-01-01\nA,Z,2,2024-01-01")
    assert read_card(client, first_job) == {"stored": 2, "read": 3, SUPERSEDED: 1}
    assert read_card(client, second_job) == {"stored": 1, "already here": 1, "read": 3, SUPERSEDED: 1}
    undo(owner, first_job)
    assert read_card(client, second_job) == {"stored": 3, "read": 3}


def test_counts_include_songs_and_repeated_rows_and_survive_a_second_run(owner, client):
    client.force_login(owner.user)
    table = "artist,title,rating\nA,Song only,\nA,X,4\nA,X,4\nA,,3"
    for _ in range(2):
        card = read_card(client, upload(owner, table))
        assert card == {"stored": 2, "already here": 1, "read": 4, "skipped: no title": 1}


def test_the_counts_of_an_own_export_follow_another_undo(archive, outsider, client):
    client.force_login(outsider.user)
    first_job, second_job = upload(outsider, archive), upload(outsider, archive, "artist,title\nA,B")
    assert read_card(client, first_job)["stored"] == first_job["report"]["stored"] == 4
    assert read_card(client, second_job)["stored"] == 1
    undo(outsider, first_job)
    assert read_card(client, second_job)["stored"] == 5


def test_an_upgrade_keeps_each_imports_claim_and_counts(transactional_db):
    executor, at = MigrationExecutor(connection), datetime(2024, 3, 1, tzinfo=UTC)
    try:
        executor.migrate(test_upgrade.BEFORE)
        apps = executor.loader.project_state(test_upgrade.BEFORE).apps
        test_upgrade.fill(apps)
        rating = apps.get_model("recommender.Rating").objects.get()
        first_import, second_import = (
            apps.get_model("recommender.Import").objects.create(
                digest=str(stored),
                owner_id=rating.user_id,
                finished_at=at,
                stored=stored,
                report={"read": 3, "stored": stored, "duplicates": 3 - stored, "skipped": {}},
            )
            for stored in (3, 0)  # a rating, a total and a song
        )
        rating.origin = first_import
        rating.save()
        total = apps.get_model("recommender.PlayTotal").objects.create(
            user_id=rating.user_id, song_id=rating.song_id, plays=7, origin=first_import
        )
        for fact in (rating, total):
            fact.also_in.add(first_import, second_import)
    finally:
        MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())

    api = Api(User.objects.get())
    assert [job["stored"] for job in api.read("imports")["results"]] == [0, 3]
    undoing.undo(Import.objects.get(pk=first_import.pk))
    assert (Rating.objects.get().stars, PlayTotal.objects.get().plays) == (4, 7)
    assert api.read(f"imports/{second_import.pk}")["stored"] == 2
    undoing.undo(Import.objects.get())
    assert Rating.objects.count() == PlayTotal.objects.count() == 0
