"""The choices that learning offers. They stand apart so that naming one does not load the compiler."""

from enum import StrEnum


class Learner(StrEnum):
    CHOW_LIU = "chow-liu"
    MARKOV = "markov"
    HILL_CLIMBING = "hill-climbing"


class Score(StrEnum):
    """How a structure's fit to N observations is weighed against its size."""

    BIC = "bic"  # the log-likelihood, which is −N × the entropy, less ½ log N for each parameter
    HANNAN_QUINN = "hannan-quinn"  # less only log log N, so an interaction shows in a smaller sample
    BDEU = "bdeu"  # the log marginal likelihood under the Dirichlet prior
