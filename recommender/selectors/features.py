"""The catalogue's features, as the engine takes them."""

from typing import Any

import numpy as np
from django.db.models import QuerySet

from recommender import bulk
from recommender.engine.arrays import Longs, locate
from recommender.engine.features import RawFeatures, Tagging
from recommender.engine.trained.cues import CUE_TAGS
from recommender.models import ArtistTag, Song, SongTag, Tag


def read(song_ids: Longs) -> RawFeatures:
    measured = Song.objects.exclude(year=None, tempo=None, loudness=None)
    ids, *columns = bulk.columns(measured, ("pk", "year", "tempo", "loudness"), np.float64)
    places = locate(song_ids, ids.astype(np.int64))
    measures = RawFeatures.none(len(song_ids)).measures
    measures[:, places[places >= 0]] = np.array(columns)[:, places >= 0]
    return RawFeatures(
        measures,
        tagging(SongTag.objects.all(), "song"),
        tagging(ArtistTag.objects.all(), "artist"),
        dict(Tag.objects.filter(key__in=CUE_TAGS).values_list("key", "pk")),
    )


def tagging(rows: QuerySet[Any], subject: str) -> Tagging:
    subjects, tags, weights = bulk.columns(rows.order_by(), (subject, "tag", "weight"), np.float64)
    return Tagging(subjects.astype(np.int64), tags.astype(np.int64), weights)
