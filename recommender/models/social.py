"""Who is whose friend."""

from django.conf import settings
from django.db import models


class Friendship(models.Model):
    """One direction of it: friends have a row each."""

    STALE = 0  # marked in place of a song's id when a listener's friends change

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    friend = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "friend"], name="one_row_per_friend")]

    def __str__(self) -> str:
        return f"Listeners {self.user_id} and {self.friend_id}"


class FriendInvitation(models.Model):
    """One listener's consent, handed over as a link, so that nobody can look others up by name."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name="listener")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation from listener {self.user_id}"
