"""Keeps the search index true to the catalogue, in the transaction that changes it.

New songs make a new segment, so writers do not wait for each other. Segments of a size are joined in eights.
"""

from collections.abc import Collection
from uuid import UUID

import numpy as np
from django.db import transaction

from recommender import bulk
from recommender.models import Song
from recommender.models.catalogue import SearchSegment
from recommender.search_index import COLUMNS, Segment

JOINED = 8
FULL = JOINED**5  # songs in a segment that is joined no more


@transaction.atomic
def refresh(song_ids: Collection[int]) -> None:
    """Call this after adding, renaming or deleting songs."""
    if song_ids:
        _remove(song_ids)
        _store(Segment.of(Song.objects.filter(pk__in=bulk.among(song_ids)).values_list(*COLUMNS)))


def _remove(song_ids: Collection[int]) -> None:
    overlapping = SearchSegment.objects.filter(first_song__lte=max(song_ids), last_song__gte=min(song_ids))
    clean: set[UUID] = set()
    while row := overlapping.exclude(pk__in=clean).first():
        segment = Segment.unpack(row.packed)
        if not (gone := np.isin(segment.ids, list(song_ids))).any():
            clean.add(row.pk)
        elif row.delete()[0]:  # or else another writer has replaced it, and the next round meets its heir
            _store(segment.where(~gone))


def _store(segment: Segment) -> None:
    if not (size := len(segment.ids)):
        return
    if size < FULL:
        least = JOINED ** ((size.bit_length() - 1) // 3)
        peers = SearchSegment.objects.filter(size__gte=least, size__lt=least * JOINED)
        if peers.count() >= JOINED - 1 and (rows := list(peers.select_for_update(skip_locked=True))):
            SearchSegment.objects.filter(pk__in=[row.pk for row in rows]).delete()
            _store(Segment.join([*(Segment.unpack(row.packed) for row in rows), segment]))
            return
    SearchSegment.objects.create(**segment.as_row())
