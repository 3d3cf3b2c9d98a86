"""One listener's expected stars at one moment: the trained model, brought up to date with their ratings."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, Longs, Reals, Records, locate, look_up, sum_by
from ..catalogue import LiveCatalogue
from ..context import FIELD
from ..query import Moment
from ..snapshot import Snapshot
from . import effects
from .model import StarModel, summarise

# After a change, the pulls of the new ratings and of this many old ones are found again, up to a limit.
REVISITED, MOST_REVISITED, ROUNDS = 40, 300, 8
USUAL_WEIGHT = 5  # ratings: what everyone's usual contexts count for, beside the listener's own


class Expectation(NamedTuple):
    stars: Reals  # not clipped
    lift: Reals  # the part due to the present context, against the contexts in which the listener rates


class Rater:
    def __init__(
        self, snapshot: Snapshot, row: int, ratings: Records, catalogue: LiveCatalogue, moment: Moment
    ) -> None:
        """`row` is the listener's in the snapshot, or -1, and `ratings` are their live ones."""
        model = snapshot.stars
        self._model, self._catalogue, self._stated = model, catalogue, int(moment.stated)
        self._rated = ratings["song"].astype(np.int64)
        artists, counts = self._artists(self._rated), effects.count_cells(ratings["context"].copy())
        columns = _widened(model.shared.columns, counts)

        span = slice(*snapshot.history.rating_starts[row : row + 2]) if row >= 0 else slice(0)
        trained, trained_pulls = snapshot.history.ratings[span], model.pulls[span]
        pulls, new, gone = effects.carry_over(trained, trained_pulls, ratings)
        lost, lost_pulls = trained[gone], trained_pulls[gone]

        summaries = model.summaries[model.busy == row]  # one or none
        self._own = effects.personal(model.shared, columns, ratings, artists, pulls, not len(summaries))
        for summary in summaries:
            height, width = summary.shape
            self._own.table[:height, :width] = summary - summarise(model.shared, lost, lost_pulls)
        self._withdrawn = _withdrawn(model, lost["song"], lost_pulls) if len(lost) else None
        if len(lost) or new.any():
            self._catch_up(artists, new, np.concatenate([artists[new], self._artists(lost["song"])]))

        usual = (counts + USUAL_WEIGHT * model.shares) / (len(ratings) + USUAL_WEIGHT)
        self._mixes = _mixes(int(moment.context), usual, columns, self._own.table.shape[1])

    def expect(self, songs: Indices) -> Expectation:
        """For the songs at these places in the live catalogue; -1 is a song of which nothing is known."""
        songs = songs.astype(np.int64)
        shared, artists = self._model.shared, self._artists(songs)
        rows, firsts = self._model.rows(songs, artists), np.searchsorted(self._rated, songs)
        sums, lift = effects.expect(
            shared, self._own, songs, artists, rows, firsts, self._mixes, self._stated
        )
        return Expectation(shared.mean + sums - self._excess(rows), lift)

    def _artists(self, songs: Indices) -> Longs:
        """Artist ids, and -1 for an unknown song."""
        return np.where(songs < 0, -1, self._catalogue.artists(songs))

    def _excess(self, rows: Indices) -> Reals | float:
        """What the shared effects in these rows owe to ratings that the listener has since withdrawn."""
        if not self._withdrawn:
            return 0.0
        distinct, amounts = self._withdrawn
        excess = look_up(amounts, locate(distinct, rows.ravel()))
        return excess[::2] + excess[1::2]

    def _catch_up(self, artists: Longs, new: Flags, touched: Longs) -> None:
        """Step once through the new ratings, and a few times through those that a change bears on most."""
        shared, ratings = self._model.shared, self._own.ratings
        added, revisited = np.flatnonzero(new), np.arange(len(ratings))
        if len(ratings) > (count := min(len(added) + REVISITED, MOST_REVISITED)):
            # First the new ones, then those of the same artists, then the latest.
            urgency = ratings["time"] + (np.isin(artists, touched).astype(np.int64) + new << 40)
            revisited = np.argpartition(urgency, -count)[-count:]
        order = np.concatenate([added, revisited[_shuffles(len(revisited))]])
        cases = np.concatenate([added, revisited])
        chosen, targets = ratings[cases], np.empty(len(ratings))
        songs = chosen["song"].astype(np.int64)
        rows = self._model.rows(songs, artists[cases])
        common = effects.common(shared, songs, rows, chosen["context"].copy())
        targets[cases] = chosen["stars"] - common + self._excess(rows)
        effects.settle(shared, self._own, order, targets, False)


def _widened(columns: Longs, counts: Longs) -> Longs:
    """With a column for each cell of context that is counted here and was new to training."""
    if len(unseen := np.flatnonzero(counts * (columns == 0))):
        columns = columns.copy()
        columns[unseen] = columns.max() + 1 + np.arange(len(unseen))
    return columns


def _withdrawn(model: StarModel, songs: Indices, pulls: Floats) -> tuple[Indices, Reals]:
    """The rows of these songs and their artists, and what these pulls added to each."""
    rows, places = np.unique(model.shared.rows[songs].ravel(), return_inverse=True)
    return rows, sum_by(places, pulls.repeat(2)) * look_up(model.sway, rows)


@cache
def _shuffles(count: int) -> Longs:
    """Rounds in one fixed order converge far more slowly."""
    return np.random.default_rng(0).permuted(np.tile(np.arange(count), (ROUNDS, 1)), axis=1).ravel()


def _mixes(context: int, usual: Reals, columns: Longs, width: int) -> Floats:
    """The weight of each column in the stars, and in the context's part of them."""
    now = effects.count_cells(np.array([context]))
    known = now.reshape(-1, FIELD + 1).any(axis=1).repeat(FIELD + 1)
    mixes = np.empty((2, width), np.float32)
    mixes[0, columns], mixes[1, columns] = now, now - usual * known
    mixes[:, 0] = 1, 0
    return mixes
