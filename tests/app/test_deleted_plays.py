"""A deleted play is not stored again, whichever source reports it."""

from datetime import UTC, datetime, timedelta

import pytest
from django.apps import apps

from recommender.models import Listen, ListenReport, Song
from recommender.services import corrections
from tests.app.uploading import JOGA, counts, undo, upload
from tests.importers.exports import ONE_PLAY, T, dumped, iso, lines, listen, stream

DELETED = "deleted since it was first sent"


def delete_play(api, index=0):
    assert api.delete(f"/api/v1/listens/{api.read('listens')['results'][index]['id']}/").status_code == 204


def send_scrobble(api, timestamp=T):
    reply = api.post("/1/submit-listens", {"listen_type": "single", "payload": [listen(timestamp)]})
    assert reply.status_code == 200, reply.content


@pytest.mark.parametrize("first_source", ["scrobble", "spotify"])
def test_no_export_restores_a_deleted_play(owner, outsider, first_source):
    send_scrobble(owner) if first_source == "scrobble" else upload(owner, ONE_PLAY["spotify"])
    own_export = owner.get("/api/v1/me/export/").getvalue()
    delete_play(owner)
    for name, content in (ONE_PLAY | {"musicrec": own_export}).items():
        job = upload(owner, content)
        assert (job["state"], job["report"]["skipped"].get(DELETED)) == ("done", 1), name
        assert not Listen.objects.exists(), name
    assert counts(upload(outsider, ONE_PLAY["spotify"])) == (1, 0, {})


@pytest.mark.parametrize("offset_seconds", [0, 120], ids=["now", "fast clock"])
def test_a_resent_scrobble_does_not_restore_a_deleted_play(owner, offset_seconds):
    timestamp = int(datetime.now(UTC).timestamp()) + offset_seconds
    send_scrobble(owner, timestamp)
    delete_play(owner)
    send_scrobble(owner, timestamp)
    assert not Listen.objects.exists()


def test_a_deleted_play_matches_an_export_that_lacks_its_pause(owner):
    send_scrobble(owner)
    delete_play(owner)
    assert counts(upload(owner, dumped([stream(end=900)]))) == (0, 0, {DELETED: 1})


def test_a_corrected_play_takes_no_report_across_a_pause(owner):
    send_scrobble(owner)
    owner.patch(f"/api/v1/listens/{Listen.objects.get().pk}/", {"artist": "B", "title": "Right"})
    assert counts(upload(owner, dumped([stream(end=900)]))) == (0, 1, {})
    assert ListenReport.objects.get().source == ListenReport.CORRECTION


def test_a_deletion_covers_one_play_and_not_its_repeat_or_another_song(owner):
    send_scrobble(owner)
    delete_play(owner)
    export = lines(listen(T + 5), listen(T + 50), listen(T, title="Other"))
    assert counts(upload(owner, export)) == (2, 0, {DELETED: 1})


def test_a_play_that_starts_after_the_deletion_is_new(owner):
    owner.send("listens", JOGA | {"listened_at": datetime.now(UTC) - timedelta(seconds=10)})
    delete_play(owner)
    send_scrobble(owner, int(datetime.now(UTC).timestamp()) + 1)
    assert Listen.objects.count() == 1


def test_undoing_and_importing_again_restores_all_but_the_deleted_play(owner):
    export = dumped([stream(end=300 * index) for index in (1, 2, 3)])
    undo(owner, upload(owner, export))
    job = upload(owner, export)
    assert counts(job) == (3, 0, {})
    delete_play(owner)
    undo(owner, job)
    assert counts(upload(owner, export)) == (2, 0, {DELETED: 1})


def test_a_corrected_and_deleted_play_matches_under_both_songs(owner):
    upload(owner, ONE_PLAY["spotify"])
    correction = {"artist": "B", "title": "Right", "listened_at": iso(7200)}
    owner.patch(f"/api/v1/listens/{Listen.objects.get().pk}/", correction)
    delete_play(owner)
    table = f"artist,title,timestamp\nBjörk,Jóga,{iso(20)}\nB,Right,{iso(7220)}"
    assert counts(upload(owner, table)) == (0, 0, {DELETED: 2})


@pytest.mark.parametrize("change", ["merge", "rename", "delete"])
def test_a_deletion_outlasts_a_change_to_the_catalogue(owner, change):
    send_scrobble(owner)
    delete_play(owner)
    song = Song.objects.get()
    if change == "merge":
        kept_id = owner.send("songs", {"artist": "B", "title": "Right"})["id"]
        corrections.merge(keep=Song.objects.get(pk=kept_id), drop=song)
    elif change == "rename":
        song.title = "Right"
        corrections.save_song(song)
    else:
        corrections.delete(Song.objects.all())
    assert counts(upload(owner, ONE_PLAY["spotify"])) == (0, 0, {DELETED: 1})


def test_a_tombstone_does_not_name_the_song_and_is_deleted_with_the_account(owner):
    send_scrobble(owner)
    delete_play(owner)
    tombstones = apps.get_model("recommender.DeletedReport").objects
    assert not {Song.objects.get().key, "Jóga"} & set(tombstones.values_list().get())
    owner.user.delete()
    assert not tombstones.exists()
