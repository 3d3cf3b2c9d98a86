"""Everyone's ratings and plays, sorted and reduced to the forms that the rest of training reads."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Rows, locate
from .dataset import Dataset
from .history import Events, History
from .log import Log
from .neighbours.reduction import reduce
from .snapshot import Private
from .sparse import leading

FAVOURITES = 100


class Tastes(NamedTuple):
    history: History
    summary: History
    private: Private
    stars: Rows  # listener × song, as are the rest
    points: Rows
    favourites: Rows

    @classmethod
    def of(cls, data: Dataset) -> Self:
        history, own = _history(data.public()), _history(hidden := data.private())
        private_ids = np.sort(np.array(data.private_ids, np.int64))
        private = Private(private_ids, own, own.summary(), Log.build(placed_plays(hidden)))
        matrix = reduce(history, np.arange(history.listener_count))
        points = matrix.points()
        favourites = leading(points.where(points.values > 0), FAVOURITES)
        return cls(history, history.summary(), private, matrix.stars(), points, favourites)

    @property
    def likes(self) -> Rows:
        return self.points.where(self.points.values > 0)


def placed_plays(data: Dataset) -> Events:
    """With listeners by id and songs by place."""
    plays = _renumber(data, data.plays)
    return plays._replace(listeners=data.listener_ids[plays.listeners])


def _history(data: Dataset) -> History:
    return History.collect(_renumber(data, data.ratings), _renumber(data, data.plays), len(data.listener_ids))


def _renumber(data: Dataset, events: Events) -> Events:
    listeners = locate(data.listener_ids, events.listeners)
    songs = locate(data.catalogue.ids, events.records["song"])
    listed = (listeners >= 0) & (songs >= 0)
    records = events.records.compress(listed)
    records["song"] = songs[listed]
    return Events(listeners[listed], records)
