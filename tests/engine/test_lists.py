"""The rules that every list keeps, whatever the algorithm."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.engine.answers import predict
from recommender.engine.history import PLAY, RATING
from recommender.engine.query import Algorithm, Changes, Mode, Moment, Stage

from .worlds import NOW, ask, catalogue, code, events, play, rating, songs_of, world

GYM, SOFA = code(activity="exercising"), code(activity="relaxing")
every_algorithm = pytest.mark.parametrize("algorithm", Algorithm)


def changes(ratings=(), plays=(), stale=(), songs=()):
    records = events(ratings, RATING).records, events(plays, PLAY).records
    return Changes(*records, np.array(stale, np.int64), catalogue(list(songs)))


@every_algorithm
def test_an_empty_instance_gives_an_empty_list(algorithm):
    assert ask(world(), 1, algorithm=algorithm) == []


@every_algorithm
def test_a_stranger_gets_the_catalogue_though_nobody_has_listened(algorithm):
    entries = ask(world(songs=catalogue([4, 5, 6])), 1, algorithm=algorithm)
    assert sorted(songs_of(entries)) == [4, 5, 6]
    assert {(entry.stage, entry.predicted_rating) for entry in entries} == {(Stage.CATALOGUE, None)}


def test_stages_fill_the_list_in_order():
    now = code(activity="exercising", mood="happy", weather="rain")
    situations = {1: now, 2: code(activity="exercising", mood="sad", weather="snow"), 3: SOFA}
    plays = [play(0, 0), play(0, 4)]
    plays += [row for who in (5, 6, 7) for row in (play(who, 5, context=now), play(who + 3, 6))]
    plays += [play(who, song, context=context) for who, context in situations.items() for song in (0, who)]
    entries = ask(world(plays=plays, songs=catalogue(list(range(8)))), 0, now)
    assert [(entry.song, entry.stage) for entry in entries] == [
        (0, "intersection"),
        (1, "intersection"),
        (2, "wider-context"),
        (3, "neighbours"),
        (4, "favourites"),
        (5, "popular-in-context"),
        (6, "popular"),
        (7, "catalogue"),
    ]


@every_algorithm
def test_modes_part_known_songs_from_new_ones(algorithm):
    snapshot = world(
        [rating(0, 1, 4), *(rating(who, 4, 5) for who in (1, 2, 3))], [play(0, 2), play(0, 3, count=0)]
    )
    found = {mode: set(songs_of(ask(snapshot, 0, mode=mode, algorithm=algorithm))) for mode in Mode}
    assert found == {"mix": {1, 2, 3, 4}, "discover": {4}, "familiar": {1, 2}}


@every_algorithm
@pytest.mark.parametrize(
    ("ratings", "context", "listed"),
    [
        ([(5, GYM, 1), (1, SOFA, 2)], GYM, True),
        ([(5, GYM, 2), (1, SOFA, 1)], SOFA, False),
        ([(5, GYM, 1), (2, SOFA, 2)], 0, False),  # equally near: the newest counts
        ([(5, GYM, 2), (2, SOFA, 1)], code(activity="working"), True),
        ([(5, 0, 1), (1, GYM, 2)], 0, True),
        ([(5, 0, 1), (1, GYM, 2)], SOFA, True),
        ([(5, 0, 2), (1, GYM, 1)], GYM, False),
        ([(1, GYM, 1)], SOFA, False),
        ([(3, 0, 1)], 0, True),
    ],
)
def test_the_nearest_rating_decides_whether_a_song_is_left_out(algorithm, ratings, context, listed):
    snapshot = world([rating(0, 1, *given) for given in ratings] + [rating(1, 1, 5)])
    assert bool(ask(snapshot, 0, context, algorithm=algorithm)) == listed


@every_algorithm
def test_the_list_is_full_and_varied_when_the_best_45_songs_are_by_one_artist(algorithm):
    songs = catalogue(list(range(90)), artists=[0] * 45 + list(range(45, 90)))
    snapshot = world(
        [rating(who, song, 5 if song < 45 else 3) for who in (0, 1) for song in range(90)], songs=songs
    )
    assert Counter(song < 45 for song in songs_of(ask(snapshot, 0, n=10, algorithm=algorithm))) == {
        True: 2,
        False: 8,
    }
    assert max(songs_of(ask(snapshot, 0, n=10, per_artist=0, algorithm=algorithm))) < 45


@every_algorithm
def test_songs_just_played_come_last(algorithm):
    plays = [play(0, song, time=NOW - 60 - 200 * song) for song in range(100)]
    snapshot = world(plays=plays + [play(who, song) for who in (1, 2, 3) for song in range(105)])
    listed = songs_of(ask(snapshot, 0, n=105, algorithm=algorithm))
    assert sorted(listed[-9:]) == list(range(9))
    assert len(set(listed)) == 105


@every_algorithm
def test_one_version_of_a_song_is_listed(algorithm):
    snapshot = world(
        [rating(who, song, 3 + song) for who in (1, 2, 3) for song in (1, 2)] + [rating(4, 2, 5)],
        songs=catalogue([1, 2, 3], works=[7, 7, 8]),
    )
    assert songs_of(ask(snapshot, 0, algorithm=algorithm)) == [2, 3]


@every_algorithm
def test_asking_twice_gives_one_list_and_another_seed_other_good_songs(algorithm):
    good, bad = range(60), range(60, 120)
    snapshot = world(
        [rating(who, song, 5 if song in good else 1) for who in range(1, 30) for song in [*good, *bad]]
    )
    first, again, other = (songs_of(ask(snapshot, 0, seed=seed, algorithm=algorithm)) for seed in (0, 0, 1))
    assert first == again
    assert len(set(other) - set(first)) >= 5
    assert set(other) <= set(good)


def test_a_stated_context_moves_the_list_even_with_too_little_data_for_segments():
    plays = [play(who, song, 3, GYM if song < 10 else SOFA) for who in (1, 2) for song in range(20)]
    snapshot = world(plays=[*plays, play(0, 0), play(0, 10)])
    assert max(songs_of(ask(snapshot, 0, GYM, n=10))) < 10 <= min(songs_of(ask(snapshot, 0, SOFA, n=10)))


def test_top_rated_is_damped():
    ratings = [rating(1, 1, 5)] + [
        rating(who, song, stars) for who in range(9) for song, stars in ((2, 4), (3, 1))
    ]
    assert songs_of(ask(world(ratings), 99, algorithm=Algorithm.TOP_RATED)) == [2, 1, 3]


@pytest.mark.parametrize("algorithm", [Algorithm.CONTEXT_KNN, Algorithm.TOP_RATED])
@pytest.mark.parametrize(("others", "told"), [(2, 0), (3, 3)])
def test_no_crowd_of_fewer_than_three_is_counted(algorithm, others, told):
    ratings = [rating(who, song, 5) for who in range(1, others + 1) for song in (1, 2)]
    snapshot = world([*ratings, rating(0, 1, 5)])
    evidence = {entry.song: entry.evidence for entry in ask(snapshot, 0, algorithm=algorithm)}
    assert (evidence[1].crowd, evidence[2].crowd) == (told, told)
    assert bool(evidence[2].anchor or evidence[2].average) == bool(told)


@pytest.mark.parametrize(("others", "told"), [(2, 0), (3, GYM)])
def test_the_situation_of_fewer_than_three_is_not_named(others, told):
    ratings = [rating(who, song, 5, GYM) for who in range(1, others + 1) for song in (1, 2)]
    snapshot = world([*ratings, rating(0, 1, 5)])
    neighbour = ask(snapshot, 0, GYM, mode="discover")[-1]
    assert (neighbour.stage, neighbour.evidence.context) == (Stage.INTERSECTION, told)
    for_stranger = [
        (entry.stage, entry.evidence.context) for entry in ask(snapshot, 99, GYM) if entry.song == 2
    ]
    assert for_stranger == ([(Stage.POPULAR_IN_CONTEXT, GYM)] if told else [])


def test_a_prediction_follows_like_minded_listeners_but_is_never_one_neighbours_stars():
    taste = [(1, 5), (2, 1), (3, 4)]
    ratings = [rating(who, song, stars) for who in (0, 1) for song, stars in taste]
    ratings += [rating(2, song, 6 - stars) for song, stars in taste]
    ratings += [rating(1, 8, 5), rating(2, 8, 1), rating(1, 9, 1), rating(2, 9, 5)]
    low, high = predict(world(ratings), Moment(listener=0, at=NOW), np.array([9, 8]), Algorithm.CONTEXT_KNN)
    assert 2 < low < high < 4


# iexpand's interests wait for training, so its stage and the next trade songs.
@pytest.mark.parametrize("algorithm", [name for name in Algorithm if name != Algorithm.IEXPAND])
@settings(max_examples=40)
@given(data=st.data())
def test_changes_since_the_snapshot_give_the_list_that_training_on_them_gives(algorithm, data):
    def history(listeners, songs):
        keys = st.tuples(st.sampled_from(listeners), st.integers(0, songs), st.sampled_from([0, GYM, SOFA]))
        ratings = data.draw(st.dictionaries(keys, st.integers(1, 5), max_size=25))
        plays = data.draw(st.lists(keys, max_size=25))
        return (
            [rating(who, song, stars, context, context) for (who, song, context), stars in ratings.items()],
            [play(who, song, 1, context) for who, song, context in plays],
        )

    (ratings, plays), (own_ratings, own_plays) = history([1, 2, 3], 9), history([0], 12)
    before = world([*ratings, rating(0, 3, 5)], plays, catalogue(list(range(10))))
    after = world(ratings + own_ratings, plays + own_plays, catalogue(list(range(13))))
    since = changes(own_ratings, own_plays, stale=[3], songs=range(13))
    # Popularity, and the mean that top-rated is damped towards, wait for training.
    personal = {Stage.INTERSECTION, Stage.WIDER_CONTEXT, Stage.NEIGHBOURS, Stage.FAVOURITES, Stage.TOP_RATED}
    live, trained = (
        [(entry.song, entry.stage, entry.own_stars) for entry in entries if entry.stage in personal]
        for entries in (
            ask(before, 0, GYM, since, algorithm=algorithm),
            ask(after, 0, GYM, algorithm=algorithm),
        )
    )
    assert live == trained if algorithm == Algorithm.CONTEXT_KNN else sorted(live) == sorted(trained)
