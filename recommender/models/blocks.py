"""Songs and artists that a listener does not want to be offered."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from .catalogue import Artist, Song
from .upkeep import Import


class Block(models.Model):
    """Of a song or of an artist. It says nothing of taste, and nothing is learned from it."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, verbose_name="listener"
    )
    song = models.ForeignKey(Song, models.CASCADE, null=True, blank=True)
    artist = models.ForeignKey(Artist, models.CASCADE, null=True, blank=True)
    until = models.DateTimeField(null=True, blank=True, help_text="Blank for good; a time for “not now”.")
    previous_until = models.DateTimeField(
        null=True, editable=False, help_text="Of the “not now” that this replaced, which an undo restores."
    )
    made_at = models.DateTimeField(default=timezone.now)
    origin = models.ForeignKey(Import, models.CASCADE, null=True, editable=False, verbose_name="import")
    also_in = models.ManyToManyField(Import, related_name="+", editable=False)

    class Meta:
        ordering = ["-made_at", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["user", "song"], name="one_block_per_song"),
            models.UniqueConstraint(fields=["user", "artist"], name="one_block_per_artist"),
            models.CheckConstraint(
                condition=models.Q(song=None) ^ models.Q(artist=None), name="a_song_or_an_artist"
            ),
        ]

    def __str__(self) -> str:
        return str(self.song or self.artist)
