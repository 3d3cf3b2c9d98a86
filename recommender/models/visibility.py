"""Which listeners brought a song, which decides who may see it. `selectors.visibility` has the rule."""

from django.conf import settings
from django.db import models

from .catalogue import Song


class SongContribution(models.Model):
    """A listener named this song. A song of the shared catalogue, such as a data set's, has no such row."""

    song = models.ForeignKey(Song, models.CASCADE, db_index=False, related_name="contributions")
    # Null for a deleted private listener's song that another listener has blocked. It counts as private.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, verbose_name="listener")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["song", "user"], name="one_contribution_per_song_and_user")
        ]

    def __str__(self) -> str:
        return f"Song {self.song_id} from listener {self.user_id}"


class VisibilityVersion(models.Model):
    """The sum of all `nonce` values is the cache key of the hidden song ids.

    Each writer inserts its own row, so concurrent transactions do not wait for one counter.
    """

    nonce = models.IntegerField()

    def __str__(self) -> str:
        return f"Visibility version {self.nonce}"
