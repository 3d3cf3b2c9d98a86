"""What the blend loses without each of its signals, and without context."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import splits
from benchmarks.tables import change, markdown
from recommender.engine import learning
from recommender.engine.arrays import Rows
from recommender.engine.blend import SPANS, Opinions
from recommender.engine.dataset import Dataset, Links
from recommender.engine.evaluation.lists import Marks, mark, served
from recommender.engine.evaluation.ratings import without_context
from recommender.engine.holdout import Question
from recommender.engine.listener import Listener
from recommender.engine.parameters import DEFAULTS
from recommender.engine.priors import declared_weights
from recommender.engine.query import Mode, Query
from recommender.engine.signals import SIGNALS, TERMS
from recommender.engine.snapshot import Weights
from recommender.engine.training import prepare, rehearse, train

SITTINGS = 700
SMALL_SETS, REPEATS = ("InCarMusic", "SiTunes"), 8
Results = dict[Mode, Marks]


def _splits(name: str, data: Dataset, first_seed: int) -> Iterator[splits.Split]:
    """A small set is split several times."""
    for seed in range(REPEATS if name in SMALL_SETS else 1):
        yield splits.split(data, SITTINGS, first_seed + seed)


def _blend(known: Dataset, questions: list[Question]) -> Results:
    return mark(questions, served(train(known, threads=2), Query()))


def context(folder: Path) -> str:
    """On the test splits. Without context, neither the training data nor the questions have any."""
    rows: dict[str, dict[str, str]] = {"With context": {}, "Without": {}, "Change": {}}
    for name in ("InCarMusic", "SiTunes", "Amazon", "30Music", "Last.fm 1K"):
        seeing, blind = [], []
        for test in _splits(name, splits.LOADERS[name](folder), 0):
            seeing.append(_blend(test.known, test.questions))
            blind.append(_blend(without_context(test.known), list(map(_contextless, test.questions))))
        for mode in seeing[0]:
            with_it, without = (Marks.join([found[mode] for found in side]) for side in (seeing, blind))
            cells = (
                f"{with_it.gains.mean():.4f}",
                f"{without.gains.mean():.4f}",
                change(with_it.against(without)),
            )
            for column, cell in zip(rows.values(), cells, strict=True):
                column[f"{name}, {mode}"] = cell
    return markdown("NDCG@10", rows)


def _contextless(question: Question) -> Question:
    changes = question.moment.changes
    if changes:
        changes = changes._replace(plays=changes.plays.copy())
        changes.plays["context"] = 0
    return question._replace(moment=replace(question.moment, context=0, stated=0, changes=changes))


def signals(folder: Path) -> str:
    """On validation splits, because the result decides what is kept."""
    columns = {}
    for name in ("30Music", "Last.fm 1K", "HetRec", "InCarMusic", "SiTunes"):
        trials = [dict(_trials(split)) for split in _splits(name, splits.load(name, folder, 0).known, 1)]
        for mode in trials[0][""]:
            full, *rest = labels = [label for label in trials[0] if all(label in trial for trial in trials)]
            marks = {label: Marks.join([trial[label][mode] for trial in trials]) for label in labels}
            ratios = {label: marks[label].against(marks[full]) for label in rest}
            columns[f"{name}, {mode}"] = {
                label: ("**{:+.1%}**" if ratio.high < 1 or ratio.low > 1 else "{:+.1%}").format(
                    ratio.value - 1
                )
                for label, ratio in ratios.items()
            }
    return markdown("Without", columns)


class _Rehearsal:
    def __init__(self, known: Dataset) -> None:
        self.snapshot, self._taught = prepare(known, DEFAULTS, threads=2), rehearse(known, DEFAULTS, 2)

    def results(self, questions: list[Question], without: slice = slice(0)) -> Results:
        """Learning starts from the declared priors, since the shipped weights have seen these answers."""
        kept = np.ones(len(TERMS), np.float32)
        kept[without] = 0
        lessons = [lesson._replace(terms=lesson.terms * kept) for lesson in self._taught]
        weights = Weights(learning.learn(lessons, declared_weights() * kept, DEFAULTS.steadiness / 2))
        return mark(questions, served(self.snapshot._replace(weights=weights), Query()))


def _trials(split: splits.Split) -> Iterator[tuple[str, Results]]:
    """The whole blend, and then the blend less one thing, with the other weights learned again."""
    known, questions = split.known, split.questions
    whole = _Rehearsal(known)
    yield "", whole.results(questions)
    heard = {
        name for asked in questions[-50:] for name in Opinions(Listener(whole.snapshot, asked.moment)).signals
    }
    for name in filter(heard.__contains__, SIGNALS):
        with patch.object(SIGNALS[name], "applies", return_value=False):
            found = whole.results(questions, SPANS[name])
        yield name.capitalize(), found
    with patch("recommender.engine.trained.related.links", return_value=Rows.stack([])):
        unrelated = _Rehearsal(known)
    yield "Related, in every signal", unrelated.results(questions)
    if any(question.moment.recent for question in questions):
        stale = [question._replace(moment=replace(question.moment, recent=None)) for question in questions]
        yield "Others' plays since training", whole.results(stale)
    if known.features:
        yield "Tags and tempo, in every signal", _Rehearsal(known._replace(features=None)).results(questions)
    if len(known.friendships.sources):
        yield "Friends, in every signal", _Rehearsal(known._replace(friendships=Links())).results(questions)
