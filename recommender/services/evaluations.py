"""Compares the algorithms on this instance's data, and keeps the result."""

import os
from collections.abc import Callable
from math import isfinite
from typing import Any

from recommender.engine.evaluation.comparison import FEWEST_QUESTIONS, FEWEST_RATINGS, Row, Table, compare
from recommender.engine.evaluation.intervals import Estimate
from recommender.models import Evaluation
from recommender.selectors import dataset

QUESTIONS = 1_000
KEPT = 50


class TooLittleDataError(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"Too little to go on. It takes {FEWEST_RATINGS} ratings, or {FEWEST_QUESTIONS // 2} "
            "sittings of three plays or more in the last fifth of the listening."
        )


def evaluate(
    questions: int = QUESTIONS, on_table: Callable[[dict[str, Any]], object] | None = None
) -> Evaluation:
    tables = []
    for table in compare(dataset.read(), questions, os.cpu_count() or 1):
        tables.append(_plain(table))
        if on_table:
            on_table(tables[-1])
    if not tables:
        raise TooLittleDataError
    evaluation = Evaluation.objects.create(tables=tables)
    Evaluation.objects.filter(pk__lte=evaluation.pk - KEPT).delete()
    return evaluation


def _plain(value: Any) -> Any:
    if isinstance(value, Table | Row | Estimate):
        return {name: _plain(inner) for name, inner in value._asdict().items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not isfinite(value) else value
