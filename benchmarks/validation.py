"""What the engine's parameters are worth on validation data. The test splits are never read here."""

import argparse
from pathlib import Path
from typing import Any

from benchmarks import splits
from benchmarks.datasets import DEFAULT_DATA
from recommender.engine.dataset import Dataset
from recommender.engine.evaluation import ratings
from recommender.engine.evaluation.lists import mark, served
from recommender.engine.neighbours.similarity import Measure
from recommender.engine.parameters import DEFAULTS, Parameters
from recommender.engine.query import Algorithm, Query
from recommender.engine.training import train

SITTINGS = 1_000
Trials = dict[str, list[Any]]
LIST_TRIALS: dict[Algorithm, Trials] = {
    Algorithm.BLEND: {
        "factors": [48],
        "confidence": [2, 7],
        "penalty": [20, 90],
        "steadiness": [5, 100],
    },
    Algorithm.CONTEXT_KNN: {
        "measure": [Measure.CORATED_COSINE, Measure.PEARSON],
        "neighbours": [25, 50, 200],
        "amplification": [0, 0.5, 2],
    },
}
STAR_TRIALS: Trials = {"nearest_raters": [5], "shrinkage": [1, 3, 30], "damping": [2, 15]}


def variations(trials: Trials) -> dict[str, Parameters]:
    return {"defaults": DEFAULTS} | {
        f"{name} = {getattr(value, 'name', value)}": DEFAULTS._replace(**{name: value})
        for name, values in trials.items()
        for value in values
    }


def report_lists(known: Dataset) -> None:
    split = splits.split(known, SITTINGS, seed=1)
    for algorithm, trials in LIST_TRIALS.items():
        print(f"{algorithm}, NDCG@10")
        for label, parameters in variations(trials).items():
            marks = mark(
                split.questions, served(train(split.known, parameters, threads=2), Query(algorithm=algorithm))
            )
            print(
                f"  {label:28}",
                *(f"{mode} {found.gains.mean():.4f}" for mode, found in marks.items()),
                flush=True,
            )


def report_stars(known: Dataset) -> None:
    print(f"{Algorithm.CONTEXT_KNN}, RMSE")
    folds = ratings.assign_folds(known.ratings, ratings.Folding.PAIRS, seed=1)
    for label, parameters in variations(STAR_TRIALS).items():
        (errors,) = ratings.errors(known, folds, [Algorithm.CONTEXT_KNN], parameters).values()
        print(f"  {label:28} {ratings.rmse(errors, known.ratings.listeners).value:.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=splits.LOADERS)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of public data sets")
    options = parser.parse_args()
    known = splits.load(options.set, options.data, 0).known
    (report_stars if len(known.ratings.records) else report_lists)(known)


if __name__ == "__main__":
    main()
