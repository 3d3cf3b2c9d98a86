"""What a listener has changed or taken back stays so, whatever a client, an import or a merge does later."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils.crypto import salted_hmac

from recommender import tasks
from recommender.models import Block, Import, Listen, Mix, Rating, Song
from recommender.models.replaced import Retraction
from recommender.services import corrections, undoing
from tests.app.test_history import CORRECTIONS, PLAY, only, patch
from tests.app.uploading import ban, undo, upload
from tests.fixtures import import_table, song

CORRECTIONS = CORRECTIONS | {"seconds": {"listened_at": "2024-03-01T10:00:10Z"}}
RATINGS = [
    song("One") | {"stars": stars, "rated_at": f"2024-01-0{stars}T10:00:00Z", "context": {"mood": "sad"}}
    for stars in (2, 3)
]


def undo_rating(api):
    rating = only(api, "ratings")
    reply = api.post(f"/api/v1/ratings/{rating['id']}/undo/", {"rated_at": rating["rated_at"]})
    assert reply.status_code == 204


def export(api):
    return b"".join(api.get("/api/v1/me/export/").streaming_content)


def plays(api):
    return [row | {"id": 0} for row in api.read("listens")["results"]]


def merge(drop, keep):
    corrections.merge(keep=Song.objects.get(title=keep), drop=Song.objects.get(title=drop))


@pytest.mark.parametrize(
    "change",
    [
        lambda api, row: api.delete(f"/api/v1/ratings/{row['id']}/"),
        lambda api, row: undo_rating(api),
        lambda api, row: patch(api, "ratings", row, {"context": {"mood": "calm"}}),
        lambda api, row: api.put(f"/api/v1/songs/{row['song']['id']}/rating/", {"stars": 5}),
    ],
    ids=["deleted", "undone", "moved", "for all contexts"],
)
def test_ratings_sent_again_bring_back_nothing(owner, outsider, change):
    owner.send("ratings", RATINGS)
    change(owner, only(owner, "ratings"))
    left = owner.read("ratings")
    assert [row["stars"] for row in left["results"] if row["context"] == {"mood": "sad"}] in ([], [2])
    counts = owner.send("ratings", RATINGS)
    assert (counts["read"], counts["stored"]) == (2, 0)
    assert owner.post("/api/v1/ratings/", RATINGS[1]).status_code == 400
    assert owner.read("ratings") == left
    assert owner.send("ratings", [RATINGS[1] | {"rated_at": "2024-02-01T10:00:00Z"}])["stored"] == 1
    assert outsider.send("ratings", RATINGS)["stored"] == 1


@pytest.mark.parametrize("change", [{}, CORRECTIONS["song"]], ids=["as it was", "corrected"])
def test_a_deleted_listen_is_not_taken_again(owner, change):
    at = "2024-03-01T10:00:00.5Z"
    owner.listen("One", at)
    owner.delete(f"/api/v1/listens/{patch(owner, 'listens', only(owner, 'listens'), change)['id']}/")
    tasks.finish_erasures()
    assert owner.listen("One", at)["skipped"] == {"deleted since it was first sent": 1}
    assert owner.listen("Two", at)["stored"] == 1


def test_a_digest_from_an_earlier_version_still_matches_and_never_expires(owner):
    song_id, at = owner.send("songs", song("One"))["id"], datetime(2024, 3, 1, 10, tzinfo=UTC)
    for context in (None, ""):  # a listen and a rating
        message = repr((owner.user.pk, song_id, at.timestamp(), context))
        digest = salted_hmac("recommender.services.retractions", message, algorithm="sha1").hexdigest()
        Retraction.objects.create(user=owner.user, digest=digest, made_at=at + timedelta(days=1))
    tasks.finish_erasures()
    rating = song("One") | {"stars": 3, "rated_at": at, "context": {}}
    imported = import_table(f"artist,title,timestamp\nArtist of One,One,{at}", owner.user)
    for counts in (owner.listen("One", at), owner.send("ratings", [rating]), imported):
        assert counts["skipped"] == {"deleted since it was first sent": 1}


def test_a_listen_without_a_time_is_new_right_after_a_deletion(owner):
    for _ in range(3):
        assert owner.send("listens", song("One"))["stored"] == 1
        owner.delete(f"/api/v1/listens/{only(owner, 'listens')['id']}/")


def test_a_rating_from_a_fast_clock_does_not_outlast_a_later_one(owner):
    early = song("One") | {"stars": 1, "rated_at": datetime.now(UTC) + timedelta(minutes=5)}
    owner.send("ratings", early)
    owner.rate("One", 4)
    assert owner.send("ratings", early)["stars"] == 4
    owner.rate("One", 5)
    undo_rating(owner)
    assert only(owner, "ratings")["stars"] == 4


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_undo_at_the_ends_of_time_changes_nothing(owner, client, at):
    client.force_login(owner.user)
    rating = owner.rate("One", 4)
    path = reverse("undo-rating", args=[rating["id"]])
    reply = client.post(path, {"rated_at": at})
    assert reply.status_code == 204
    assert "has changed since" in reply["HX-Trigger"]
    assert only(owner, "ratings") == rating
    assert "Rating undone" in client.post(path, {"rated_at": rating["rated_at"]})["HX-Trigger"]
    assert not Rating.objects.exists()


def test_a_late_rating_counts_once_the_newer_one_is_undone(owner):
    import_table(
        "artist,title,rating,timestamp,mood\nArtist of One,One,5,2024-06-01T10:00:00Z,sad", owner.user
    )
    for _ in range(2):
        owner.send("ratings", RATINGS)
    undoing.undo(Import.objects.get())
    for stars in (3, 2):
        assert only(owner, "ratings")["stars"] == stars
        undo_rating(owner)
    assert not Rating.objects.exists()


def test_an_import_that_agreed_with_an_undone_rating_does_not_keep_another(owner):
    import_table("artist,title,rating\nArtist of One,One,2", owner.user)
    owner.rate("One", 5)
    import_table("artist,title,rating\nArtist of One,One,5", owner.user)
    undo_rating(owner)
    undoing.undo(Import.objects.earliest("pk"))
    assert not Rating.objects.filter(stars=2).exists()


def test_undo_brings_back_the_stars_and_not_the_like_of_a_merged_song(owner):
    import_table("artist,title,rating,timestamp\nArtist of One,One,2,2020-01-01T10:00:00Z", owner.user)
    import_table("artist,title,rating,timestamp\nA,Twin,4,2024-01-01T10:00:00Z", owner.user)
    Rating.objects.filter(stars=4).update(source="spotify-library")
    merge("Twin", "One")
    owner.rate("One", 5)
    undo_rating(owner)
    assert only(owner, "ratings")["stars"] == 2


@pytest.mark.parametrize("source_first", [False, True], ids=["source after", "source before"])
@pytest.mark.parametrize("change", CORRECTIONS.values(), ids=CORRECTIONS)
def test_a_correction_travels_with_an_export(owner, outsider, change, source_first):
    import_table(PLAY, owner.user)
    patch(owner, "listens", only(owner, "listens"), change)
    if source_first:
        import_table(PLAY, outsider.user)
    job = upload(outsider, export(owner))
    import_table(PLAY, outsider.user)
    assert plays(outsider) == plays(owner)
    assert upload(outsider, export(outsider))["report"]["stored"] == 0
    undo(outsider, job)
    assert len(plays(outsider)) == source_first


def test_a_later_export_corrects_what_an_earlier_one_brought(owner, outsider):
    import_table(PLAY, owner.user)
    for change in (CORRECTIONS["song"], CORRECTIONS["time"]):
        patch(owner, "listens", only(owner, "listens"), change)
        upload(outsider, export(owner))
        assert plays(outsider) == plays(owner)


@pytest.mark.parametrize("corrected", ["Wrong", "Twin"])
def test_a_merge_joins_a_corrected_play_with_another_sources_account_of_it(owner, corrected):
    import_table(PLAY, owner.user)
    owner.send("listens", {"artist": "A", "title": "Twin", "listened_at": "2024-03-01T10:00:20Z"})
    row = {"id": Listen.objects.get(song__title=corrected).pk}
    patch(owner, "listens", row, {"context": {"activity": "driving"}})
    merge("Twin", "Wrong")
    assert list(Listen.objects.values_list("pk", "context")) == [(row["id"], "activity=driving")]
    assert import_table(PLAY, owner.user)["stored"] == 0


def test_deleting_the_song_that_a_play_was_corrected_from_does_not_double_it(owner, admin_client):
    import_table(PLAY, owner.user)
    patch(owner, "listens", only(owner, "listens"), CORRECTIONS["song"])
    admin_client.post(
        f"/admin/recommender/song/{Song.objects.get(title='Wrong').pk}/delete/", {"post": "yes"}
    )
    assert import_table(PLAY, owner.user)["stored"] == 0


def test_a_block_by_hand_outlives_a_merge_and_the_undoing_of_an_imported_one(owner):
    import_table("artist,title\nA,One\nB,Two")
    one, two = Song.objects.order_by("title")
    job = ban(owner, "A")
    owner.send("blocks", {"artist": two.artist_id})
    corrections.merge_artists(keep=one.artist, drop=two.artist)
    undo(owner, job)
    assert Block.objects.get().artist == one.artist


def test_playlists_are_sent_again_when_an_imported_block_is_undone(owner):
    job = ban(owner, "A")
    owner.send("mixes", {"name": "All"})
    Mix.objects.update(sent=True)
    undo(owner, job)
    assert not Mix.objects.get().sent


def test_what_was_deleted_stays_so_when_its_song_is_merged(owner):
    owner.listen("One", "2024-03-01T10:00:00Z")
    owner.send("ratings", RATINGS)
    for kind in ("listens", "ratings"):
        owner.delete(f"/api/v1/{kind}/{only(owner, kind)['id']}/")
    owner.send("songs", song("Two"))
    merge("One", "Two")
    assert (
        owner.listen("One", "2024-03-01T10:00:00Z")["stored"],
        owner.send("ratings", RATINGS)["stored"],
    ) == (0, 0)


def test_a_rating_by_api_outranks_one_for_this_time_of_day(owner):
    owner.rate("One", 5, time=owner.read("recommendations")["context"]["time"])
    assert [entry["own_stars"] for entry in owner.read("recommendations")["results"]] == [5]
    owner.send("ratings", song("One") | {"stars": 1})
    answers = owner.send("predictions", {"songs": [song("One"), song("Unknown")]})["results"]
    assert ([answer["own_stars"] for answer in answers], owner.titles()) == ([1, None], [])


def test_a_rating_saved_unchanged_in_the_admin_still_goes_with_its_import(owner, admin_client):
    job = upload(owner, "artist,title,rating\nA,B,4")
    address = f"/admin/recommender/rating/{only(owner, 'ratings')['id']}/change/"
    assert admin_client.post(address, {"stars": 4}).status_code == 302
    undo(owner, job)
    assert owner.read("ratings")["count"] == 0
