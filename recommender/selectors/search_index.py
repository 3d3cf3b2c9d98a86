"""The search index as the database has it now. A process reads each segment once."""

import threading
from uuid import UUID

from recommender.models.catalogue import SearchSegment
from recommender.search_index import Segment

_lock = threading.Lock()
_loaded: dict[UUID, Segment] = {}


def segments() -> list[Segment]:
    while True:
        present = set(SearchSegment.objects.values_list("pk", flat=True))
        with _lock:
            for gone in _loaded.keys() - present:
                del _loaded[gone]
            for row in SearchSegment.objects.filter(pk__in=present - _loaded.keys()).iterator(1):
                _loaded[row.pk] = Segment.unpack(row.packed)
            if len(_loaded) == len(present):  # or else one was replaced between the two queries
                return list(_loaded.values())
