"""Learns the blend's weights from held-out questions, starting from earlier ones.

The model is a softmax over each question's pool, with a normal prior around the earlier weights. A term that
never varies within a pool has no say in the likelihood, so its weight stays where it was. No weight takes
the opposite sign to its term's prior: terms overlap, and one that speaks for a song must not lower it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .arrays import Flags, Floats, Reals
from .blend import Opinions, Regime
from .holdout import DISCOUNTS, Question
from .listener import Listener
from .query import Query
from .rules import eligible
from .signals import TERMS
from .snapshot import Snapshot

MOST_STEPS, SETTLED = 20, 0.3
SIGNS = np.sign([term.prior for term in TERMS.values()])


class Lesson(NamedTuple):
    """One question in one mode, with a row for each song of the pool."""

    regime: Regime
    terms: Floats
    familiar: Flags
    right: Flags
    weight: float  # of each right answer, so that every question counts as it does in NDCG


def lessons(snapshot: Snapshot, questions: Iterable[Question]) -> list[Lesson]:
    found = []
    for question in questions:
        listener = Listener(snapshot, question.moment)
        opinions = Opinions(listener)
        suggested = {
            mode: opinions.find_candidates(eligible(listener, Query(mode=mode))[0]).songs
            for mode in question.answers
        }
        right = {
            mode: np.isin(listener.catalogue.ids(songs), question.answers[mode])
            for mode, songs in suggested.items()
        }
        if not (useful := [mode for mode in suggested if right[mode].any()]):
            continue
        pool = opinions.pool(np.unique(np.concatenate([suggested[mode] for mode in useful])))
        terms = opinions.measure(pool).T
        for mode in useful:
            rows = pool.songs.searchsorted(suggested[mode])
            weight = 1 / DISCOUNTS[: len(question.answers[mode])].sum()
            found.append(Lesson(opinions.regime, terms[rows], pool.own[rows] >= 0, right[mode], weight))
    return found


def learn(taught: Sequence[Lesson], prior: Floats, steadiness: float) -> Floats:
    """Regime × (new, familiar) × term."""
    weights = prior.copy()
    for regime in Regime:
        if own := [lesson for lesson in taught if lesson.regime == regime]:
            weights[regime] = fit(own, prior[regime], steadiness)
    return weights


def fit(taught: Sequence[Lesson], prior: Floats, steadiness: float) -> Floats:
    """The weights of greatest posterior, by Newton's method. With one row of them, all songs share it."""
    sizes = np.array([len(lesson.right) for lesson in taught])
    starts, holders = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(taught)), sizes)
    kinds = np.concatenate([lesson.familiar for lesson in taught]) * (len(prior) - 1)
    rows = [np.flatnonzero(kinds == kind) for kind in range(len(prior))]
    terms = np.concatenate([lesson.terms for lesson in taught])
    blocks = [terms[part] for part in rows]
    right = np.concatenate([lesson.right * lesson.weight for lesson in taught])
    masses = np.add.reduceat(right, starts)

    def judge(weights: Reals) -> tuple[float, Reals]:
        """The loss, and each row's share of its question's right answers as the weights expect it."""
        scores = np.empty(len(right))
        for part, block, own in zip(rows, blocks, weights, strict=True):
            scores[part] = block @ own.astype(np.float32)
        scores -= np.maximum.reduceat(scores, starts)[holders]
        totals = np.add.reduceat(odds := np.exp(scores), starts)
        loss = masses @ np.log(totals) - right @ scores + steadiness / 2 * np.square(weights - prior).sum()
        return float(loss), odds * (masses / totals)[holders]

    weights, width = prior.astype(np.float64), prior.shape[1]
    loss, expected = judge(weights)
    for _ in range(MOST_STEPS):
        gradient, curvature, means = steadiness * (weights - prior), steadiness * np.eye(prior.size), []
        for kind, (part, block) in enumerate(zip(rows, blocks, strict=True)):
            shares, span = expected[part].astype(np.float32), slice(kind * width, (kind + 1) * width)
            gradient[kind] += (shares - right[part].astype(np.float32)) @ block
            curvature[span, span] += (block * shares[:, None]).T @ block
            means.append(
                csr_array((shares, (holders[part], np.arange(len(part)))), (len(taught), len(part))) @ block
            )
        centres = np.hstack(means, dtype=np.float64)
        curvature -= centres.T @ (centres / masses[:, None])
        # Weights that are pressed against zero stay there.
        free = np.flatnonzero((weights != 0) | (SIGNS * gradient <= 0))
        step = np.zeros(prior.shape)
        step.flat[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient.flat[free])
        if np.vdot(step, gradient) < SETTLED:
            break
        while True:
            moved = np.where(SIGNS * (weights - step) < 0, 0, weights - step)
            if (trial := judge(moved))[0] <= loss or np.abs(step).max() < 1e-6:
                break
            step /= 2
        weights, (loss, expected) = moved, trial
    return weights.astype(np.float32)
