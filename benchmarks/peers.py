"""Other recommenders, each with settings to try. They keep the blend's rule of two songs per artist."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy.linalg import inv
from scipy.sparse import csr_matrix, diags

from benchmarks.datasets import Matrix
from recommender.engine.arrays import Indices, Longs, Reals, best, sum_by
from recommender.engine.catalogue import Catalogue
from recommender.engine.dataset import Dataset
from recommender.engine.evaluation.lists import Ranker
from recommender.engine.holdout import ANSWERS, Question
from recommender.engine.log import DAY, PAUSE, sittings_of
from recommender.engine.query import Mode, Query
from recommender.engine.trained.airplay import Recent

CLASSIC = ("ALS", "EASE", "Item kNN", "User kNN")


class SessionIndex:
    """Plays, sorted by session and time, as the order-aware peers read them. Songs are named by id."""

    def __init__(self, songs: Indices, session_ids: Indices, song_count: int) -> None:
        self._songs, self._session_ids, self._song_count = songs, session_ids, song_count

    @cached_property
    def play_counts(self) -> Longs:
        return np.bincount(self._songs, minlength=self._song_count)

    @cached_property
    def transitions(self) -> Matrix:
        """Song × song: Σ gap^-0.5 over the times that the second followed the first within ANSWERS plays."""
        songs, ids, gaps = self._songs, self._session_ids, range(1, ANSWERS + 1)
        starts = [np.flatnonzero((ids[gap:] == ids[:-gap]) & (songs[gap:] != songs[:-gap])) for gap in gaps]
        firsts, steps = np.concatenate(starts), np.repeat(gaps, list(map(len, starts)))
        weights = (steps**-0.5).astype(np.float32)
        return csr_matrix((weights, (songs[firsts], songs[firsts + steps])), (self._song_count,) * 2)

    @cached_property
    def sessions(self) -> Matrix:
        """Session × song: 1 where the session has the song."""
        shape = int(self._session_ids.max(initial=0)) + 1, self._song_count
        ones = np.ones(len(self._songs), np.float32)
        return csr_matrix((ones, (self._session_ids, self._songs)), shape).sign()

    @cached_property
    def by_song(self) -> Matrix:
        return _index_by_song(self.sessions)


class Past(NamedTuple):
    """One listener's plays, oldest first. Songs are named by id throughout."""

    listener: int
    songs: Indices
    silences: Reals  # seconds since each play
    counts: Reals  # by song
    live: SessionIndex  # everyone's plays since training


Scorer = Callable[[Past], Reals]
Settings = Iterator[Callable[[], Scorer]]  # each trains only when it is called


class Peers:
    def __init__(self, known: Dataset, catalogue: Catalogue) -> None:
        """`catalogue` also has the songs that come later."""
        self._known = known
        self._listeners, self._plays = known.plays.where(
            np.lexsort((known.plays.records["time"], known.plays.listeners))
        )
        self._songs, self._width = self._plays["song"], int(catalogue.ids[-1]) + 1
        self._artists = np.zeros(self._width, np.int64)
        self._artists[catalogue.ids] = catalogue.artists
        shape = int(known.listener_ids[-1]) + 1, self._width
        self._counts = csr_matrix(
            (self._plays["count"].astype(np.float32), (self._listeners, self._songs)), shape
        )
        self._heard: Matrix = self._counts.sign()
        self._fans = np.bincount(self._heard.indices, minlength=self._width).astype(np.float64)
        self._live: tuple[Recent, SessionIndex] | None = None

    def families(self) -> dict[str, Settings]:
        blind: dict[str, Settings] = {
            "Most listeners": iter([lambda: lambda past: self._fans]),
            "User kNN": (partial(self._user_knn, k) for k in (30, 100, 300)),
            "Item kNN": (partial(self._item_knn, kind) for kind in (BM25Recommender, CosineRecommender)),
            "EASE": (partial(self._ease, penalty) for penalty in (30, 150, 500)),
            "ALS": (partial(self._als, *setting) for setting in self._als_settings()),
        }
        if not self._plays["time"].any():
            return blind
        return blind | {
            "Recently played": (partial(self._recent, power) for power in (0.3, 0.5, 0.8)),
            "Same artist": (partial(self._same_artist, fade) for fade in (0.5, 0.8)),
            "Played next + recent": (partial(self._next, share) for share in (0, 1, 5)),
            "Session kNN": (partial(self._session_knn, fade) for fade in (0.5, 0.8)),
        }

    def ranker(self, scorer: Scorer) -> Ranker:
        def rank(question: Question, mode: Mode) -> list[int]:
            past, moment = self._past(question), question.moment
            allowed = np.zeros(self._width, np.bool_)
            allowed[self._known.catalogue.ids] = allowed[past.songs] = True
            if moment.recent:
                allowed[moment.recent.songs.ids] = True
            allowed[past.songs] = mode != Mode.DISCOVER
            scores = np.where(allowed, scorer(past) + self._fans * 1e-9, -np.inf)
            listed, by_artist = [], Counter[int]()
            for song in best(scores, 300).tolist():
                by_artist[self._artists[song]] += 1
                if by_artist[self._artists[song]] <= Query.per_artist:
                    listed.append(song)
                if len(listed) == ANSWERS:
                    break
            return listed

        return rank

    def _past(self, question: Question) -> Past:
        moment = question.moment
        plays = self._plays[slice(*self._listeners.searchsorted([moment.listener, moment.listener + 1]))]
        if moment.changes:
            plays = np.concatenate([plays, moment.changes.plays])
        counts = sum_by(plays["song"], plays["count"], self._width)
        silences = (moment.at - plays["time"]).astype(np.float64)
        return Past(moment.listener, plays["song"], silences, counts, self._get_live_sessions(moment.recent))

    def _row(self, songs: Indices, weights: Reals) -> Matrix:
        return csr_matrix((weights.astype(np.float32), songs, [0, len(songs)]), (1, self._width))

    def _logs(self, past: Past) -> Matrix:
        songs = np.unique(past.songs)
        return self._row(songs, np.log1p(past.counts[songs]))

    def _user_knn(self, k: int) -> Scorer:
        by_song = _index_by_song(self._heard)

        def score(past: Past) -> Reals:
            likeness = _dense(self._logs(past).sign() @ by_song)
            likeness[past.listener] = 0
            return _vote(_weigh_nearest(likeness, k), self._heard)

        return score

    def _item_knn(self, kind: type[CosineRecommender]) -> Scorer:
        model = kind(K=200)
        model.fit(self._counts.log1p().astype(np.float64), show_progress=False)
        return lambda past: _dense(self._logs(past) @ model.similarity)

    def _ease(self, penalty: float) -> Scorer:
        """Steck 2019: B = I − P / diag(P) for P = (XᵀX + λI)⁻¹, through whichever Gram matrix is smaller."""
        heard = self._heard
        if heard.shape[0] > heard.shape[1]:
            precision = inv((heard.T @ heard).toarray() + np.diag(np.full(self._width, penalty, np.float32)))
            diagonal = precision.diagonal().copy()
            return lambda past: np.sign(past.counts) - precision[np.unique(past.songs)].sum(axis=0) / diagonal
        # By Woodbury's identity λP = I − XᵀKX.
        kernel = inv((heard @ heard.T).toarray() + np.diag(np.full(heard.shape[0], penalty, np.float32)))
        by_song = heard.T.tocsr()
        pulled = by_song @ kernel
        diagonal = 1 - np.asarray(by_song.multiply(pulled).sum(axis=1)).ravel()

        def score(past: Past) -> Reals:
            own = np.sign(past.counts)
            scores: Reals = own - (own - by_song @ pulled[np.unique(past.songs)].sum(axis=0)) / diagonal
            return scores

        return score

    def _als_settings(self) -> Iterator[tuple[int, float, float]]:
        for factors, (penalty, alpha) in product((48, 128), ((20, 1), (40, 2), (100, 4), (20, 10))):
            yield factors, penalty, alpha

    def _als(self, factors: int, penalty: float, alpha: float) -> Scorer:
        model = AlternatingLeastSquares(factors, penalty, alpha, iterations=12, random_state=0)
        model.fit(self._counts.log1p(), show_progress=False)
        return lambda past: model.item_factors @ model.recalculate_user(0, self._logs(past))

    def _recent(self, power: float) -> Scorer:
        return lambda past: sum_by(past.songs, ((past.silences + 60) / DAY) ** -power, self._width)

    def _same_artist(self, fade: float) -> Scorer:
        def score(past: Past) -> Reals:
            artists = self._artists[past.songs[::-1][:20]]
            lately = sum_by(artists, fade ** np.arange(len(artists)), int(self._artists.max()) + 1)
            plays = self._trained_sessions.play_counts + past.live.play_counts
            scores: Reals = lately[self._artists] * np.log(2 + plays + past.counts)
            return scores

        return score

    @cached_property
    def _trained_sessions(self) -> SessionIndex:
        return SessionIndex(self._songs, sittings_of(self._plays["time"], self._listeners), self._width)

    def _get_live_sessions(self, recent: Recent | None) -> SessionIndex:
        """Index everyone's plays since training: the same feed, in the same steps, that the blend gets."""
        if not recent:
            return SessionIndex(self._songs[:0], self._songs[:0], self._width)
        if not (self._live and self._live[0] is recent):
            log, song_ids = recent.airplay.log, np.append(self._known.catalogue.ids, recent.songs.ids)
            heard = log.songs >= 0
            self._live = recent, SessionIndex(song_ids[log.songs[heard]], log.sittings[heard], self._width)
        return self._live[1]

    def _next(self, recent_share: float) -> Scorer:
        """Sequential rules (Ludewig and Jannach 2018), with a share for the listener's recent songs."""
        recent = self._recent(0.5)

        def score(past: Past) -> Reals:
            last, lately = past.songs[::-1][:5], recent(past)
            rules = (self._trained_sessions.transitions[last] + past.live.transitions[last]).log1p()
            scores: Reals = 0.5 ** np.arange(len(last)) / (np.asarray(rules.sum(axis=1)).ravel() + 3) @ rules
            return scores + recent_share / float(lately.sum()) * lately

        return score

    def _session_knn(self, fade: float) -> Scorer:
        """Vector-multiplication session kNN, from the same paper."""

        def score(past: Past) -> Reals:
            last, indexes = past.songs[::-1][:10], (self._trained_sessions, past.live)
            query = self._row(last, fade ** np.arange(len(last)))
            likeness = np.concatenate([_dense(query @ index.by_song) for index in indexes])
            parts = np.split(_weigh_nearest(likeness, 100), [indexes[0].sessions.shape[0]])
            scores: Reals = _vote(parts[0], indexes[0].sessions) + _vote(parts[1], indexes[1].sessions)
            scores[last] *= past.silences[-1] > PAUSE
            return scores

        return score


def _index_by_song(rows: Matrix) -> Matrix:
    """Transpose `rows`, after scaling each by (its song count + 1)^-0.5."""
    scaled = diags((rows.getnnz(axis=1) + 1.0) ** -0.5) @ rows
    return csr_matrix(scaled.T, dtype=np.float32)


def _dense(row: Matrix) -> Reals:
    values: Reals = row.toarray()[0]
    return values


def _weigh_nearest(likeness: Reals, k: int) -> Reals:
    """Return the square of the `k` greatest values of `likeness`, and 0 for the others."""
    alike, weights = np.flatnonzero(likeness), np.zeros(len(likeness))
    nearest = alike[best(likeness[alike], k)]
    weights[nearest] = likeness[nearest] ** 2
    return weights


def _vote(weights: Reals, rows: Matrix) -> Reals:
    voters = np.flatnonzero(weights)
    votes: Reals = weights[voters] @ rows[voters]
    return votes
