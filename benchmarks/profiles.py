"""Held-out AUC of the taste profile under each learner, beside naive Bayes, as judgements grow.

Parameters are tuned with `--validation`, on HetRec's even-numbered listeners. The figures to report are
on its odd-numbered listeners, and on SiTunes, which is too small to split.
"""

import argparse
import io
import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from benchmarks.datasets import DEFAULT_DATA
from benchmarks.rated_sets import CHINA, situnes_ratings, situnes_table
from recommender.engine.arrays import Flags, Reals, Records
from recommender.engine.context import from_clock
from recommender.engine.features import RawFeatures, SongFeatures, Tagging
from recommender.engine.history import PLAY, RATING, History
from recommender.engine.networks.learning import Learner, naive_bayes
from recommender.engine.parameters import DEFAULTS, Parameters
from recommender.engine.profiles.attributes import observe
from recommender.engine.profiles.judgements import UNDECIDED, Judgements
from recommender.engine.profiles.profile import Profile, tabulate

CONTENDERS = ("naive Bayes", *Learner)
HETREC_SIZES, SITUNES_SIZES = (5, 10, 20, 40), (10, 20, 30, 1_000)
HELD_OUT_ARTISTS, UNHEARD_ARTISTS, TAGS_PER_ARTIST = 10, 200, 12
SITUNES_SPLITS, SITUNES_HELD_OUT = 20, 0.25


class Trial(NamedTuple):
    """One listener's ratings to learn from, in random order, and those held out."""

    listener: int
    seen: Records
    held_out: Records


def ratings_of(
    songs: Sequence[int], stars: Sequence[int] | int, contexts: Sequence[int] | int = 0
) -> Records:
    records = np.zeros(len(songs), RATING)
    records["song"], records["stars"], records["context"] = songs, stars, contexts
    return records


def described(count: int, tags: list[tuple[int, int, float]], measures: Reals | None = None) -> SongFeatures:
    raw, (subjects, tag_ids, weights) = RawFeatures.none(count), np.array(tags).T
    raw = raw._replace(song_tags=Tagging(subjects.astype(np.int64), tag_ids.astype(np.int64), weights))
    return SongFeatures.build(
        raw if measures is None else raw._replace(measures=measures), *[np.arange(count)] * 2
    )


def hetrec(path: Path, parity: int) -> tuple[SongFeatures, list[Trial]]:
    """Artists stand for songs. A listener's top artists are relevant; held out, they meet unheard ones."""
    with zipfile.ZipFile(path) as archive:
        listened, tagged = (
            np.loadtxt(io.BytesIO(archive.read(name)), np.int64, skiprows=1, usecols=(0, 1, 2))
            for name in ("user_artists.dat", "user_taggedartists.dat")
        )
    # Tags come from the other half of the listeners, so that nobody's own tags give their taste away.
    votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for _, artist, tag in tagged[tagged[:, 0] % 2 != parity].tolist():
        votes[artist][tag] += 1
    tags = [
        (artist, tag, float(n))
        for artist, given in votes.items()
        for tag, n in given.most_common(TAGS_PER_ARTIST)
    ]
    features = described(int(max(listened[:, 1].max(), tagged[:, 1].max())) + 1, tags)

    random, trials = np.random.default_rng(0), []
    for listener in np.unique(listened[listened[:, 0] % 2 == parity, 0]).tolist():
        heard = np.intersect1d(listened[listened[:, 0] == listener, 1], features.described)
        if len(heard) >= max(HETREC_SIZES) + HELD_OUT_ARTISTS // 2:
            own = ratings_of(random.permutation(heard).tolist(), 5)
            unheard = random.choice(np.setdiff1d(features.described, heard), UNHEARD_ARTISTS, replace=False)
            seen, held_out = np.split(own, [max(HETREC_SIZES)])
            trials.append(Trial(listener, seen, np.concatenate([held_out, ratings_of(unheard.tolist(), 1)])))
    return features, trials


def situnes(data: Path) -> tuple[SongFeatures, list[Trial]]:
    """Real ratings in real contexts. All of a song's ratings are on one side of a split."""
    songs = situnes_table(data, "music_metadata/music_info.csv")
    measures = RawFeatures.none(1 + max(int(song["item_id"]) for song in songs)).measures
    for song in songs:
        measures[1:, int(song["item_id"])] = [float(song[name] or "nan") for name in ("tempo", "loudness")]
    genres = [(int(song["item_id"]), int(song["general_genre_id"]), 1.0) for song in songs]

    rated: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for user, song_id, stars, stated, time in situnes_ratings(data):
        if stars != UNDECIDED:
            rated[int(user)].append((song_id, stars, stated | int(from_clock(np.array([time + CHINA]))[0])))

    def trials() -> Iterator[Trial]:
        random = np.random.default_rng(0)
        for listener, rows in rated.items():
            for _ in range(SITUNES_SPLITS):
                own = random.permutation(ratings_of(*zip(*rows, strict=True)))
                held = random.random(int(measures.shape[1]))[own["song"]] < SITUNES_HELD_OUT
                if len(np.unique(own[held]["stars"] > UNDECIDED)) == 2:
                    yield Trial(listener, own[~held], own[held])

    return described(measures.shape[1], genres, measures), list(trials())


def auc(scores: Reals, relevant: Flags) -> float:
    """The chance that a relevant song scores above another; a tie counts half."""
    positives, ranks = relevant.sum(), rankdata(scores.round(12))
    return float((ranks[relevant].mean() - (positives + 1) / 2) / (len(scores) - positives))


def marks(features: SongFeatures, trial: Trial, size: int, parameters: Parameters) -> list[float]:
    seen = np.sort(trial.seen[:size], order="song")
    judged = Judgements.of(History.single(seen, np.empty(0, PLAY)), features)
    profiles = [Profile.learn(judged, features, parameters, learner) for learner in Learner]
    if None in profiles:
        return [0.5] * len(CONTENDERS)
    attributes, values, samples = tabulate(judged, features, parameters)
    baseline = Profile(attributes, values, naive_bayes(samples, 0, prior=parameters.prior))
    table = observe(attributes, features, trial.held_out["song"], trial.held_out["context"])
    return [auc(p.chances(table), trial.held_out["stars"] > UNDECIDED) for p in (baseline, *profiles) if p]


def report(
    name: str, features: SongFeatures, trials: list[Trial], sizes: Sequence[int], parameters: Parameters
) -> None:
    listeners, of_listener, counts = np.unique([trial.listener for trial in trials], False, True, True)
    print(f"\n| {name}, {len(listeners)} listeners: judgements |", " | ".join(CONTENDERS), "| ± |")
    print("|--:" * (len(CONTENDERS) + 2) + "|")
    for size in sizes:
        found = np.array([marks(features, trial, size, parameters) for trial in trials])
        by_listener = np.array([np.bincount(of_listener, column) / counts for column in found.T])
        # The widest 95% interval of a learner's paired difference from naive Bayes.
        margin = 1.96 * (by_listener[1:] - by_listener[0]).std(axis=1, ddof=1).max() / np.sqrt(len(listeners))
        used = np.mean([min(size, len(trial.seen)) for trial in trials])
        print(
            f"| {used:.0f} |", " | ".join(f"{mean:.3f}" for mean in (*by_listener.mean(axis=1), margin)), "|"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument(
        "--validation", type=json.loads, metavar="JSON", help='parameters to try: {"prior": 8}'
    )
    options = parser.parse_args()
    testing = options.validation is None
    parameters = DEFAULTS._replace(**options.validation or {})
    archive = options.data / "hetrec" / "hetrec2011-lastfm-2k.zip"
    report("HetRec", *hetrec(archive, parity=int(testing)), HETREC_SIZES, parameters)
    if testing:
        report("SiTunes", *situnes(options.data), SITUNES_SIZES, parameters)


if __name__ == "__main__":
    main()
