"""What the Million Song Dataset says of a track. It hangs on the track's id, and so follows a merge."""

from typing import Any

import numpy as np
from django.db import models
from numpy.typing import NDArray

from recommender.importers.records import MSD_ID_LENGTH, SIMILAR, TIMBRE_FRAME

from .catalogue import Song


class MsdId(models.Model):
    """A track id (TR…) or a song id (SO…). One song here may have several of each."""

    id = models.CharField(max_length=MSD_ID_LENGTH, primary_key=True)
    song = models.ForeignKey(Song, models.CASCADE, related_name="msd_ids")

    class Meta:
        verbose_name = "Million Song Dataset id"

    def __str__(self) -> str:
        return self.id


class TrackArray(models.Model):
    track = models.OneToOneField(MsdId, models.CASCADE, primary_key=True)
    packed = models.BinaryField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.track_id


class Timbre(TrackArray):
    @property
    def frames(self) -> NDArray[Any]:
        """(segments, 12) float16, in the order of time."""
        return np.frombuffer(self.packed, TIMBRE_FRAME)


class Similars(TrackArray):
    """Kept by id, so a track that is imported later is found then, through `MsdId`."""

    class Meta:
        verbose_name = verbose_name_plural = "similar tracks"

    @property
    def scores(self) -> dict[str, float]:
        """Last.fm's score for each similar track's id."""
        pairs: list[Any] = np.frombuffer(self.packed, SIMILAR).tolist()
        return {track.decode(): score for track, score in pairs}
