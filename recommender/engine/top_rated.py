"""`top-rated`: songs by their mean rating, damped towards the mean of all ratings."""

from collections.abc import Iterator

import numpy as np

from .arrays import Longs
from .listener import ONLY_ROW, Listener
from .neighbours.reduction import reduce
from .query import SMALLEST_CROWD, Evidence, Stage
from .ranking import Proposal


def propose(listener: Listener) -> Iterator[Proposal]:
    snapshot = listener.snapshot
    baseline, damping = snapshot.baseline, snapshot.parameters.damping
    # The listener's trained ratings give way to their present ones.
    trained, live = reduce(snapshot.summary.of(listener.row), ONLY_ROW).stars(), listener.own.stars()
    # Over the whole catalogue, since to sort the rated songs in with their own would take longer.
    unheard = 0, len(listener.catalogue) - len(baseline.song_raters)
    others_totals, others = np.pad(baseline.song_totals, unheard), np.pad(baseline.song_raters, unheard)
    others_totals[trained.columns] -= trained.values
    others[trained.columns] -= 1
    totals, raters = others_totals.copy(), others.copy()
    totals[live.columns] += live.values
    raters[live.columns] += 1

    def explain(songs: Longs) -> list[Evidence]:
        return [
            Evidence(crowd=int(crowd), average=total / crowd) if crowd >= SMALLEST_CROWD else Evidence()
            for total, crowd in zip(others_totals[songs].tolist(), others[songs].tolist(), strict=True)
        ]

    rated = np.flatnonzero(raters > 0)
    means = (totals.take(rated) + damping * baseline.mean) / (raters.take(rated) + damping)
    yield Proposal(Stage.TOP_RATED, rated, means, explain)
