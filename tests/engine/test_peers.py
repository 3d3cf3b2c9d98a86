"""The benchmark's order-aware peers get the plays since training that the blend gets."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.dataset import NO_DATA, Dataset
from recommender.engine.history import PLAY
from recommender.engine.holdout import Question
from recommender.engine.query import Mode, Moment
from recommender.engine.trained.airplay import Recent

from .test_blend import DAY, since, sitting
from .worlds import NOW, catalogue, events


@pytest.mark.parametrize("family", ["Played next + recent", "Session kNN"])
def test_a_peer_learns_an_order_that_others_played_after_training(family):
    pytest.importorskip("implicit", reason="needs the peers: pip install '.[peers]'")
    from benchmarks.peers import Peers

    songs = catalogue(list(range(1, 31)))
    trained_plays = events(sitting(1, [30], NOW - 9 * DAY) + sitting(2, range(1, 12), NOW - 9 * DAY), PLAY)
    peers = Peers(Dataset(np.array([1, 2]), songs, NO_DATA.ratings, trained_plays), songs)
    rank = peers.ranker(next(peers.families()[family])())
    moment = Moment(listener=1, at=NOW, changes=since(sitting(1, [20], NOW - 60)))
    recent = Recent.build(songs, events(sitting(2, [20, 25], NOW - DAY), PLAY), NO_DATA.catalogue)
    assert 25 not in rank(Question(moment, {}), Mode.DISCOVER)
    assert rank(Question(replace(moment, recent=recent), {}), Mode.DISCOVER)[0] == 25
