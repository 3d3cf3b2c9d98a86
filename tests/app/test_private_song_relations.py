"""A private listener's songs and tags in relation to the rows of other listeners."""

import pytest
from django.urls import reverse
from django.utils import timezone

from recommender.models import Artist, Block, Connection, Listen, OutsideService, Song, Tag
from recommender.services import corrections
from tests.app.test_private_songs import (
    AT,
    PRIVATE_SONG,
    can_see,
    delete_account,
    find_tables_with_private_words,
    set_privacy,
)
from tests.app.uploading import upload
from tests.fixtures import import_table

TAGGED_TABLE = "artist,title,rating,tags\nBand,Song,5,vexcore"
# These describe the song or artist itself, or are derived, so they are deleted with it.
CATALOGUE_MODELS = {
    "ArtistAlias",
    "ArtistTag",
    "LastfmLookup",
    "MsdId",
    "SimilarSong",
    "Song",
    "Song_tags",
    "SongAlias",
    "SongContribution",
    "SongSpelling",
    "SongTag",
    "StaleSong",
}
USER_RELATIONS = [
    relation.field
    for model in (Song, Artist)
    for relation in model._meta.get_fields(include_hidden=True)
    if relation.auto_created and not relation.concrete
    if relation.related_model.__name__ not in CATALOGUE_MODELS
]


def build_required_fields(model_name, api):
    """Raise KeyError for a new relation, which needs an entry here or in CATALOGUE_MODELS."""
    now, user = timezone.now(), api.user
    api.listen("Other", AT)
    service = OutsideService.objects.create(kind="subsonic")
    connection = Connection.objects.create(user=user, service=service)
    return {
        "ArtistTotal": {"user": user, "plays": 1},
        "Block": {"user": user},
        "FormerReport": {"user": user, "listen": Listen.objects.get(), "started_at": now, "skipped": False},
        "LibraryTrack": {"connection": connection, "seen_at": now},
        "Listen": {"user": user, "started_at": now, "revision": 1},
        "PlayTotal": {"user": user, "plays": 1},
        "Rating": {"user": user, "stars": 3},
    }[model_name]


@pytest.mark.parametrize("field", USER_RELATIONS, ids=str)
def test_other_users_row_survives_the_deletion_of_a_private_account(owner, outsider, field):
    song = Song.objects.get(pk=owner.send("songs", PRIVATE_SONG)["id"])
    target = {field.name: song if field.related_model is Song else song.artist}
    row = field.model.objects.create(**target, **build_required_fields(field.model.__name__, outsider))
    set_privacy(owner)
    delete_account(owner)
    assert field.model.objects.filter(pk=row.pk, **target).exists()


def test_block_stays_listed_while_its_song_is_hidden(owner, outsider, listener, client):
    third, song_id = listener("third"), owner.send("songs", PRIVATE_SONG)["id"]
    outsider.send("blocks", {"song": song_id})
    client.force_login(outsider.user)
    assert f"/songs/{song_id}/" in client.get(reverse("blocks")).text
    for action in (set_privacy, delete_account):
        action(owner)
        assert "Wobblegong" in str(outsider.read("blocks"))
        page = client.get(reverse("blocks")).text
        assert ("Wobblegong" in page, f"/songs/{song_id}/" in page, can_see(third)) == (True, False, False)
    assert outsider.delete(f"/api/v1/blocks/{Block.objects.get().pk}/").status_code == 204


def test_correcting_a_hidden_song_does_not_reveal_it_to_whoever_blocks_its_artist(owner, outsider):
    import_table("artist,title\nBand,Song")
    outsider.send("blocks", {"artist": Artist.objects.get().pk})
    set_privacy(owner)
    song = Song.objects.get(pk=owner.send("songs", {"artist": "Band", "title": "Wobblegong"})["id"])
    song.credit = "Other Band"
    corrections.save_song(song)
    assert "Wobblegong" not in str(outsider.read("blocks"))


@pytest.mark.parametrize("source", ["admin", "public listener", "private listener"])
def test_private_listener_adds_no_tags_to_a_song_that_others_can_see(owner, outsider, source):
    set_privacy(outsider, source == "private listener")
    import_table("artist,title\nBand,Song", None if source == "admin" else outsider.user)
    set_privacy(owner)
    upload(owner, TAGGED_TABLE + "\nBand,Own,5,rock")
    assert list(Tag.objects.values_list("songs__title", "name")) == [("Own", "rock")]


@pytest.mark.parametrize("is_hidden_song_kept", [False, True])
def test_merge_with_a_visible_song_drops_the_tags_of_a_hidden_one(owner, is_hidden_song_kept):
    import_table("artist,title,tags\nBand,Shared,rock")
    set_privacy(owner)
    upload(owner, TAGGED_TABLE)
    drop, keep = Song.objects.order_by("pk" if is_hidden_song_kept else "-pk")
    corrections.merge(keep=keep, drop=drop)
    assert (Song.objects.get().tag_names, find_tables_with_private_words()) == (["rock"], set())
