"""The two-stage clustering: frames of timbre into symbols, and short runs of symbols into patterns."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from ..arrays import Floats, Ints, Longs, Reals, Rows, best, locate, owners
from ..sparse import as_matrix, as_rows
from .clustering import centres_of, nearest

SYMBOLS, RUN, PATTERNS = 32, 3, 128
PATTERNS_PER_SONG = 16
MOST_SONGS = 100_000
BATCH = 1_000  # songs read at once
TEACHERS, MOST_POINTS = 1_000, 20_000  # the songs that the clusters are learned from; their frames or runs
OUTGROWN = 1.25  # the clusters are learned again when there are this many times the songs


class Excerpts(NamedTuple):
    starts: Longs  # of each song's frames
    frames: Floats  # frame × coefficient, in the order of time

    def runs(self) -> tuple[Ints, Longs]:
        """Each run of frames that lies within one song: that song, and the places of the frames."""
        songs = owners(self.starts)
        firsts = np.flatnonzero(np.arange(len(songs)) + RUN <= self.starts[songs + 1])
        return songs[firsts], firsts[:, None] + np.arange(RUN)


class TimbreSource(NamedTuple):
    """All the frames would not fit in memory, so training asks for those it needs, a batch at a time."""

    song_ids: Longs  # ascending
    read: Callable[[Longs], Excerpts]


class Codebook(NamedTuple):
    scales: Floats  # by coefficient
    symbols: Floats  # symbol × coefficient: the centres of stage one
    patterns: Ints  # an axis for each place in a run: the pattern of every possible run of symbols

    @classmethod
    def learn(cls, excerpts: Excerpts) -> Self | None:
        _, runs = excerpts.runs()
        if not len(runs):
            return None
        # Unscaled, the first few coefficients would decide everything.
        scales = np.reciprocal(excerpts.frames.std(axis=0).clip(min=1e-3))
        frames = excerpts.frames * scales
        symbols = centres_of(frames[_spread(len(frames), MOST_POINTS)], SYMBOLS)

        def sounds(strings: Longs) -> Floats:
            """Two runs are as far apart as their symbols are, place by place."""
            return symbols[strings].reshape(len(strings), -1)

        heard = nearest(frames, symbols)[runs[_spread(len(runs), MOST_POINTS)]]
        possible = np.indices((len(symbols),) * RUN)
        patterns = nearest(sounds(possible.reshape(RUN, -1).T), centres_of(sounds(heard), PATTERNS))
        return cls(scales, symbols, patterns.astype(np.int32).reshape(possible.shape[1:]))

    def transcribe(self, excerpts: Excerpts) -> csr_array:
        """Song × pattern: how often each of its commonest patterns occurs."""
        songs, runs = excerpts.runs()
        strings = nearest(excerpts.frames * self.scales, self.symbols)[runs]
        cells = songs * PATTERNS + self.patterns[tuple(strings.T)]
        counts = np.bincount(cells, minlength=(len(excerpts.starts) - 1) * PATTERNS).reshape(-1, PATTERNS)
        np.put_along_axis(counts, np.argsort(-counts, kind="stable")[:, PATTERNS_PER_SONG:], 0, axis=1)
        return csr_array(counts.astype(np.float32))


class Transcripts(NamedTuple):
    """Kept by id, so that the next training reads only the songs that it has not met."""

    codebook: Codebook
    learned_at: int  # how many songs had timbre when the codebook was learned
    song_ids: Longs  # ascending
    counts: Rows  # song × pattern

    @classmethod
    def none(cls) -> Self:
        codebook = Codebook(np.empty(0, np.float32), np.empty((0, 0), np.float32), np.empty(0, np.int32))
        return cls(codebook, 0, np.empty(0, np.int64), Rows.stack([]))

    def updated(self, source: TimbreSource, song_ids: Longs, appeal: Reals) -> Self:
        """For the songs of `song_ids` that have timbre. If they are too many, those of most appeal."""
        offered = np.flatnonzero(locate(source.song_ids, song_ids) >= 0)
        if not len(offered):
            return self.none()
        wanted = song_ids[np.sort(offered[best(appeal[offered], MOST_SONGS)])]
        kept = self
        if len(offered) >= OUTGROWN * self.learned_at:
            if not (codebook := Codebook.learn(source.read(wanted[_spread(len(wanted), TEACHERS)]))):
                return self.none()
            kept = self.none()._replace(codebook=codebook, learned_at=len(offered))
        new = wanted[locate(kept.song_ids, wanted) < 0]
        batches = [
            kept.codebook.transcribe(source.read(new[at : at + BATCH])) for at in range(0, len(new), BATCH)
        ]
        counts = as_rows(csr_array(vstack([as_matrix(kept.counts, PATTERNS), *batches])))
        ids = np.concatenate([kept.song_ids, new])
        order = np.argsort(ids)
        return kept._replace(song_ids=wanted, counts=counts.take(order[locate(ids[order], wanted)]))


def _spread(count: int, most: int) -> Longs:
    """At most this many places, evenly among `count`."""
    return np.arange(min(count, most)) * count // min(count, most)
