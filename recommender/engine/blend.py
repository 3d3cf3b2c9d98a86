"""`blend`: the signals suggest songs and measure them, and a weighted sum of those measures ranks them."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial

import numpy as np

from .arrays import Flags, Floats, Indices, Longs, locate
from .listener import Listener
from .query import Cause, Evidence, Stage
from .ranking import Proposal
from .shared_taste import SharedTaste
from .signals import SIGNALS, TERMS
from .signals.contract import Pool, Source

LEAST_DEPTH = 10
MOST_CAUSES = 2
TEMPERATURE = 2.0  # flattens the scores, so that a seed has good songs to choose among

_KNEES = np.array([term.knee for term in TERMS.values()], np.float32)[:, None]
_ENDS = np.cumsum([len(signal.terms) for signal in SIGNALS.values()]).tolist()
SPANS = {name: slice(end - len(SIGNALS[name].terms), end) for name, end in zip(SIGNALS, _ENDS, strict=True)}
_SOURCES = np.array([signal.source for signal in SIGNALS.values() for _ in signal.terms])
_CONTEXT_TERMS = np.r_[SPANS["own context"], SPANS["shared context"], SPANS["suitability"]]


class Regime(IntEnum):
    """Each has weights of its own, for new songs and for familiar ones."""

    UNTIMED = 0  # the listener has only ratings and totals, or nothing
    START = 1  # of a sitting
    SITTING = 2


class Opinions:
    """The signals that have anything to say to one listener at one moment."""

    def __init__(self, listener: Listener, compute_support: Callable[[Longs], Floats] | None = None) -> None:
        """`compute_support` replaces that of `SharedTaste`, for the evidence from co-listening."""
        self.listener, self._shared_taste = listener, SharedTaste(listener)
        self._compute_support = compute_support or self._shared_taste.compute_support
        self.signals = {
            name: signal(listener) for name, signal in SIGNALS.items() if signal.applies(listener)
        }
        self.regime = Regime(bool(len(listener.timeline)) + listener.in_sitting)

    def find_candidates(self, allowed: Flags, depth: int = LEAST_DEPTH, ignoring: str = "") -> Pool:
        """Return the songs, ascending, that some signal suggests and that its source has support for."""
        suggestions = [
            (songs, signal.source)
            for name, signal in self.signals.items()
            if name != ignoring
            for songs in signal.suggest(allowed, depth)
        ]
        suggested = np.concatenate([np.empty(0, np.int64), *(songs for songs, _ in suggestions)])
        sources = np.repeat(
            np.array([source for _, source in suggestions], np.int64),
            [len(songs) for songs, _ in suggestions],
        )
        songs, indices = np.unique(suggested, return_inverse=True)
        pool = self.pool(songs)
        is_kept = np.zeros(len(songs), np.bool_)
        is_kept[indices[pool.support[sources, indices] > 0]] = True
        return pool.take(np.flatnonzero(is_kept))

    def pool(self, songs: Longs) -> Pool:
        own = locate(self.listener.own.songs, songs.astype(np.int32))
        support = np.ones((len(Source), len(songs)), np.float32)
        support[Source.CO_LISTENING] = self._compute_support(songs)
        support[Source.POPULARITY] = self._shared_taste.is_common(songs)
        return Pool(songs, self.listener.catalogue.artists(songs), own, support)

    def measure(self, pool: Pool) -> Floats:
        """Term × song, as the weights take them."""
        values = np.zeros((len(TERMS), len(pool.songs)), np.float32)
        for name, signal in self.signals.items():
            values[SPANS[name]] = signal.measure(pool)
        values = np.copysign(np.log1p(np.abs(values) / _KNEES), values)
        values *= pool.support[_SOURCES]
        return values

    def rank(self, pool: Pool, measures: Floats) -> Proposal:
        familiar = pool.own >= 0
        for_new, for_familiar = self.listener.snapshot.weights.values[self.regime]
        terms = measures * np.where(familiar, for_familiar[:, None], for_new[:, None])
        scores = terms.sum(axis=0, dtype=np.float64)
        if self.regime == Regime.UNTIMED and familiar.any() and not familiar.all():
            # Nothing tells how often such a listener returns to a song, so the best of each kind are level.
            # The context's terms are left out of the levelling, which would otherwise cancel them.
            plain = scores - terms[_CONTEXT_TERMS].sum(axis=0)
            scores[familiar] += plain[~familiar].max() - plain[familiar].max() + 0.01
        scores = np.exp((scores - scores.max()) / TEMPERATURE)
        return Proposal(Stage.BLEND, pool.songs, scores, partial(_explain, self, pool, terms))


def depth_for(count: int) -> int:
    """How deep the signals look, for a list of this length."""
    return max(LEAST_DEPTH, count // 3)


def propose(listener: Listener, allowed: Flags, count: int) -> Iterator[Proposal]:
    opinions = Opinions(listener)
    pool = opinions.find_candidates(allowed, depth_for(count))
    if len(pool.songs):
        yield opinions.rank(pool, opinions.measure(pool))


def _explain(opinions: Opinions, pool: Pool, terms: Floats, songs: Indices) -> list[Evidence]:
    """Asks the signals that raised each song most above the rest of the pool."""
    places = pool.songs.searchsorted(songs)
    listed, signals = pool.take(places), list(opinions.signals.values())
    excess = terms[:, places] - terms.mean(axis=1, keepdims=True)
    merits = np.array([excess[SPANS[name]].sum(axis=0) for name in opinions.signals]).T
    # What holds for everyone is asked last.
    orders = np.argsort(np.where([signal.is_personal for signal in signals], -merits, np.inf))
    said: dict[int, list[Cause | None]] = {}
    evidence = []
    for place, (order, merit) in enumerate(zip(orders.tolist(), merits.tolist(), strict=True)):
        causes: list[Cause] = []
        for signal in order:
            if len(causes) == MOST_CAUSES or (
                causes and not (merit[signal] > 0 and signals[signal].is_personal)
            ):
                break
            if not listed.support[signals[signal].source, place]:
                continue
            if signal not in said:
                said[signal] = list(signals[signal].explain(listed))
            if (cause := said[signal][place]) and all(cause.why != other.why for other in causes):
                causes.append(cause)
        evidence.append(Evidence(causes=tuple(causes)))
    return evidence
