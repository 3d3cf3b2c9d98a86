"""Songs that go with those on the listener's mind: by listening here, and by Last.fm's similar tracks."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Indices, Longs, Reals, Rows, best
from ..listener import Listener
from ..log import days_since
from ..query import Cause, Why
from ..tally import Tally, is_among
from .contract import Pool, Signal, Source, Term

TAIL_FADE = 0.7
MOST_DISLIKES = 30


class Linked(Signal):
    """Follows links from the songs liked lately, from those just played, and from the latest dislikes."""

    @staticmethod
    @abstractmethod
    def links(listener: Listener) -> Rows:
        """Song × song."""

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(cls.links(listener).columns) > 0 and len(listener.own.songs) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        links, tail = self.links(listener), listener.timeline.tail
        songs, weights, self._sources = links.spread(*listener.lately)
        self._lately = Tally(songs, weights)
        self._just_now = Tally(*links.spread(tail, TAIL_FADE ** np.arange(len(tail)))[:2])

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield self._lately.top(0, 5 * depth, allowed)
        yield self._just_now.top(0, depth, allowed)

    def measure(self, pool: Pool) -> Sequence[Reals]:
        lately, just_now = self._lately.at(pool.songs)[0], self._just_now.at(pool.songs)[0]
        ratings, disliked = self.listener.ratings, self.listener.disliked
        if not len(disliked):
            return [lately, just_now, np.zeros_like(lately)]
        ratings = ratings.compress(is_among(ratings["song"], disliked))
        latest = ratings[best(ratings["time"].astype(np.float64), MOST_DISLIKES)]
        weights = 1 / np.sqrt(1 + days_since(latest["time"], self.listener.moment.at))
        shunned = Tally(*self.links(self.listener).spread(latest["song"], weights)[:2])
        return [lately, just_now, shunned.at(pool.songs)[0]]

    def sources(self, pool: Pool) -> Longs:
        """The song liked lately that links most to each one, or -1."""
        return self._lately.mainly(0, self._sources, pool.songs)


class Related(Linked):
    source = Source.CO_LISTENING
    terms = (Term("lately", 0.0005, 0.3), Term("just now", 0.01, 0.1), Term("dislikes", 0.03, -0.7))

    @staticmethod
    def links(listener: Listener) -> Rows:
        return listener.snapshot.related

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        sources = self.sources(pool)
        anchors = self.anchors(sources, self.listener.crowds(pool.songs) & self.listener.crowds(sources))
        is_new = (pool.own < 0) & (sources >= 0)  # that a known song goes with other known ones says nothing
        return [
            Cause(Why.RELATED, anchor=anchor) if anchor or new else None
            for anchor, new in zip(anchors, is_new.tolist(), strict=True)
        ]


class Similars(Linked):
    terms = (Term("lately", 0.005, 0.5), Term("just now", 0.1, 0.5), Term("dislikes", 0.3, -0.7))

    @staticmethod
    def links(listener: Listener) -> Rows:
        return listener.snapshot.similars

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        anchors = self.listener.catalogue.ids(self.sources(pool)).tolist()
        return [Cause(Why.SIMILAR, anchor=anchor) if anchor else None for anchor in anchors]
