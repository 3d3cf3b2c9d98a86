"""Segment selection, on simulated listeners whose taste is known to depend on context, or not to."""

import numpy as np
import pytest

from recommender.engine.neighbours.segments import segment_for
from recommender.engine.query import Stage

from .worlds import ask, code, play, rating, world

WORKING, EXERCISING = code(activity="working"), code(activity="exercising")
HAPPY, SAD = code(mood="happy"), code(mood="sad")


def simulated(as_ratings, pool_of, listeners=80):
    """Each listener hears 60 songs. `pool_of` says which hundred songs suit an activity and a mood."""
    random, rows = np.random.default_rng(1), {}
    for listener in range(listeners):
        for _ in range(60):
            activity, mood = random.choice([WORKING, EXERCISING]), random.choice([HAPPY, SAD])
            song = 100 * pool_of(activity, mood) + int(100 * random.random() ** 2)
            context = activity | mood
            rows[listener, song, context] = (rating if as_ratings else play)(listener, song, 5, context)
    return world(list(rows.values())) if as_ratings else world(plays=list(rows.values()))


@pytest.mark.parametrize("as_ratings", [True, False], ids=["ratings", "plays"])
class TestSelection:
    def test_keeps_the_dimension_that_matters_and_no_other(self, as_ratings):
        snapshot = simulated(as_ratings, lambda activity, mood: activity == WORKING)
        assert set(snapshot.segments.tolist()) == {WORKING, EXERCISING}
        entries = ask(snapshot, 0, WORKING | SAD, mode="discover")
        assert all(entry.song >= 100 and entry.stage == Stage.INTERSECTION for entry in entries)
        assert {entry.evidence.context for entry in entries} == {WORKING}

    def test_keeps_nothing_where_context_does_not_matter(self, as_ratings):
        assert simulated(as_ratings, lambda activity, mood: 0).segments.tolist() == []

    def test_keeps_a_compound_that_beats_its_parts(self, as_ratings):
        snapshot = simulated(as_ratings, lambda activity, mood: (activity == WORKING) + 2 * (mood == SAD))
        assert segment_for(snapshot.segments, WORKING | SAD, WORKING | SAD) == WORKING | SAD
        assert segment_for(snapshot.segments, WORKING | code(mood="calm"), WORKING) == WORKING
        assert segment_for(snapshot.segments, code(activity="driving"), code(activity="driving")) == 0

    def test_keeps_nothing_on_too_little_data(self, as_ratings):
        assert (
            simulated(as_ratings, lambda activity, mood: activity == WORKING, listeners=3).segments.size == 0
        )


def test_a_segment_of_the_clock_gives_way_to_what_is_stated():
    night = code(time="night")
    assert segment_for(np.array([night, WORKING]), night | WORKING, stated=WORKING) == WORKING
    assert segment_for(np.array([night, WORKING]), night, stated=0) == night
