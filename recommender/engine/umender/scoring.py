"""`umender`: the patterns that are liked at moments like this one, and the songs that have them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numba import njit

from ..arrays import Floats, Ints, Longs, Rows, best, locate
from ..listener import Listener
from ..neighbours.contextual import ELIGIBLE, context_similarity
from ..query import SMALLEST_CROWD, Evidence, Stage
from ..ranking import Proposal
from ..sparse import as_table
from .patterns import PANEL
from .timbre import PATTERNS

OTHERS = 1.0  # the weight of all the other listeners together, against the asker's 1
OWN_SONGS, SONGS_EACH = 5_000, 50  # the most that are read of the asker's, and of another listener's
LEADING_PATTERNS = 8  # only the songs in their charts are scored
ANCHORS = 100  # how many of the listener's favourites are tried as "because you like …"
ALIKE = 0.3  # the least match between a song and its anchor, of a possible 1


def propose(listener: Listener) -> Iterator[Proposal]:
    patterns = listener.snapshot.patterns
    if not (width := patterns.charts.row_count):
        return
    others, closeness = _in_similar_contexts(listener)
    own = listener.points_now
    tastes = _tastes(listener.submatrix(others).points_now(), patterns.songs, width, SONGS_EACH)
    shared = np.einsum("l,lp->p", closeness / closeness.sum(), tastes)  # BLAS would wait on its threads
    preference = _tastes(own, patterns.songs, width, OWN_SONGS)[0] + np.float32(OTHERS) * shared

    # Some of either kind, or songs without timbre would be out of reach.
    leading = np.append(
        best(preference[:PATTERNS], LEADING_PATTERNS),
        PATTERNS + best(preference[PATTERNS:], LEADING_PATTERNS),
    )
    candidates = np.zeros(patterns.songs.row_count, np.bool_)
    for pattern in leading[preference[leading] > 0].tolist():
        candidates[patterns.charts.row(pattern)[0]] = True
    songs = np.flatnonzero(candidates)
    scores = _match(patterns.songs, songs, preference)
    explain = partial(_explain, listener, own, tastes, preference)
    yield Proposal(Stage.PATTERNS, songs[scores > 0], scores[scores > 0], explain)


def _in_similar_contexts(listener: Listener) -> tuple[Ints, Floats]:
    """Reading everyone's log would take too long: neighbours are tried, and the panel makes up the number."""
    snapshot = listener.snapshot
    neighbours, _ = listener.neighbours()
    panel = snapshot.patterns.panel
    tried = np.concatenate([neighbours, panel[~np.isin(panel, neighbours) & (panel != listener.row)]])[:PANEL]
    closeness = context_similarity(snapshot.history, tried, listener.moment.context)
    return tried[closeness >= ELIGIBLE], closeness[closeness >= ELIGIBLE]


@njit(nogil=True, cache=True)
def _tastes(points: Rows, songs: Rows, width: int, most: int) -> Floats:
    """Listener × pattern: the mean of their songs' patterns, weighted by points, which may be negative.

    Of more than `most` songs, a sample is taken by weight: a song stands for the light ones before it.
    """
    tastes = np.zeros((len(points.starts) - 1, width), np.float32)

    def has_patterns(song: int) -> bool:
        return bool(song + 1 < len(songs.starts) and songs.starts[song] < songs.starts[song + 1])

    for row in range(len(tastes)):
        entries = range(points.starts[row], points.starts[row + 1])
        total, count, carried = 0.0, 0, 0.0
        for entry in entries:
            if has_patterns(points.columns[entry]):
                total += abs(points.values[entry])
                count += 1
        for entry in entries:
            song, weight = points.columns[entry], points.values[entry]
            if weight and has_patterns(song):
                carried += abs(weight) / total
                if count <= most or carried * most >= 1:
                    share, carried = carried if weight > 0 else -carried, 0.0
                    for held in range(songs.starts[song], songs.starts[song + 1]):
                        tastes[row, songs.columns[held]] += share * songs.values[held]
    return tastes


@njit(nogil=True, cache=True)
def _match(patterns: Rows, songs: Longs, preference: Floats) -> Floats:
    scores = np.empty(len(songs), np.float32)
    for place, song in enumerate(songs):
        score = np.float32(0)
        for held in range(patterns.starts[song], patterns.starts[song + 1]):
            score += patterns.values[held] * preference[patterns.columns[held]]
        scores[place] = score
    return scores


def _explain(
    listener: Listener, own: Rows, tastes: Floats, preference: Floats, songs: Longs
) -> list[Evidence]:
    """How many others like a song's leading pattern and, for a new song, the favourite most like it."""
    patterns = listener.snapshot.patterns.songs
    held = as_table(patterns.take(songs), len(preference))
    crowds = (tastes[:, (held * preference).argmax(axis=1)] > 0).sum(axis=0)
    liked = np.flatnonzero((own.values > 0) & (own.columns < patterns.row_count))
    favourites = own.columns[liked[best(own.values[liked], ANCHORS)]].astype(np.int64)
    anchors = np.zeros(len(songs), np.int64)
    if len(favourites):
        likeness = np.array([_match(patterns, favourites, song) for song in held])
        chosen, _, _ = listener.catalogue.take(favourites[likeness.argmax(axis=1)])
        anchors = chosen * ((likeness.max(axis=1) >= ALIKE) & (locate(own.columns, songs) < 0))
    return [
        Evidence(crowd=crowd if crowd >= SMALLEST_CROWD else 0, anchor=anchor)
        for crowd, anchor in zip(crowds.tolist(), anchors.tolist(), strict=True)
    ]
