"""What a newcomer's first answers are worth, by how the songs to rate are chosen. It reads no test split.

Some listeners are left out of training. Each knows, and loves, a random half of their songs: they pick up
to three artists of that half from the grid, and are asked about ten songs. The other half marks their list.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import splits
from benchmarks.datasets import DEFAULT_DATA
from recommender.engine import starters
from recommender.engine.answers import recommend
from recommender.engine.arrays import Longs, best, locate
from recommender.engine.dataset import NO_DATA, Dataset
from recommender.engine.evaluation.intervals import ratio_interval
from recommender.engine.evaluation.lists import ndcg
from recommender.engine.history import RATING
from recommender.engine.parameters import DEFAULTS
from recommender.engine.query import NO_CHANGES, Mode, Moment, Query
from recommender.engine.snapshot import Snapshot
from recommender.engine.training import prepare

NEWCOMERS, FEWEST_SONGS = 300, 10
GRID, BROUGHT_UP, PICKS, QUESTIONS = 24, 3, 3, 10
NOBODY, NONE = -1, np.empty(0, np.int64)


class Interviews:
    """Each way of asking takes the songs that a newcomer knows, and gives those that it asked about."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.random = snapshot, np.random.default_rng(0)
        self.shortlist = starters.Shortlist.build(snapshot, NOBODY, NONE, NO_DATA.catalogue)
        self.artists = self.shortlist.by_artist()
        self.grid = self.artists_of(starters.spread(self.artists, NONE, GRID))

    def artists_of(self, songs: Longs) -> Longs:
        return self.snapshot.catalogue.artists[locate(self.snapshot.catalogue.ids, songs)]

    def at_random(self, known: Longs) -> Longs:
        return self.random.choice(self.snapshot.catalogue.ids, QUESTIONS, replace=False)

    def most_popular(self, known: Longs) -> Longs:
        return self.snapshot.catalogue.ids[best(self.snapshot.airplay.fans, QUESTIONS)]

    def adaptive(self, known: Longs, picks: Longs = NONE) -> Longs:
        asked = NONE
        for _ in range(QUESTIONS):
            answers = starters.Answers(asked, 5 * np.isin(asked, known))
            asked = np.append(asked, starters.questions(self.shortlist, picks, answers, NONE, 1))
        return asked

    def after_picks(self, known: Longs) -> Longs:
        shown, picks, liked = self.grid, NONE, self.artists_of(known)
        while len(picks) < PICKS and len(left := shown[np.isin(shown, liked) & ~np.isin(shown, picks)]):
            picks = np.append(picks, self.random.choice(left))
            more = starters.related(self.artists, picks[-1], shown, BROUGHT_UP)
            shown = np.append(shown, self.artists_of(more))
        return self.adaptive(known, picks)

    def first_list(self, loved: Longs) -> list[int]:
        now, ratings = self.snapshot.airplay.log.latest, np.zeros(len(loved), RATING)
        ratings["song"], ratings["stars"], ratings["time"] = loved, 5, now
        moment = Moment(listener=NOBODY, at=now, changes=NO_CHANGES._replace(ratings=ratings))
        return [entry.song for entry in recommend(self.snapshot, moment, Query(n=10, mode=Mode.DISCOVER))]


def leave_out(data: Dataset, seed: int) -> tuple[Snapshot, list[list[Longs]]]:
    """A snapshot without the newcomers, and the two halves of each one's songs."""
    random, (listeners, plays) = np.random.default_rng(seed), data.plays
    pairs = np.unique(listeners << 32 | plays["song"])
    ids, counts = np.unique(pairs >> 32, return_counts=True)
    newcomers = random.permutation(ids[counts >= FEWEST_SONGS])[: min(NEWCOMERS, len(ids) // 3)]
    others = data._replace(
        plays=data.plays.where(~np.isin(listeners, newcomers)),
        friendships=NO_DATA.friendships,
        reference_ids=data.listener_ids.tolist(),
    )
    songs = (random.permutation(pairs[pairs >> 32 == newcomer] & 2**32 - 1) for newcomer in newcomers)
    return prepare(others, DEFAULTS), [np.array_split(own, 2) for own in songs]


def report(snapshot: Snapshot, newcomers: list[list[Longs]]) -> None:
    interviews = Interviews(snapshot)
    ways: dict[str, Callable[[Longs], Longs]] = {
        "most popular": interviews.most_popular,
        "random": interviews.at_random,
        "adaptive, no picks": interviews.adaptive,
        "picks, then adaptive": interviews.after_picks,
    }
    print(f"{len(newcomers)} newcomers: songs known of {QUESTIONS}, NDCG@10, its ratio to the most popular's")
    gains = {}
    for name, ask in ways.items():
        loved = [np.intersect1d(ask(known), known) for known, _ in newcomers]
        gains[name] = np.array(
            [ndcg(interviews.first_list(own), rest) for own, (_, rest) in zip(loved, newcomers, strict=True)]
        )
        ratio = ratio_interval(gains[name], gains["most popular"], np.arange(len(newcomers)))
        print(
            f"  {name:22} {np.mean([len(own) for own in loved]):.2f}  {gains[name].mean():.3f}",
            f" {ratio.value:.2f} ({ratio.low:.2f} to {ratio.high:.2f})",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["HetRec", "Last.fm 1K", "30Music"])
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of public data sets")
    parser.add_argument("--seed", type=int, default=0, help="chooses the newcomers")
    options = parser.parse_args()
    report(*leave_out(splits.load(options.set, options.data, 0).known, options.seed))


if __name__ == "__main__":
    main()
