"""Time network learning and inference against pyAgrum, check that they agree, and print Markdown tables."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyagrum

from benchmarks.timing import best_times, parse_options, shown
from recommender.engine.networks.bayesian import BayesianNetwork, Parents
from recommender.engine.networks.factors import Doubles
from recommender.engine.networks.inference import JunctionTree
from recommender.engine.networks.learning import Learner, Samples, learn
from tests.engine.networks.specimens import (
    bic,
    draw,
    random_network,
    read_bif,
    to_pyagrum,
    with_random_tables,
)

# Relevance, which is variable 0; twelve tags; and seven bands or dimensions of context.
PROFILE_CARDINALITIES = (2, *[2] * 12, 3, 3, 4, 4, 5, 7, 8)
SONGS = 100_000
LOOPED_SONGS = 1_000
MISSING_SHARE = 0.2


def their_learner(samples: Samples, truth: BayesianNetwork) -> Any:
    """pyAgrum's greedy search under BIC, with the samples already read."""
    header = ",".join(f"v{variable}" for variable in range(len(samples.cardinalities)))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "samples.csv"
        np.savetxt(path, samples.values, "%d", ",", header=header, comments="")
        learner = pyagrum.BNLearner(str(path), to_pyagrum(truth))
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useSmoothingPrior(1e-6)  # without any, it refuses to fit a table that has an empty row
    learner.setNumberOfThreads(1)
    return learner


def their_parents(network: Any) -> Parents:
    return tuple(tuple(network.parents(variable)) for variable in range(network.size()))


def compare_on_alarm(alarm: BayesianNetwork, seeds: int, rounds: int) -> None:
    print_header("Alarm, 5,000 samples", "BIC", "pyAgrum's BIC", "Better by")
    for seed in range(seeds):
        samples = draw(np.random.default_rng(seed), alarm, 5_000)
        contenders = {
            "musicrec": partial(learn, samples, Learner.HILL_CLIMBING),
            "pyAgrum": their_learner(samples, alarm).learnBN,
        }
        seconds, results = best_times(contenders, rounds)
        ours = bic(samples, results["musicrec"].parents)
        theirs = bic(samples, their_parents(results["pyAgrum"]))
        margin = (ours - theirs) / abs(theirs)
        quality = f"{ours:,.0f}", f"{theirs:,.0f}", f"{margin:+.2%}"
        print_row(f"Seed {seed}", seconds["musicrec"], seconds["pyAgrum"], *quality)
        if margin < -0.005:
            raise SystemExit("Our BIC is more than 0.5% worse than pyAgrum's.")


def simulated_taste(rng: np.random.Generator) -> BayesianNetwork:
    """Attributes that depend on one another, and every other one on relevance too."""
    attributes = random_network(rng, PROFILE_CARDINALITIES[1:], max_parents=1).parents
    parents = [(0,) * (index % 2) + tuple(p + 1 for p in own) for index, own in enumerate(attributes)]
    return with_random_tables(rng, PROFILE_CARDINALITIES, ((), *parents))


def compare_on_profile(samples: Samples, truth: BayesianNetwork, rounds: int) -> None:
    print_header("A profile, {} × {}".format(*samples.values.shape))
    contenders = {f"`{learner}`": partial(learn, samples, learner, target=0) for learner in Learner}
    seconds, _ = best_times(contenders | {"pyAgrum": their_learner(samples, truth).learnBN}, rounds)
    for name in contenders:
        print_row(name, seconds[name], seconds["pyAgrum"])


def compare_ranking(network: BayesianNetwork, songs: Samples, rng: np.random.Generator, rounds: int) -> None:
    evidence = np.where(rng.random(songs.values.shape) < MISSING_SHARE, np.int8(-1), songs.values)
    evidence[:, 0] = -1
    known = [{v: s for v, s in enumerate(row) if s >= 0} for row in evidence[:LOOPED_SONGS].tolist()]

    def loop(engine: Any) -> list[list[float]]:
        answers = []
        for states in known:
            engine.setEvidence(states)
            engine.makeInference()
            answers.append(engine.posterior(0).tolist())
        return answers

    contenders: dict[str, Any] = {"musicrec": lambda: JunctionTree(network).posteriors(0, evidence)}
    twin = to_pyagrum(network)
    for method in (pyagrum.LazyPropagation, pyagrum.VariableElimination):
        engine = method(twin)
        engine.setNumberOfThreads(1)
        engine.addTarget(0)
        contenders[method.__name__] = partial(loop, engine)
    seconds, results = best_times(contenders, rounds)
    ours = results.pop("musicrec")[:LOOPED_SONGS]

    print_header(f"Ranking {SONGS:,} songs (pyAgrum: {LOOPED_SONGS:,}, scaled up)")
    for peer, theirs in results.items():
        check_agreement(ours, theirs, peer)
        print_row(peer, seconds["musicrec"], seconds[peer] * SONGS / LOOPED_SONGS)


def time_one_question(network: BayesianNetwork, rounds: int) -> None:
    """What a web request pays: it starts from the stored network."""
    twin, evidence = to_pyagrum(network), {1: 1, 19: 0}

    def with_pyagrum() -> Any:
        engine = pyagrum.LazyPropagation(twin)
        engine.setEvidence(evidence)
        return engine.posterior(0).tolist()

    contenders = {"musicrec": lambda: JunctionTree(network).posterior(0, evidence), "pyAgrum": with_pyagrum}
    seconds, results = best_times(contenders, rounds)
    check_agreement(results["musicrec"], results["pyAgrum"], "LazyPropagation")
    print_header("One question, from a new junction tree")
    print_row("LazyPropagation", seconds["musicrec"], seconds["pyAgrum"])


def check_agreement(ours: Doubles, theirs: Any, peer: str) -> None:
    gap = np.abs(ours - theirs).max()
    if not gap <= 1e-9:
        raise SystemExit(f"Our posteriors differ from those of {peer} by up to {gap:.2g}.")


def print_header(title: str, *more: str) -> None:
    print("\n|", " | ".join([title, "musicrec", "pyAgrum", "Lead", *more]), "|")
    print("|---" + "|--:" * (3 + len(more)) + "|")


def print_row(name: str, ours: float, theirs: float, *more: str) -> None:
    times = [shown(time) for time in (ours, theirs)]
    print("|", " | ".join([name, *times, f"{theirs / ours:.1f}×", *more]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many samples of Alarm to learn from")
    options = parse_options(parser)

    pyagrum.setNumberOfThreads(1)
    rng = np.random.default_rng(0)
    taste = simulated_taste(rng)
    judgements = draw(rng, taste, 300)
    profiles = {learner: learn(judgements, learner, target=0) for learner in Learner}
    JunctionTree(taste).posterior(0, {})  # with the line above, compiles everything before the clock starts

    compare_on_alarm(read_bif(options.data / "networks" / "alarm.bif"), options.seeds, options.rounds)
    compare_on_profile(judgements, taste, options.rounds)
    compare_ranking(profiles[Learner.CHOW_LIU], draw(rng, taste, SONGS), rng, options.rounds)
    time_one_question(profiles[Learner.CHOW_LIU], options.rounds)


if __name__ == "__main__":
    main()
