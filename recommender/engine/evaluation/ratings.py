"""Cross-validation of predicted stars, trained and asked as the product does it."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from ..answers import predict
from ..arrays import Flags, Indices, Longs, Reals
from ..dataset import NO_DATA, Dataset
from ..history import Events
from ..neighbours.prediction import MIDDLING_STARS
from ..parameters import DEFAULTS, Parameters
from ..query import Algorithm, Moment
from ..training import prepare
from .intervals import Estimate, mean_interval, ratio_interval

# The others predict as the blend does.
PREDICTORS = (Algorithm.BLEND, Algorithm.CONTEXT_KNN, Algorithm.TOP_RATED)


class Folding(StrEnum):
    PAIRS = "pair-grouped"  # a listener's ratings of one song stay together, so none gives another away
    RANDOM = "random"


def assign_folds(ratings: Events, folding: Folding, count: int = 5, seed: int = 0) -> Longs:
    """The fold of each rating."""
    groups = np.arange(len(ratings.records))
    if folding == Folding.PAIRS:
        groups = np.unique(ratings.listeners << 32 | ratings.records["song"], return_inverse=True)[1]
    folds: Longs = np.random.default_rng(seed).permutation(groups.max(initial=-1) + 1)[groups] % count
    return folds


def without_context(data: Dataset) -> Dataset:
    ratings, plays = data.ratings.records.copy(), data.plays.records.copy()
    ratings["context"] = ratings["stated"] = plays["context"] = 0
    return data._replace(
        ratings=data.ratings._replace(records=ratings), plays=data.plays._replace(records=plays)
    )


def errors(
    data: Dataset,
    folds: Indices,
    predictors: Sequence[Algorithm] = PREDICTORS,
    parameters: Parameters = DEFAULTS,
) -> dict[Algorithm, Reals]:
    """By predictor: for each rating, the stars predicted from the other folds less those given.

    A rating of fold -1 is only learned from, and has no error.
    """
    found: dict[Algorithm, Reals] = {name: np.empty(len(folds)) for name in predictors}
    data = data._replace(plays=NO_DATA.plays)  # stars are predicted from stars alone
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        # Profiles predict no stars, and none is learned for a reference listener.
        seen = data._replace(ratings=data.ratings.where(~held), reference_ids=data.listener_ids.tolist())
        snapshot = prepare(seen, parameters)
        for moment, places in _questions(data.ratings, held):
            asked = data.ratings.records[places]
            for name in predictors:
                stars = predict(snapshot, moment, asked["song"].astype(np.int64), name)
                found[name][places] = [value or MIDDLING_STARS for value in stars] - asked["stars"]
    return {name: own[folds >= 0] for name, own in found.items()}


def rmse(errors: Reals, listeners: Indices) -> Estimate:
    """With its 95% interval, from a bootstrap over listeners."""
    return Estimate(*np.sqrt(mean_interval(errors**2, listeners)).tolist())


def rmse_ratio(ours: Reals, theirs: Reals, listeners: Indices) -> Estimate:
    """One RMSE over another on the same ratings: far more certain than either alone."""
    return Estimate(*np.sqrt(ratio_interval(ours**2, theirs**2, listeners)).tolist())


def _questions(ratings: Events, held: Flags) -> list[tuple[Moment, list[int]]]:
    """The held-out ratings, grouped by listener and context so that each group takes one request."""
    groups: dict[tuple[int, int, int], list[int]] = {}
    listeners, records = ratings.where(held)
    keys = zip(listeners.tolist(), records["context"].tolist(), records["stated"].tolist(), strict=True)
    for place, key in zip(np.flatnonzero(held).tolist(), keys, strict=True):
        groups.setdefault(key, []).append(place)
    times = ratings.records["time"]
    return [
        (Moment(listener=listener, at=int(times[places].max()), context=context, stated=stated), places)
        for (listener, context, stated), places in groups.items()
    ]
