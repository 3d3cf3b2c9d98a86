"""The first paper's worked example, and each of its steps against a plain calculation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.engine.arrays import Rows
from recommender.engine.context import agreement
from recommender.engine.neighbours.contextual import ELIGIBLE, context_similarity
from recommender.engine.neighbours.prediction import neighbour_mean
from recommender.engine.neighbours.reduction import reduce
from recommender.engine.neighbours.similarity import Measure
from recommender.engine.query import Algorithm, Stage

from .worlds import ask, code, play, rating, songs_of, world

DIMENSIONS = ("location", "motion", "month", "time", "light", "humidity", "temperature")
TABLE_2 = [
    ("indoor stop apr evening dim moderate low", 4, 2),
    ("outdoor fast sep morning bright low moderate", 3, 5),
    ("outdoor middle mar evening dark high low", 0, 1),
    ("indoor slow jun afternoon moderate high high", 5, 1),
    ("outdoor fast nov evening dim moderate moderate", 2, 4),
]
ROHIT, KAMRAN, JIM, ADITI, DAVID = range(5)
CONTEXTS = [code(**dict(zip(DIMENSIONS, row[0].split(), strict=True))) for row in TABLE_2]
RATINGS = [
    rating(listener, song, row[song], CONTEXTS[listener])
    for listener, row in enumerate(TABLE_2)
    for song in (1, 2)
    if row[song]
]


def test_table_2_has_two_contextually_similar_listeners():
    assert [agreement(context, CONTEXTS[DAVID])[0] for context in CONTEXTS[:4]] == [3, 3, 2, 0]
    similarity = context_similarity(world(RATINGS).history, np.arange(4), CONTEXTS[DAVID])
    assert similarity == pytest.approx([3 / 7, 3 / 7, 2 / 7, 0])
    assert np.flatnonzero(similarity >= ELIGIBLE).tolist() == [ROHIT, KAMRAN]


@pytest.mark.parametrize("measure", Measure)
def test_table_2_has_kamran_alone_in_the_intersection(measure):
    only_kamran, only_the_others = 3, 4
    more = [rating(KAMRAN, only_kamran, 5, CONTEXTS[KAMRAN])]
    more += [rating(other, only_the_others, 5, CONTEXTS[other]) for other in (ROHIT, JIM, ADITI)]
    entries = ask(world(RATINGS + more, measure=measure), DAVID, CONTEXTS[DAVID])
    assert {entry.song for entry in entries if entry.stage == Stage.INTERSECTION} == {2, only_kamran}


def test_table_2_puts_song_2_first_where_the_average_puts_song_1():
    snapshot = world(RATINGS)
    assert ask(snapshot, DAVID, CONTEXTS[DAVID])[0][:3] == (2, 1.0, Stage.INTERSECTION)
    assert songs_of(ask(snapshot, listener=99, algorithm=Algorithm.TOP_RATED)) == [1, 2]


def test_plays_that_know_only_the_clock_need_not_share_the_month():
    then = code(month="mar", time="evening", day="weekday")
    history = world(plays=[play(0, 1, context=then)]).history
    now = code(month="nov", time="evening", day="weekday", activity="working")
    assert context_similarity(history, np.arange(1), now)[0] >= ELIGIBLE
    assert (
        context_similarity(history, np.arange(1), code(month="nov", time="night", day="weekday"))[0]
        < ELIGIBLE
    )


def test_a_listener_is_scored_by_their_best_three_events():
    match, miss = code(mood="sad"), code(mood="happy")
    plays = [
        play(0, 1, 1, match),
        play(0, 2, 50, miss),
        play(1, 1, 3, match),
        play(1, 2, 50, miss),
        play(2, 1),
    ]
    assert context_similarity(world(plays=plays).history, np.arange(3), match) == pytest.approx([1 / 3, 1, 0])


def test_reduction_selects_a_segment_and_projects_it():
    evening, outdoor = code(time="evening"), code(location="outdoor")
    history = world(
        [
            rating(0, 0, 5, evening | outdoor),
            rating(0, 0, 2, evening),
            rating(0, 1, 4, outdoor),
            rating(0, 2, 1),
        ]
    ).history

    def matrix(segment):
        found = reduce(history, np.arange(1), segment=segment)
        return dict(zip(found.songs.tolist(), found.preferences.tolist(), strict=True))

    assert matrix(0) == {0: 3.5, 1: 4, 2: 1}
    assert matrix(evening) == {0: 3.5}
    assert matrix(evening | outdoor) == {0: 5}


def test_plays_fill_the_matrix_and_a_rating_overrides_them():
    plays = [play(0, 0), play(0, 1, 10), play(0, 2, 60), play(0, 2, 40), play(0, 3, 100), play(0, 4, count=0)]
    matrix = reduce(world([rating(0, 3, 1)], plays).history, np.arange(1))
    assert matrix.preferences == pytest.approx([3, 4, 5, 1])
    assert matrix.stars().columns.tolist() == [3]


def test_many_fours_beat_a_lone_five():
    ratings = [rating(listener, 0, 5) for listener in range(5)]
    ratings += [rating(1, 1, 5), rating(2, 2, 4), rating(3, 2, 4), rating(4, 2, 4)]
    assert songs_of(ask(world(ratings), 0, mode="discover")) == [2, 1]


def test_disliking_a_song_does_not_make_its_fans_neighbours():
    snapshot = world([rating(0, 0, 1), *(rating(who, song, 5) for who in (1, 2, 3) for song in (0, 1))])
    assert ask(snapshot, 0)[0].stage == Stage.POPULAR


def rows(table):
    return Rows.stack(
        [Rows.single(np.flatnonzero(row), np.array(row, float)[np.flatnonzero(row)]) for row in table]
    )


@pytest.mark.parametrize(("amplification", "expected"), [(0, 3), (1, 4.0 / 1.2), (2, 2.88 / 0.8)])
def test_plain_weighted_and_amplified_means_of_the_nearest_who_rated(amplification, expected):
    ratings, similarities = rows([[0], [4], [2], [1]]), np.array([0.9, 0.8, 0.4, 0.2])
    mean = neighbour_mean(ratings, similarities, np.arange(1), k=2, amplification=amplification)
    assert mean[0] == pytest.approx(expected)


@given(
    st.lists(st.tuples(st.floats(-1, 1), st.lists(st.integers(0, 5), min_size=4, max_size=4)), max_size=8),
    st.integers(1, 4),
    st.sampled_from([0, 1, 2.5]),
)
def test_a_prediction_is_the_formula_over_positive_neighbours(neighbours, k, amplification):
    neighbours = sorted(((round(weight, 2), stars) for weight, stars in neighbours), reverse=True)
    similarities = np.array([weight for weight, _ in neighbours])
    found = neighbour_mean(
        rows([stars for _, stars in neighbours]), similarities, np.arange(4), k=k, amplification=amplification
    )
    for song in range(4):
        nearest = [(w**amplification, stars[song]) for w, stars in neighbours if w > 0 and stars[song]][:k]
        expected = sum(w * r for w, r in nearest) / sum(w for w, _ in nearest) if nearest else np.nan
        assert found[song] == pytest.approx(expected, nan_ok=True)
