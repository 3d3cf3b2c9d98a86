"""`context-knn`: the intersection of the two sets of listeners, and the list from its sub-matrix."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..arrays import Flags, Ints, Longs, Reals, Rows, locate, owners, sum_by
from ..listener import Listener
from ..query import SMALLEST_CROWD, Evidence, Stage
from ..ranking import Proposal
from ..shared_taste import SharedTaste
from ..tally import is_among
from .contextual import ELIGIBLE, context_similarity
from .segments import segment_for

ANCHORS = 200  # how many of the listener's favourites are tried as "because you like …"
CLOSE_SIMILARITY = 0.3  # a neighbour this similar shares enough taste to bring any song alone


def propose(listener: Listener) -> Iterator[Proposal]:
    snapshot, present = listener.snapshot, listener.moment.context
    neighbours, similarities = listener.neighbours()
    # Only a behavioural neighbour can be in the intersection, so nobody else's log is read.
    closeness = context_similarity(snapshot.history, neighbours, present)
    weights = similarities**snapshot.parameters.amplification
    shared_taste = SharedTaste(listener)

    def prioritise(stage: Stage, members: Flags, weights: Reals, segment: int = 0) -> Proposal:
        """The members' songs by summed rating points, so that many fours beat a lone five."""
        matrix = listener.submatrix(neighbours[members], segment)
        points = matrix.points_now()
        totals = sum_by(points.columns, points.values * np.repeat(weights[members], np.diff(points.starts)))
        songs = np.flatnonzero(totals > 0)
        is_close = np.repeat(similarities[members] >= CLOSE_SIMILARITY, np.diff(points.starts))
        close_songs = points.columns[is_close & (points.values > 0)]
        return Proposal(
            stage,
            songs,
            totals[songs],
            partial(_explain, listener, points, matrix.fit, segment),
            lambda listed: is_among(listed, close_songs) | shared_taste.is_supported(listed),
        )

    segment = segment_for(snapshot.segments, present, listener.moment.stated)
    yield prioritise(Stage.INTERSECTION, closeness >= ELIGIBLE, weights * closeness, segment)
    yield prioritise(Stage.WIDER_CONTEXT, closeness > 0, weights * closeness)
    yield prioritise(Stage.NEIGHBOURS, weights > 0, weights)


def _explain(listener: Listener, points: Rows, fit: Reals, segment: int, songs: Longs) -> list[Evidence]:
    own = listener.own.points()
    liked = np.flatnonzero(own.values > 0)
    favourites = own.columns[liked[np.argsort(-own.values[liked], kind="stable")[:ANCHORS]]]
    wanted = np.union1d(songs, favourites)
    slots: Ints = np.full(len(listener.catalogue), -1, np.int32)
    slots[wanted] = np.arange(len(wanted))
    entries = np.flatnonzero((slots[points.columns] >= 0) & (points.values > 0))
    fits = np.zeros((len(wanted), points.row_count), np.float32)  # song × neighbour
    fits[slots[points.columns[entries]], owners(points.starts)[entries]] = fit[entries]

    fans, favourite_fans = np.sign(fits[slots[songs]]), np.sign(fits[slots[favourites]])
    crowds = fans.sum(axis=1)
    in_stated_context = fits[slots[songs]].sum(axis=1) > crowds
    anchors = np.zeros(len(songs), np.int64)
    if len(favourites):
        shared = np.einsum("sn,fn->sf", fans, favourite_fans)  # BLAS would wait on its threads under load
        # Dividing by a favourite's own following keeps the listener's best-known song from explaining all.
        affinity = shared / np.sqrt(1 + favourite_fans.sum(axis=1)) * (shared >= SMALLEST_CROWD)
        chosen, _, _ = listener.catalogue.take(favourites[affinity.argmax(axis=1)])
        anchors = np.where((affinity.max(axis=1) > 0) & (locate(listener.own.songs, songs) < 0), chosen, 0)
    return [
        Evidence(int(crowd), segment or listener.moment.stated * fitting, anchor)
        if crowd >= SMALLEST_CROWD
        else Evidence()
        for crowd, fitting, anchor in zip(
            crowds.tolist(), in_stated_context.tolist(), anchors.tolist(), strict=True
        )
    ]
