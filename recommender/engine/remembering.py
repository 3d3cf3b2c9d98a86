"""Results that requests may share for as long as their snapshot is in use, and no longer."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any

from .snapshot import Snapshot

MOST = 1_000  # for one snapshot

_kept: dict[int, dict[Hashable, Any]] = {}


def remembered[T](snapshot: Snapshot, key: Hashable, work_out: Callable[[], T]) -> T:
    """The result must follow from the snapshot and the key alone, and hold no part of the snapshot."""
    anchor = snapshot.private.history.play_starts  # a tuple can have no weak reference
    if (results := _kept.get(id(anchor))) is None:
        weakref.finalize(anchor, _kept.pop, id(anchor), None)
    if results is None or len(results) > MOST:
        results = _kept[id(anchor)] = {}
    if key not in results:
        results[key] = work_out()
    result: T = results[key]
    return result
