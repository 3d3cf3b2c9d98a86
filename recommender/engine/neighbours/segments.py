"""Which segments of the data predict better than all of it (Adomavicius et al. 2005)."""

from itertools import combinations

import numpy as np

from ..arrays import Longs, Reals, Rows, locate, look_up, owners
from ..context import dimensions_in, known, parts, within
from ..history import History
from ..parameters import Parameters
from .behavioural import Neighbourhood
from .kernel import top_products
from .reduction import reduce

FEWEST_RECORDS = 100
MOST_COMPOUNDS = 100
FEWEST_JUDGES, MOST_JUDGES = 5, 500
HELD_OUT = 0.25
DEPTH = 100
CONVINCING = 2.0  # standard errors


def segment_for(segments: Longs, present: int, stated: int) -> int:
    """The most useful selected segment that holds the present context; 0, all data, if none does.

    Once the listener has stated anything, a segment of the clock alone would throw that evidence away.
    """
    holding = (segment for segment in segments.tolist() if within(present, segment))
    return next((segment for segment in holding if not stated or known(segment) & known(stated)), 0)


def select_segments(history: History, song_count: int, taste: Neighbourhood, parameters: Parameters) -> Longs:
    """The segments that beat all data, and their more general selected segments, on songs held out in them.

    The most useful comes first.
    """
    trial = _Trial(history, song_count, taste, parameters)
    rankings, lifts = {0: trial.ranking(0)}, {}
    for segment in candidates(history):
        answers = trial.answers(segment)
        if np.count_nonzero(np.diff(answers.starts)) < FEWEST_JUDGES:
            continue
        ranking = trial.ranking(segment)
        marks = _marks(ranking, answers)
        general = [rankings[part] for part in (0, *parts(segment)) if part in rankings]
        gains = [marks - _marks(rival, answers) for rival in general]
        if all(gain.mean() > CONVINCING * gain.std(ddof=1) / np.sqrt(len(gain)) for gain in gains):
            rankings[segment], lifts[segment] = ranking, gains[0].mean()
    return np.array(sorted(lifts, key=lambda segment: -lifts[segment]), np.int64)


def candidates(history: History) -> list[int]:
    """The single segments with enough records, then the largest compounds of two."""
    contexts, sizes = history.contexts()
    dimensions = dimensions_in(contexts)

    def large(masks: list[int]) -> list[int]:
        found: list[tuple[float, int]] = []
        for mask in masks:
            segments, members = np.unique(contexts & mask, return_inverse=True)
            totals = np.bincount(members, sizes)
            keep = (known(segments) == known(mask)) & (totals >= FEWEST_RECORDS) & (totals < sizes.sum())
            found += zip(totals[keep].tolist(), segments[keep].tolist(), strict=True)
        return [segment for _, segment in sorted(found, reverse=True)]

    return large(dimensions) + large([a | b for a, b in combinations(dimensions, 2)])[:MOST_COMPOUNDS]


class _Trial:
    """A sample of listeners, the judges, each with some songs held out and neighbours found without them."""

    def __init__(
        self, history: History, song_count: int, taste: Neighbourhood, parameters: Parameters
    ) -> None:
        random = np.random.default_rng(0)
        self._history, self._song_count = history, song_count
        connected = np.flatnonzero(np.diff(taste.matrix.starts))
        self._judges = np.sort(random.permutation(connected)[:MOST_JUDGES]).astype(np.int32)
        own = reduce(history, self._judges).points()
        seen = own.where(random.random(len(own.columns)) >= HELD_OUT)
        self._seen = _cells(seen)
        nearest = taste.search.nearest(seen, taste.k, exclude=self._judges)
        self._neighbours, columns = np.unique(nearest.columns, return_inverse=True)
        self._weights = Rows(
            nearest.starts, columns.astype(np.int32), nearest.values**parameters.amplification
        )

    def answers(self, segment: int) -> Rows:
        """The points that each judge gave their held-out songs inside the segment."""
        return self._unseen(reduce(self._history, self._judges, segment=segment).points())

    def ranking(self, segment: int) -> Rows:
        """Each judge's list from their neighbours' records inside the segment."""
        points = reduce(self._history, self._neighbours, segment=segment).points()
        return self._unseen(top_products(self._weights, points, self._song_count, DEPTH))

    def _unseen(self, rows: Rows) -> Rows:
        return rows.where(locate(self._seen, _cells(rows)) < 0)


def _cells(rows: Rows) -> Longs:
    return owners(rows.starts).astype(np.int64) << 32 | rows.columns


def _marks(ranking: Rows, answers: Rows) -> Reals:
    """Discounted gain for each judge who has answers, per answer. A disliked song on the list costs."""
    judges = owners(ranking.starts)
    places = np.arange(len(judges)) - ranking.starts[judges]
    gains = look_up(answers.values, locate(_cells(answers), _cells(ranking))) / np.log2(places + 2)
    asked = np.diff(answers.starts)
    marks: Reals = np.bincount(judges, gains, len(asked))[asked > 0] / np.minimum(asked[asked > 0], DEPTH)
    return marks
