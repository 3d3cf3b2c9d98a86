"""From samples to a network (sections 3 to 5): choose a structure, then fit it."""

from math import inf, log

from .bayesian import BayesianNetwork
from .chordal_search import search_chordal_graphs
from .chow_liu import dependence_tree
from .fitting import fit
from .hill_climbing import climb
from .options import Learner, Score
from .samples import Columns, Samples
from .scores import Scorer
from .target import FAVOUR, Target

__all__ = ["Learner", "Samples", "Score", "learn", "naive_bayes"]

PRIOR = 4.0


def learn(
    samples: Samples,
    learner: Learner,
    *,
    target: int | None = None,
    prior: float = PRIOR,
    backoff: float = 0,
    favour: float = FAVOUR,
    score: Score | None = None,
) -> BayesianNetwork:
    """A network that explains the samples, and in which no probability is 0.

    A `target` is the variable to be predicted: learning starts with an edge from it to every other that
    varies, credits each with `favour` nats, and never leaves it without one.
    `prior` and `backoff` smooth the tables, as `fit` tells. The
    `score` is BIC by default, or Hannan–Quinn with a target. A Chow–Liu tree without a target needs none.
    """
    columns = _checked(samples, target, prior)
    if learner == Learner.CHOW_LIU and target is None:
        scorer = Scorer.of(columns)
    else:
        scorer = _scorer(columns, score or (Score.BIC if target is None else Score.HANNAN_QUINN), prior)
    goal = Target.of(target, scorer.seen, favour)
    parents = dependence_tree(scorer, goal)  # Chow and Liu's answer, and where both searches start
    match Learner(learner):
        case Learner.MARKOV:
            parents = search_chordal_graphs(scorer, parents, goal)
        case Learner.HILL_CLIMBING:
            parents = climb(scorer, parents, goal)
    return fit(columns, parents, prior, target, backoff)


def naive_bayes(samples: Samples, target: int, *, prior: float = PRIOR) -> BayesianNetwork:
    """The baseline, in which the target is the only parent of every other variable."""
    variables = range(len(samples.cardinalities))
    parents = tuple(() if variable == target else (int(target),) for variable in variables)
    return fit(_checked(samples, target, prior), parents, prior)


def _checked(samples: Samples, target: int | None, prior: float) -> Columns:
    if target is not None and not 0 <= target < len(samples.cardinalities):
        raise ValueError(f"The samples have no variable {target}.")
    if not 0 < prior < inf:
        raise ValueError("The prior must be positive.")
    return Columns.of(samples)


def _scorer(columns: Columns, score: Score, prior: float) -> Scorer:
    size = max(columns.weights.sum(), 3)  # below e, a penalty would turn into a reward
    match Score(score):
        case Score.BIC:
            return Scorer.of(columns, penalty=log(size) / 2)
        case Score.HANNAN_QUINN:
            return Scorer.of(columns, penalty=log(log(size)))
        case Score.BDEU:
            return Scorer.of(columns, prior=prior)
