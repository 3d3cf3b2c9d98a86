"""Fills a list from stages of scored songs, under the rules that every list keeps."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Indices, Longs, Reals, best, locate, scatter
from .listener import Listener
from .query import Evidence, Mode, Query, Stage
from .rules import ignored

SHUFFLE = 6.0  # under a seed, a song can pass one with up to this many times its score
SHUFFLED = 3  # times the length of the list: the songs that a seed chooses among
UNLEAVENED = 10  # places; a longer mix has a new song for every two places after these
SINKING = 0.6  # of its score is left to a song for each day, after the first, that it was shown in vain

Admit = Callable[[Indices], Flags]


class Proposal(NamedTuple):
    """One stage's songs, each with a positive score."""

    stage: Stage
    songs: Indices
    scores: Reals
    explain: Callable[[Longs], Sequence[Evidence]] = lambda songs: [Evidence()] * len(songs)
    # Flags the songs that may be listed. It is costly, so it is asked only about the best ones.
    admit: Admit | None = None


Proposer = Callable[[Listener], Iterable[Proposal]]


class Pick(NamedTuple):
    song: int
    song_id: int
    score: float
    stage: Stage
    evidence: Evidence


def fill(
    listener: Listener, query: Query, proposals: Iterable[Proposal], allowed: Flags, resting: Indices
) -> list[Pick]:
    """Take each stage's best songs until the list is full. Later stages are computed only if needed."""
    selection = _Selection(listener, query)
    consulted = []
    allowed_now = allowed.copy()
    allowed_now[resting] = False
    for proposal in proposals:
        consulted.append(proposal)
        if selection.extend(proposal, allowed_now):
            return selection.picks
    for proposal in consulted:
        if len(resting) and selection.extend(proposal, allowed):
            return selection.picks
    while query.loosens_cap and selection.raise_cap():
        if any(selection.extend(proposal, allowed) for proposal in consulted):
            break
    return selection.picks


class _Selection:
    def __init__(self, listener: Listener, query: Query) -> None:
        self.picks: list[Pick] = []
        self._catalogue, self._query = listener.catalogue, query
        self._own_songs = listener.own.songs
        self._ignored = ignored(listener)
        self._works: set[int] = set()
        self._by_artist: Counter[int] = Counter()
        self._cap = query.per_artist

    def raise_cap(self) -> bool:
        """Allow one more song per artist. Return False if no artist has reached the cap."""
        is_binding = 0 < self._cap <= max(self._by_artist.values(), default=0)
        self._cap += is_binding
        return is_binding

    def extend(self, proposal: Proposal, allowed: Flags) -> bool:
        """Add what the rules allow of a proposal; true once the list is full."""
        query, keep = self._query, allowed[proposal.songs]
        songs, scores = proposal.songs.compress(keep), proposal.scores.compress(keep)
        if self._ignored:
            scores = scores * SINKING ** np.maximum(self._ignored.at(songs)[0] - 1, 0)
        if query.seed:
            good = best(scores, SHUFFLED * query.n)
            scores = scores.copy()
            scores[good] *= SHUFFLE ** scatter(songs[good], query.seed)
        leaven = proposal.stage == Stage.BLEND and query.mode == Mode.MIX
        taken = self._take(songs, scores, proposal.admit, leaven=leaven)
        if taken:
            # Stages score on scales of their own. Each carries on from half the last score before it.
            scale = (self.picks[-1].score / 2 if self.picks else 1) / taken[0][2]
            evidence = proposal.explain(np.array([song for song, _, _ in taken]))
            for (song, song_id, score), why in zip(taken, evidence, strict=True):
                self.picks.append(Pick(song, song_id, score * scale, proposal.stage, why))
        return len(self.picks) == query.n

    def _take(
        self, songs: Indices, scores: Reals, admit: Admit | None, *, leaven: bool
    ) -> list[tuple[int, int, float]]:
        """People mostly replay, so by score alone a mix would be all familiar. `leaven` adds new songs."""
        taken: list[tuple[int, int, float]] = []
        leaven &= self._query.n > UNLEAVENED
        is_new = locate(self._own_songs, songs) < 0 if leaven else np.zeros(len(songs), np.bool_)
        new_songs = set(songs[is_new].tolist())
        any_song = self._best_first(songs, scores, admit)
        new_song = self._best_first(songs[is_new], scores[is_new], admit)
        owed = -UNLEAVENED / 2
        while len(self.picks) + len(taken) < self._query.n:
            owed += 0.5
            if not (found := (leaven and owed > 0 and next(new_song, None)) or next(any_song, None)):
                break
            song, song_id, score = found
            owed -= song in new_songs
            taken.append((song, song_id, score))
        # A song that was moved up takes a score in keeping with its place.
        for place in reversed(range(len(taken) - 1)):
            taken[place] = *taken[place][:2], max(taken[place][2], taken[place + 1][2])
        return taken

    def _best_first(
        self, songs: Indices, scores: Reals, admit: Admit | None
    ) -> Iterator[tuple[int, int, float]]:
        """Gives each song that the list has room for, and counts it as taken. Sorts no more than is read."""
        depth, cap = self._query.n, self._cap
        while True:
            depth *= 4
            top = best(scores, depth)
            if admit:
                top = top[admit(songs[top])]
            columns = (songs[top], *self._catalogue.take(songs[top]), scores[top])
            for song, song_id, artist, work, score in zip(
                *(column.tolist() for column in columns), strict=True
            ):
                if work not in self._works and not 0 < cap <= self._by_artist[artist]:
                    self._works.add(work)
                    self._by_artist[artist] += 1
                    yield song, song_id, score
            if depth >= len(songs):
                return
