"""The test splits of the public data sets. What a split leaves known is all that tuning may read."""

from pathlib import Path
from typing import NamedTuple

from benchmarks import played_sets, rated_sets
from recommender.engine.dataset import Dataset
from recommender.engine.evaluation.comparison import HELD_OUT
from recommender.engine.holdout import Question, split_at_random, split_by_time

LOADERS = {
    "30Music": played_sets.thirty_music,
    "Last.fm 1K": played_sets.lastfm,
    "HetRec": played_sets.hetrec,
    "InCarMusic": rated_sets.in_car_music,
    "SiTunes": rated_sets.situnes,
    "Amazon": rated_sets.amazon,
}


class Split(NamedTuple):
    whole: Dataset
    known: Dataset
    questions: list[Question]


def split(data: Dataset, sittings: int = 3_000, seed: int = 0) -> Split:
    """By time where there are timed plays, and otherwise at random. Split `known` again to validate."""
    if data.plays.records["time"].any():
        known, later = split_by_time(data, HELD_OUT)
        return Split(data, known, list(later.questions(later.cuts(sittings, seed))))
    known, hidden = split_at_random(data, HELD_OUT, seed=seed)
    return Split(data, known, list(hidden.questions()))


def load(name: str, folder: Path, sittings: int = 3_000) -> Split:
    return split(LOADERS[name](folder), sittings)
