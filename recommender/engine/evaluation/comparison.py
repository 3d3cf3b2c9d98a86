"""Every algorithm, on whatever a data set can show: its later sittings, its hidden likes, its stars."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Longs
from ..dataset import Dataset
from ..holdout import Question, split_at_random, split_by_time
from ..query import Algorithm, Mode, Query
from ..training import train
from . import ratings
from .intervals import Estimate
from .lists import Marks, mark, served

HELD_OUT = 0.2
MOST_HELD_OUT = 100_000  # plays
MOST_RATINGS, ONE_FOLD = 100_000, 20_000
FEWEST_QUESTIONS, FEWEST_RATINGS = 10, 50


class Row(NamedTuple):
    algorithm: str
    accuracy: Estimate
    against_blend: Estimate  # paired, and so far more certain than the two figures are
    at_start: float | None = None
    coverage: float | None = None
    variety: float | None = None


class Table(NamedTuple):
    split: str
    measure: str
    questions: int
    rows: list[Row]


def compare(data: Dataset, most_questions: int, threads: int = 1) -> Iterator[Table]:
    """`most_questions` limits the sittings, and the listeners, that lists are asked for."""
    known, later = split_by_time(data, HELD_OUT, MOST_HELD_OUT)
    if len(cuts := later.cuts(most_questions)) >= FEWEST_QUESTIONS:
        yield from _lists("later sittings", known, data, later.askers(cuts), later.questions(cuts), threads)
    known, hidden = split_at_random(data, HELD_OUT, most_questions, seed=1)
    if len(questions := list(hidden.questions())) >= FEWEST_QUESTIONS:
        yield from _lists("hidden likes", known, data, hidden.askers, questions, threads)
    if len(data.ratings.records) >= FEWEST_RATINGS:
        yield from (_stars(data, folding) for folding in ratings.Folding)


def _stars(data: Dataset, folding: ratings.Folding) -> Table:
    if (count := len(data.ratings.records)) > MOST_RATINGS:  # one fold tells enough
        folds = np.where(ratings.assign_folds(data.ratings, folding, count // ONE_FOLD), -1, 0)
    else:
        folds = ratings.assign_folds(data.ratings, folding)
    errors = ratings.errors(data, folds)
    blend, listeners = errors[Algorithm.BLEND], data.ratings.listeners[folds >= 0]
    rows = [
        Row(name, ratings.rmse(own, listeners), ratings.rmse_ratio(own, blend, listeners))
        for name, own in errors.items()
    ]
    return Table(f"{folding} folds", "RMSE", len(listeners), rows)


def _lists(
    split: str, known: Dataset, data: Dataset, askers: Longs, questions: Iterable[Question], threads: int
) -> Iterator[Table]:
    bystanders = np.setdiff1d(data.listener_ids, askers)
    snapshot = train(known._replace(reference_ids=bystanders.tolist()), threads=threads)
    rankers = {name: served(snapshot, Query(algorithm=name)) for name in Algorithm}
    # Question by question, since the recent plays that they carry have arrays as long as the catalogue.
    marked = [{name: mark([question], rankers[name]) for name in Algorithm} for question in questions]
    for mode in Mode:
        if not (asked := [each for each in marked if mode in each[Algorithm.BLEND]]):
            continue
        marks = {name: Marks.join([each[name][mode] for each in asked]) for name in Algorithm}
        blend = marks[Algorithm.BLEND]
        rows = [
            Row(
                name,
                own.accuracy(),
                own.against(blend),
                own.accuracy_at_start(),
                own.coverage(data.catalogue),
                own.variety(data.catalogue),
            )
            for name, own in marks.items()
        ]
        yield Table(f"{split}, {mode}", "NDCG@10", len(blend.gains), rows)
