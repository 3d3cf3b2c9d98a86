"""How much a training has to do, given the last snapshot and what has changed since."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Longs, locate
from .dataset import NO_DATA, Dataset
from .parameters import Parameters
from .snapshot import Snapshot

BLOCK = 100_000  # ratings and plays. With no more than one block of them, a rebuild is quick anyway
MOST_BLOCKS = 64
MOST_DRIFT = 0.02
FEWEST_EVENTS = 200  # fewer could not move a weight


def blocks_for(events: int) -> int:
    return min(1 + events // BLOCK, MOST_BLOCKS)


class News(NamedTuple):
    """What has changed since the last snapshot."""

    listener_ids: Longs  # ascending
    events: int  # ratings and plays that were added, changed or removed
    songs: int  # that were added or changed


class Scope(NamedTuple):
    """A refresh counts everything anew, but fits the slow models only in part, or not at all.

    It finds neighbours and profiles for the listeners who changed, and keeps the rest. It keeps the factors,
    the related songs, the interests and the segments, which a little more listening hardly moves.
    """

    blocks: int = 1
    learns_weights: bool = False
    refreshes: bool = False
    listener_ids: Longs = NO_DATA.listener_ids  # those whom a refresh is for
    drift: float = 0  # the share of the data that has changed since the last rebuild

    @classmethod
    def of(cls, data: Dataset, parameters: Parameters, previous: Snapshot | None, news: News | None) -> Self:
        events = data.public().event_count
        has_weights = previous and previous.weights.suit(events)
        learns = parameters.learns_weights and events >= FEWEST_EVENTS and not has_weights
        if previous and news and events > BLOCK and not learns and _only_grew(previous, data, parameters):
            drift = previous.drift + news.events / events + news.songs / len(data.catalogue.ids)
            if drift <= MOST_DRIFT:
                theirs = np.count_nonzero(np.isin(data.plays.listeners, news.listener_ids))
                return cls(blocks_for(int(theirs)), False, True, news.listener_ids, drift)
        return cls(blocks_for(events), learns)


def _only_grew(previous: Snapshot, data: Dataset, parameters: Parameters) -> bool:
    """What is kept may hold nothing of a listener who left or went private, nor name a song that has gone."""
    songs = previous.catalogue.ids
    return (
        previous.parameters == parameters
        and np.array_equal(songs, data.catalogue.ids[: len(songs)])
        and bool((locate(data.listener_ids, previous.listener_ids) >= 0).all())
        and np.array_equal(previous.private.listener_ids, np.sort(data.private_ids))
    )
