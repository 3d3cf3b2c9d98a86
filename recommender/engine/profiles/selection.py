"""Chooses the attributes that say most about one listener's judgements."""

from math import log

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ..arrays import Flags, Reals, best, sum_by
from ..context import BITS, dimensions_in
from ..features import BANDINGS, SongFeatures, States
from .attributes import OTHER, Attribute, Kind, observe
from .judgements import Judgements

CANDIDATE_TAGS = 60
MOST_DIMENSIONS = 3
FAINT = 0.15  # as a share of the most that any feature tells
TINY = 1e-9  # a weight below this is rounding error


def select_attributes(
    judged: Judgements, sample: Judgements, features: SongFeatures, most_tags: int
) -> tuple[list[Attribute], States]:
    """The attributes, and their values in `sample`, which is `judged` with its contrast.

    A tag that is liked in one context and disliked in another says nothing by itself. So each feature is
    also scored with the sample split by each context value, and a value is kept if that split adds to any
    feature. The values of a dimension that add nothing become `OTHER`.
    """
    tags, uses = np.unique(features.tags.take(judged.songs).columns, return_counts=True)
    traits = [Attribute(Kind.BAND, place) for place in range(len(BANDINGS))]
    traits += [Attribute(Kind.TAG, tag) for tag in tags[best(uses.astype(float), CANDIDATE_TAGS)].tolist()]
    dimensions = [
        Attribute(Kind.CONTEXT, mask.bit_length() // BITS - 1) for mask in dimensions_in(judged.contexts)
    ]
    values = observe(traits, features, sample.songs, 0)
    situations = observe(dimensions, features, sample.songs, sample.contexts)

    columns, numbers = np.nonzero((situations[:, :, None] == np.arange(OTHER)).any(axis=0))
    strata = np.ones((len(values), 1 + len(columns)), bool)
    strata[:, 1:] = situations[:, columns] == numbers
    price = log(max(float(sample.weights.sum()), 2)) / 2
    information = _scores(values, sample.relevant, sample.weights, strata, price)
    alone, split = information[0], information[1:]
    # The best of many splits looks good by chance: the extended BIC charges for that.
    added = (split - np.maximum(alone, 0)).max(axis=1) - log(max(split.size, 1)) / 2
    worth = sum_by(columns, np.maximum(added, 0), len(dimensions))
    kept_dimensions = [column for column in best(worth, MOST_DIMENSIONS).tolist() if worth[column] > 0]
    kept = (added > 0) & np.isin(columns, kept_dimensions)
    for column in kept_dimensions:
        situations[~np.isin(situations[:, column], numbers[kept & (columns == column)]), column] = OTHER

    scores = np.vstack([alone, split[kept]]).max(axis=0)
    varied = np.flatnonzero((values != values[0]).any(axis=0))
    bands, labels = varied[varied < len(BANDINGS)], varied[varied >= len(BANDINGS)]
    # Beside a strong tag, those that do not pay for themselves are more likely noise than taste.
    labels = labels[scores[labels] + price >= min(2 * price, FAINT * (scores.max() + price))]
    kept_traits = [*bands.tolist(), *labels[best(scores[labels], most_tags)].tolist()]
    attributes = [dimensions[column] for column in kept_dimensions] + [
        traits[column] for column in kept_traits
    ]
    return attributes, np.hstack([situations[:, kept_dimensions], values[:, kept_traits]])


@njit(nogil=True, cache=True)
def _scores(values: States, relevant: Flags, weights: Reals, strata: Flags, price: float) -> Reals:
    """Stratum × column: the information inside the stratum plus that outside it. Stratum 0 is everything."""
    counts = np.zeros((strata.shape[1], values.shape[1], values.max() + 2, 2))
    for row in range(len(values)):
        for stratum in range(strata.shape[1]):
            if strata[row, stratum]:
                for column in range(values.shape[1]):
                    counts[stratum, column, values[row, column] + 1, int(relevant[row])] += weights[row]
    outside = counts[0] - counts
    scores = np.empty(counts.shape[:2])
    for stratum in range(len(scores)):
        for column in range(values.shape[1]):
            scores[stratum, column] = _information(counts[stratum, column], price)
            scores[stratum, column] += _information(outside[stratum, column], price)
    return scores


@register_jitable
def _information(counts: Reals, price: float) -> float:
    """What a value × relevance table tells of relevance, in nats, less a price for each parameter."""
    nats, noes, yeses, values = 0.0, 0.0, 0.0, 0
    for value in range(len(counts)):
        no, yes = counts[value, 0], counts[value, 1]
        if no + yes > TINY:
            nats -= _uncertainty(no, yes)
            noes, yeses, values = noes + no, yeses + yes, values + 1
    return nats + _uncertainty(noes, yeses) - price * max(values - 1, 0)


@register_jitable
def _uncertainty(no: float, yes: float) -> float:
    """Entropy, times the weight."""
    return no * log(1 + yes / no) + yes * log(1 + no / yes) if min(no, yes) > TINY else 0.0
