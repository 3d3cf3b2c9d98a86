"""What was played around the songs just played: in the listener's own sittings, and in everyone else's."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Floats, Indices, Longs, Reals, locate
from ..listener import Listener
from ..query import Cause, Why
from ..tally import Tally
from ..timeline import LENGTH
from .contract import Pool, Signal, Source, Term
from .episodes import ANY_SITTING, NEXT, RUN, SITTING, Episodes, recall

TAIL_FADE, EARLIER_SITTING = 0.625, 0.33
MOST_OWN = 300
HOPS = 4  # the likeliest songs, from which related ones are one step further


class Order(Signal):
    doubts: tuple[float, ...]  # by kind: the weight of imagined episodes that had none of the songs

    @classmethod
    def applies(cls, listener: Listener) -> bool:
        return len(listener.timeline) > 0

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        plays = listener.timeline
        self.tail = tail = plays.tail
        in_sitting = len(set(plays.songs[-min(int(plays.current.sum()), 30) :].tolist()))
        weights = TAIL_FADE ** np.arange(len(tail)) * (listener.fans(tail) + 2) ** -0.3
        weights[in_sitting:] *= EARLIER_SITTING
        found = Episodes.join(list(self.episodes(weights.astype(np.float32))))
        self._ranks = found.ranks
        self.totals = (found.totals + self.doubts).astype(np.float32)
        self.tally = Tally(found.songs, *found.weights / self.totals[:, None])

    @abstractmethod
    def episodes(self, weights: Floats) -> Iterator[Episodes]:
        """`weights` are those of the songs of the tail."""

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        for kind, share in ((NEXT, 2), (RUN, 1), (SITTING, 4)):
            yield self.tally.top(kind, share * depth, allowed)

    def after(self, pool: Pool) -> Longs:
        """The song just played that each one followed most, or -1."""
        ranks = self.tally.mainly(RUN, self._ranks, pool.songs)
        return np.where((ranks >= 0) & (self.tail[ranks] != pool.songs), self.tail[ranks], -1)


class OwnOrder(Order):
    terms = (
        Term("next", 0.03, 0.5),
        Term("similar sittings", 0.01, 0.2),
    )
    doubts = (0.3, 0.3, 0.003, 1)

    def episodes(self, weights: Floats) -> Iterator[Episodes]:
        plays = self.listener.timeline
        matches = plays.songs == self.tail[:, None]
        ranks, places = matches.nonzero()
        # The plays that make up the tail are the question, not evidence.
        past = np.flatnonzero(np.append(ranks[1:] == ranks[:-1], False))
        past = past[np.argsort(places[past])[-MOST_OWN:]]
        places, ranks = places[past], ranks[past]
        yield recall(plays.songs, plays.sittings, places, ranks, plays.freshness[places], self.tail, weights)

    def measure(self, pool: Pool) -> Reals:
        return self.tally.at(pool.songs)[[NEXT, SITTING]]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        anchors = self.listener.catalogue.ids(self.after(pool)).tolist()
        return [Cause(Why.OWN_ORDER, anchor=anchor) if anchor else None for anchor in anchors]


class SharedOrder(Order):
    source = Source.CO_LISTENING
    terms = (
        Term("next", 0.02, 0.5),
        Term("similar sittings", 0.003, 0.2),
        Term("any sittings", 0.01, 0.2),
        Term("most similar sitting", 0.003, 0.0),
        Term("its share", 0.01, 0.0),
        Term("one step further", 0.001, 0.2),
    )
    doubts = (1, 1, 0.001, 1)

    def episodes(self, weights: Floats) -> Iterator[Episodes]:
        tail, ones = self.tail, np.ones(len(self.tail), np.float32)
        for part in self.listener.airplay:
            log = part.log
            rows = locate(log.heard, tail)
            places, worth, sources = log.by_song.spread(rows, ones)
            own = log.span(self.listener.moment.listener, LENGTH)
            others = np.flatnonzero((places < own.start) | (places >= own.stop))
            ranks = (sources[others] == rows[:, None]).argmax(axis=0)
            yield recall(log.songs, log.sittings, places[others], ranks, worth[others], tail, weights)

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        likely = self.tally.top(SITTING, HOPS)
        shares = self.tally.at(likely)[SITTING]
        self._further = Tally(*listener.snapshot.related.spread(likely, shares / shares.sum())[:2])

    def suggest(self, allowed: Flags, depth: int) -> Iterator[Indices]:
        yield from super().suggest(allowed, depth)
        yield self._further.top(0, 3 * depth, allowed)

    def measure(self, pool: Pool) -> Sequence[Reals]:
        sums, rarity = self.tally.at(pool.songs), self.rarity(pool)
        nearest = self.tally.greatest(SITTING, pool.songs)
        return [
            sums[NEXT],
            sums[SITTING] * rarity,
            sums[ANY_SITTING] * rarity,
            nearest * self.totals[SITTING],
            nearest,
            *self._further.at(pool.songs),
        ]

    def explain(self, pool: Pool) -> Sequence[Cause | None]:
        before, crowds = self.after(pool), self.listener.crowds
        anchors = self.anchors(before, crowds(pool.songs) & crowds(before))
        return [
            Cause(Why.ORDER, anchor=anchor) if evidence > 0 else None
            for anchor, evidence in zip(anchors, self.tally.at(pool.songs)[SITTING].tolist(), strict=True)
        ]
