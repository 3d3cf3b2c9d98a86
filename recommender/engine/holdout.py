"""Sets some listening aside, and turns it into questions whose answers are known."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Longs, locate
from .catalogue import Catalogue
from .dataset import NO_DATA, Dataset
from .history import LIKED, Events
from .log import sittings_of
from .query import Changes, Mode, Moment
from .trained.airplay import RECENT_STEP, Recent

ANSWERS = 10  # the plays after a cut that count as right
DISCOUNTS = 1 / np.log2(np.arange(ANSWERS) + 2)
SHORTEST_SITTING, FEWEST_BEFORE = 3, 5  # plays


class Question(NamedTuple):
    moment: Moment
    answers: dict[Mode, Longs]  # song ids; a mode with none is left out
    at_start: bool = False


class LaterSittings(NamedTuple):
    """Plays that are held out. Their sittings are cut, at their start and somewhere inside."""

    plays: Events  # in the order of time
    catalogue: Catalogue  # of what is known
    unborn: Catalogue  # the songs that are first met here
    heard: Longs  # the pairs of one of these listeners and a song that are known, ascending
    before: Longs  # the listener of each of their known timed plays, ascending
    stated_mask: int

    def cuts(self, sittings: int, seed: int = 0) -> Longs:
        """Two in each of up to this many sittings, in the order of time.

        Each is a place among the plays by listener, whether its sitting starts there, and where that ends.
        """
        random, (order, (listeners, plays)) = np.random.default_rng(seed), self._by_listener()
        firsts = np.searchsorted(listeners, listeners)
        starts = np.flatnonzero(np.diff(sittings_of(plays["time"], listeners), prepend=0))
        ends = np.append(starts[1:], len(plays))[: len(starts)]
        before = np.searchsorted(self.before, listeners, "right") - np.searchsorted(self.before, listeners)
        usable = (ends - starts >= SHORTEST_SITTING) & (
            before[starts] + starts - firsts[starts] >= FEWEST_BEFORE
        )
        cuts = [
            (row, row == start, end)
            for start, end in random.permutation(np.column_stack([starts, ends])[usable])[:sittings]
            for row in (start, *random.integers(start + 1, end - 1, 1))
        ]
        return np.array(sorted(cuts, key=lambda cut: order[cut[0]]), np.int64).reshape(-1, 3)

    def askers(self, cuts: Longs) -> Longs:
        return np.sort(self.plays.listeners)[cuts[:, 0]]

    def questions(self, cuts: Longs) -> Iterator[Question]:
        later, unborn, (order, (listeners, plays)) = self.plays, self.unborn, self._by_listener()
        firsts = np.searchsorted(listeners, listeners)
        born = np.full(len(unborn.ids) + 1, len(plays))  # the place in time of each one's first play
        np.minimum.at(born, locate(unborn.ids, later.records["song"]), np.arange(len(plays)))
        born[-1] = -1
        recent, seen = None, 0
        for row, at_start, end in cuts.tolist():
            listener, now = int(listeners[row]), int(order[row])
            if (visible := now - now % RECENT_STEP) > seen:
                seen, songs = visible, unborn.take(np.flatnonzero(born[:-1] < visible))
                recent = Recent.build(self.catalogue, later.where(slice(seen)), songs)
            since, following = plays[firsts[row] : row], plays[row : min(end, row + ANSWERS)]
            added = np.unique(locate(unborn.ids, since["song"]))
            changes = Changes(NO_DATA.ratings.records, since, firsts[:0], unborn.take(added[added >= 0]))
            context = int(plays[row]["context"])
            moment = Moment(
                listener=listener,
                at=int(plays[row]["time"]),
                context=context,
                stated=context & self.stated_mask,
                changes=changes if len(since) else None,
                recent=recent,
            )
            played = np.unique(following["song"][following["count"] > 0]).astype(np.int64)
            is_new = (locate(self.heard, listener << 32 | played) < 0) & ~np.isin(played, since["song"])
            exists = born[locate(unborn.ids, played)] < now
            answers = {Mode.MIX: played, Mode.DISCOVER: played[is_new & exists]}
            answers = {mode: songs for mode, songs in answers.items() if len(songs)}
            yield Question(moment, answers, bool(at_start))

    def _by_listener(self) -> tuple[Longs, Events]:
        order = np.argsort(self.plays.listeners, kind="stable")
        return order, self.plays.where(order)


def split_by_time(
    data: Dataset, share: float, most_plays: int | None = None
) -> tuple[Dataset, LaterSittings]:
    """All before a time is known. `share` of the timed plays come after it, or `most_plays` if fewer."""
    plays = data.plays.records
    times = plays["time"][plays["time"] > 0]
    count = min(int(share * len(times)), most_plays or len(times))
    cutoff = int(np.partition(times, -count)[-count]) if count else 2**62
    early, later = data.plays.where(plays["time"] < cutoff), data.plays.where(plays["time"] >= cutoff)
    later = later.where(np.argsort(later.records["time"], kind="stable"))
    ratings = data.ratings.where(data.ratings.records["time"] < cutoff)

    # A song that is first met after the cutoff would give itself away by being in the catalogue.
    ids = data.catalogue.ids
    unborn = np.isin(ids, later.records["song"]) & ~np.isin(ids, early.records["song"])
    unborn &= ~np.isin(ids, ratings.records["song"])
    known = data.with_songs(np.flatnonzero(~unborn))._replace(plays=early, ratings=ratings)
    played, rated = (events.where(np.isin(events.listeners, later.listeners)) for events in (early, ratings))
    return known, LaterSittings(
        later,
        known.catalogue,
        data.catalogue.take(np.flatnonzero(unborn)),
        np.union1d(_pairs(played), _pairs(rated)),
        np.sort(played.listeners[played.records["time"] > 0]),
        data.stated_mask,
    )


class HiddenLikes(NamedTuple):
    answers: Longs  # rows of a listener, a stated context and a song, ascending
    at: int

    @property
    def askers(self) -> Longs:
        return self.answers[:, 0]

    def questions(self) -> Iterator[Question]:
        """One for each listener and stated context."""
        starts = np.flatnonzero(np.diff(self.answers[:, :2], axis=0, prepend=-1).any(axis=1))
        for rows in np.split(self.answers, starts)[1:]:
            listener, stated, _ = rows[0].tolist()
            moment = Moment(listener=listener, at=self.at, context=stated, stated=stated)
            yield Question(moment, {Mode.DISCOVER: rows[:, 2]})


def split_at_random(
    data: Dataset, share: float, listeners: int | None = None, seed: int = 0
) -> tuple[Dataset, HiddenLikes]:
    """Hides `share` of the songs of up to this many listeners, among those without timed plays."""
    random, plays, ratings = np.random.default_rng(seed), data.plays, data.ratings
    played, rated = _pairs(plays), _pairs(ratings)
    untimed = np.setdiff1d(data.listener_ids, plays.listeners[(plays.records["time"] > 0)])
    pairs = np.union1d(played[np.isin(plays.listeners, untimed)], rated[np.isin(ratings.listeners, untimed)])
    asked = random.permutation(np.unique(pairs >> 32))[:listeners]
    hidden = pairs[(random.random(len(pairs)) < share) & np.isin(pairs >> 32, asked)]
    unplayed, unrated = locate(hidden, played) >= 0, locate(hidden, rated) >= 0
    known = data._replace(plays=plays.where(~unplayed), ratings=ratings.where(~unrated))

    plays, ratings = plays.where(unplayed), ratings.where(unrated)
    plays = plays.where((plays.records["count"] > 0) & ~np.isin(_pairs(plays), _pairs(ratings)))
    answers = [
        np.column_stack([likers, liked["context"] & data.stated_mask, liked["song"]])
        for likers, liked in (plays, ratings.where(ratings.records["stars"] >= LIKED))
    ]
    latest = int(data.ratings.records["time"].max(initial=0))
    return known, HiddenLikes(np.unique(np.concatenate(answers), axis=0), latest)


def _pairs(events: Events) -> Longs:
    pairs: Longs = events.listeners << 32 | events.records["song"]
    return pairs
