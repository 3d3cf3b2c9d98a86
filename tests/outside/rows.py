from recommender import models


def one_of_each_outside_row(user, song, other):
    service = models.OutsideService.objects.create(kind="subsonic", address="http://127.0.0.1:9")
    connection = models.Connection.objects.create(user=user, service=service, address=service.address)
    connection.tracks.create(remote_id="1", song=song, seen_at=connection.sync_at)
    connection.outbox.create(document="{}")
    models.Scrobbler.objects.create(token=user.tokens.first())
    user.pendingfeedback_set.create(recording_mbid="0" * 36, score=1, given_at=connection.sync_at)
    models.SearchChoice.objects.create(user=user, service="bandcamp")
    models.Mix.objects.create(user=user, name="Gym")
    models.SimilarSong.objects.create(song=song, similar=other, score=1)
    models.LastfmLookup.objects.create(song=song)
