"""What a profile is learned from: song features, and judgements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.engine.features import RawFeatures, SongFeatures, Tagging
from recommender.engine.networks.inference import JunctionTree
from recommender.engine.networks.options import Learner
from recommender.engine.networks.samples import Samples
from recommender.engine.parameters import DEFAULTS
from recommender.engine.profiles.attributes import RELEVANCE, Attribute, Kind, Trait
from recommender.engine.profiles.judgements import Judgements
from recommender.engine.profiles.profile import Profile
from recommender.engine.profiles.structure import learn_network

from .worlds import catalogue, code, play, rating, world

GYM, SOFA = code(activity="exercising"), code(activity="relaxing")


def tagging(rows):
    subjects, tags, weights = np.array(rows, float).reshape(-1, 3).T
    return Tagging(subjects.astype(int), tags.astype(int), weights)


def features(artists, song_tags=(), artist_tags=(), tempos=None):
    measures = RawFeatures.none(len(artists)).measures
    measures[1] = tempos or np.nan
    raw = RawFeatures(measures, tagging(song_tags), tagging(artist_tags))
    return SongFeatures.build(raw, np.arange(len(artists)), np.array(artists))


def judge(songs, ratings=(), plays=()):
    history = world(ratings, plays, catalogue(list(range(songs.tags.row_count)))).history
    return Judgements.of(history.of(0 if history.listener_count else -1), songs)


def test_a_song_without_tags_borrows_its_artists():
    songs = features(
        artists=[1, 1, 2, 2, 2, 2, 3],
        song_tags=[(0, 10, 1), (0, 11, 0.02), (2, 20, 1), (3, 20, 1), (4, 20, 1), (4, 21, 1)],
        artist_tags=[(1, 30, 1)],
    )
    assert [songs.tags.row(song)[0].tolist() for song in range(7)] == [
        [10],
        [30],
        [20],
        [20],
        [20, 21],
        [20],
        [],
    ]
    assert songs.described.tolist() == [0, 1, 2, 3, 4, 5]
    assert songs.tag_states(np.array([10, 30]), np.array([0, 2, 6])).tolist() == [[1, 0], [0, 0], [-1, -1]]


def test_stars_repeats_and_skips_become_judgements():
    songs = features(list(range(10)), tempos=[100] * 9 + [np.nan])
    ratings = [rating(0, song, stars) for song, stars in {0: 1, 1: 2, 2: 3, 3: 4, 4: 5, 9: 5}.items()]
    plays = [
        play(0, 0, 9),
        play(0, 2, 9),
        play(0, 5, 1),
        play(0, 6, 3, GYM),
        play(0, 6, 1, SOFA),
        play(0, 7, 0),
    ]
    assert set(zip(*(column.tolist() for column in judge(songs, ratings, plays)), strict=True)) == {
        (0, 0, False, 1),
        (1, 0, False, 1),
        (3, 0, True, 1),
        (4, 0, True, 1),
        (6, GYM, True, 0.75),
        (6, SOFA, True, 0.25),
        (7, 0, False, 1),
    }


@pytest.mark.parametrize("learner", Learner)
def test_five_likes_are_enough_to_rank_and_what_is_unknown_is_summed_out(learner):
    songs = features(list(range(61)), [(song, song % 3, 1) for song in range(60)], tempos=[100] * 61)
    profile = Profile.learn(
        judge(songs, [rating(0, song, 5) for song in range(0, 15, 3)]), songs, DEFAULTS, learner
    )
    liked, other, untagged = profile.chances_of(songs, np.array([30, 31, 60]), 0)
    assert other < untagged < liked
    assert untagged == pytest.approx(profile.distribution(RELEVANCE, [])[1])
    assert liked == pytest.approx(profile.distribution(RELEVANCE, [Trait(Attribute(Kind.TAG, 0), 1)])[1])


@given(st.data(), st.sampled_from(Learner))
def test_any_history_gives_no_profile_or_chances_strictly_between_0_and_1(data, learner):
    song, context = st.integers(0, 11), st.sampled_from([0, GYM, SOFA, code(mood="sad", month="dec")])
    songs = features(
        [number // 2 for number in range(12)],
        list(data.draw(st.sets(st.tuples(song, st.integers(0, 3), st.just(1))))),
        tempos=data.draw(st.lists(st.sampled_from([np.nan, 80, 160]), min_size=12, max_size=12)),
    )
    ratings = data.draw(st.lists(st.builds(rating, st.just(0), song, st.integers(1, 5), context), min_size=6))
    plays = data.draw(st.lists(st.builds(play, st.just(0), song, st.integers(0, 3), context)))
    if profile := Profile.learn(judge(songs, ratings, plays), songs, DEFAULTS, learner):
        chances = profile.chances_of(songs, np.arange(12), data.draw(context))
        assert ((chances > 0) & (chances < 1)).all()


@pytest.mark.parametrize("learner", Learner)
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_relevance_and_context_parted_again_keep_their_joint_distribution(learner, dimensions):
    random, cardinalities = np.random.default_rng(0), (2, 3, 2, 4, 2, 3)
    values = random.integers(cardinalities, size=(20_000, 6)).astype(np.int8)
    values[:, 0] |= (values[:, 1] == 2) & (values[:, 4] == 1)
    network = learn_network(
        Samples(values, cardinalities, np.ones(len(values))), dimensions, learner, DEFAULTS
    )
    tree = JunctionTree(network)
    assert tree.posterior(0, {1: 2, 4: 1})[1] == pytest.approx(1, abs=0.01)
    assert tree.posterior(0, {1: 0, 4: 1})[1] == pytest.approx(0.5, abs=0.03)
