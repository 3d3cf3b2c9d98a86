"""Lets a small catalogue's tags count before any training has seen them."""

from datetime import datetime
from functools import lru_cache

from django.db.models import Max

from recommender.engine.dataset import NO_DATA
from recommender.engine.parameters import DEFAULTS
from recommender.engine.training import prepare
from recommender.models import Song, SongTag
from recommender.snapshots import Published

from . import dataset, features

MOST_SONGS = 2_000  # few enough to prepare within a request


def with_catalogue(published: Published) -> Published:
    """In place of a snapshot without songs, one of the songs alone. All listening is then news to it."""
    if len(published.snapshot.catalogue.ids):
        return published
    return _songs_alone(Song.objects.aggregate(last=Max("changed_at"))["last"]) or published


@lru_cache(maxsize=1)
def _songs_alone(changed_at: datetime | None) -> Published | None:
    songs = dataset.catalogue(Song.objects.all(), MOST_SONGS + 1)
    if len(songs.ids) > MOST_SONGS or not SongTag.objects.exists():
        return None
    data = NO_DATA._replace(catalogue=songs, features=features.read(songs.ids))
    return Published(prepare(data, DEFAULTS), NO_DATA.listener_ids, "", 0)
