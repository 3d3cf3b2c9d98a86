from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.importers.exports.values import LIKED
from recommender.models import (
    Artist,
    ArtistTotal,
    Block,
    FormerRating,
    Import,
    Listen,
    ListenReport,
    Mix,
    PlayTotal,
    Rating,
    SimilarSong,
    Song,
    Tag,
)
from recommender.selectors import outlets
from recommender.services import corrections, training, undoing
from tests.fixtures import import_table, song
from tests.outside.rows import one_of_each_outside_row

# Rows that are rightly not carried over by a merge.
LEFT_BEHIND = {
    "LastfmLookup.song",  # Last.fm is asked again, under the name that stays
}


def named(title):
    return Song.objects.get(title=title)


def merge():
    corrections.merge(keep=named("Right"), drop=named("Wrong"))


def table(user, header, *rows):
    """Imports rows that begin with a title, and gives the import."""
    import_table(
        "\n".join([f"artist,title,{header}", *(f"Artist of {r.split(',')[0]},{r}" for r in rows)]), user
    )
    return Import.objects.latest("pk")


def pointing_at(row):
    """For each foreign key to the row's model, whether anything points at the row."""
    keys = [
        field.field
        for field in row._meta.get_fields(include_hidden=True)
        if field.auto_created and field.is_relation and not field.many_to_many
    ]
    return {
        f"{key.model.__name__}.{key.name}": key.model.objects.filter(**{key.name: row.pk}).exists()
        for key in keys
        if key.model._meta.managed
    }


@pytest.mark.parametrize("model", [Song, Artist])
def test_whatever_points_at_a_song_or_an_artist_follows_a_merge(owner, model):
    """A new foreign key fails here, until a row is made for it below and the merge carries that over."""
    table(
        owner.user,
        "plays,rating,timestamp,tags,msd_song_id",
        "Wrong,3,,,rock,SOAAAAA12A8C13A9E4",
        "Wrong,,4,,,",
        "Wrong,,,2024-01-01T10:00:00Z,,",
        "Other,,,,,",
    )
    wrong, other = named("Wrong"), named("Other")
    wrong.aliases.create(key="former")
    wrong.artist.aliases.create(key="former")
    owner.patch(f"/api/v1/listens/{Listen.objects.get().pk}/", {"context": {"mood": "sad"}})
    one_of_each_outside_row(owner.user, wrong, other)
    SimilarSong.objects.create(song=other, similar=wrong, score=1)
    Block.objects.create(user=owner.user, song=wrong)
    Block.objects.create(user=owner.user, artist=wrong.artist)
    ArtistTotal.objects.create(user=owner.user, artist=wrong.artist, plays=3)
    wrong.artist.artisttag_set.create(tag=Tag.objects.get())
    right = Song.objects.get(pk=owner.send("songs", song("Right"))["id"])
    keep, drop = (right, wrong) if model is Song else (right.artist, wrong.artist)
    assert [key for key, has_rows in pointing_at(drop).items() if not has_rows] == []

    (corrections.merge if model is Song else corrections.merge_artists)(keep=keep, drop=drop)
    assert {key for key, has_rows in pointing_at(keep).items() if not has_rows} <= LEFT_BEHIND


def test_an_outranked_rating_counts_again_when_the_other_is_taken_back(owner):
    table(owner.user, "rating,timestamp", "Wrong,1,2020-01-01T10:00:00Z")
    middle = table(owner.user, "rating,timestamp", "Right,2,2021-01-01T10:00:00Z")
    newest = table(owner.user, "rating,timestamp", "Wrong,5,2022-01-01T10:00:00Z")
    merge()
    assert sorted(FormerRating.objects.values_list("stars", flat=True)) == [1, 2]
    for origin, stars in ((newest, 5), (middle, 2)):
        assert Rating.objects.get().stars == stars
        undoing.undo(origin)
    assert Rating.objects.get().stars == 1


def test_a_like_does_not_outrank_stars(owner):
    owner.rate("Right", 2)
    liked = owner.rate("Wrong", LIKED)
    Rating.objects.filter(pk=liked["id"]).update(source="spotify-library")
    merge()
    assert Rating.objects.get().stars == 2


def test_totals_add_up_and_so_do_those_that_an_undo_brings_back(owner):
    table(owner.user, "plays", "Right,1", "Wrong,2")
    newer = table(owner.user, "plays", "Right,10", "Wrong,20")
    merge()
    assert PlayTotal.objects.get().plays == 30
    undoing.undo(newer)
    assert PlayTotal.objects.get().plays == 3


def test_undoing_one_import_leaves_the_total_that_another_gave(owner):
    table(owner.user, "plays", "Wrong,2")
    newer = table(owner.user, "plays", "Right,10")
    merge()
    assert PlayTotal.objects.get().plays == 10
    undoing.undo(newer)
    assert PlayTotal.objects.get().plays == 2


def test_listens_keep_their_ids_and_what_was_set_on_them(owner):
    owner.listen("Right", "2024-01-01T10:00:00Z")
    for minute in (10, 20):
        owner.listen("Wrong", f"2024-01-01T10:{minute}:00Z")
    ListenReport.objects.latest("pk").delete()
    Listen.objects.filter(song=named("Wrong")).update(context="mood=sad")
    rows = Listen.objects.order_by("pk").values_list("pk", "started_at", "context", "reports")
    before = list(rows.all())
    merge()
    assert list(rows.filter(song=named("Right"))) == before


def test_a_play_seen_under_both_names_becomes_one_with_both_reports_and_contexts(owner):
    owner.listen("Right", "2024-01-01T10:00:00Z", context={"activity": "working"})
    origin = table(owner.user, "timestamp", "Wrong,2024-01-01T10:00:20Z")
    Listen.objects.filter(song=named("Wrong")).update(context="mood=sad")
    merge()
    listen = Listen.objects.get()
    assert (listen.context, listen.reports.count()) == ("activity=working,mood=sad", 2)
    undoing.undo(origin)
    assert Listen.objects.get().reports.count() == 1


def test_the_longer_block_holds_and_a_mix_plays_the_song_once(owner, outsider):
    ids = [owner.send("songs", song(title))["id"] for title in ("Right", "Wrong")]
    soon = timezone.now() + timedelta(hours=1)
    for user, lengths in ((owner.user, (soon, None)), (outsider.user, (None, soon))):
        Block.objects.bulk_create(
            Block(user=user, song_id=pk, until=until) for pk, until in zip(ids, lengths, strict=True)
        )
    mix = Mix.objects.create(user=owner.user, name="Gym", song_ids=ids[::-1])
    merge()
    assert list(Block.objects.values_list("song", "until")) == [(ids[0], None)] * 2
    assert outlets.in_order(mix.song_ids) == [named("Right")]


def test_a_song_that_leaves_a_blocked_artist_stays_blocked(owner):
    moved = Song.objects.get(pk=owner.send("songs", song("A"))["id"])
    Block.objects.create(user=owner.user, artist=moved.artist)
    moved.credit = "Someone else"
    corrections.save_song(moved)
    training.train()
    assert owner.titles() == []


def test_merged_artists_share_their_songs_and_guests_stay(owner):
    rows = "Beatles,Help,2\nBeetles,Help,3\nBeetles feat. Billy Preston,Get Back,4"
    import_table(f"artist,title,plays\n{rows}", owner.user)
    keep, drop = Artist.objects.get(name="Beatles"), Artist.objects.get(name="Beetles")
    ArtistTotal.objects.bulk_create(ArtistTotal(user=owner.user, artist=a, plays=4) for a in (keep, drop))
    corrections.merge_artists(keep=keep, drop=drop)
    assert set(PlayTotal.objects.values_list("song__artist", "song__credit", "plays")) == {
        (keep.pk, "Beatles", 5),
        (keep.pk, "Beatles feat. Billy Preston", 4),
    }
    assert ArtistTotal.objects.get().plays == 8
    assert owner.send("songs", {"artist": "BEETLES", "title": "get back"})["id"] == named("Get Back").pk


def test_a_block_of_an_artist_holds_from_the_moment_of_a_merge(owner):
    keep, drop = (Song.objects.get(pk=owner.send("songs", song(title))["id"]).artist for title in "AB")
    Block.objects.create(user=owner.user, artist=drop)
    training.train()
    corrections.merge_artists(keep=keep, drop=drop)
    assert owner.titles() == []
