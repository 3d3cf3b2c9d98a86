"""Latent interests, the walk between them, and the lists that follow."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln

from recommender.engine.history import PLAY, RATING
from recommender.engine.iexpand import interests, sampling
from recommender.engine.iexpand.expansion import fold_in
from recommender.engine.iexpand.interests import RESTART, Interests
from recommender.engine.query import Algorithm, Changes, Stage
from recommender.engine.sparse import as_table
from tests.engine.worlds import ask, catalogue, events, play, rating, songs_of, world


def scenes():
    """Three scenes of twenty listeners. Each listener plays seven of their scene's ten songs."""
    random = np.random.default_rng(0)
    return [play(who, who // 20 * 10 + song) for who in range(60) for song in random.permutation(10)[:7]]


def make_popular(songs):
    """Return plays that give each song three fans, so that it may be listed for anyone."""
    return [play(who, song) for who in (1, 2, 3) for song in songs]


def listed(snapshot, listener, **query):
    entries = ask(snapshot, listener, algorithm=Algorithm.IEXPAND, **query)
    return [entry for entry in entries if entry.stage == Stage.INTERESTS]


def since(ratings=(), plays=(), songs=()):
    records = events(ratings, RATING).records, events(plays, PLAY).records
    return Changes(*records, np.empty(0, np.int64), catalogue(list(songs)))


def test_listeners_get_the_rest_of_their_scene():
    snapshot = world(plays=scenes())
    for who in range(60):
        assert [song // 10 for song in songs_of(listed(snapshot, who, mode="discover", n=3))] == [
            who // 20
        ] * 3


def test_the_sampler_draws_from_the_exact_posterior(monkeypatch):
    """Five likes and three interests are few enough to sum over every assignment."""
    alpha, beta, size = 0.4, 0.3, 3
    for name, value in {"LISTENER_PRIOR": alpha, "SONG_PRIOR": beta}.items():
        monkeypatch.setattr(sampling, name, value)
    songs, listeners = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0], np.int32)

    def likelihood(chosen):
        by_song, by_listener = np.zeros((3, size)), np.zeros((2, size))
        np.add.at(by_song, (songs, chosen), 1)
        np.add.at(by_listener, (listeners, chosen), 1)
        gains = gammaln(by_song + beta).sum() + gammaln(by_listener + alpha).sum()
        return np.exp(gains - gammaln(by_song.sum(axis=0) + 3 * beta).sum())

    def together(assignments):
        return assignments[:, :, None] == assignments[:, None, :]

    possible = np.array(list(product(range(size), repeat=len(songs))))
    exact = np.average(together(possible), axis=0, weights=[likelihood(chosen) for chosen in possible])

    drawn, sweep = [], sampling._sweep

    def recorded(starts, listeners, chosen, *rest):
        sweep(starts, listeners, chosen, *rest)
        drawn.append(chosen.copy())

    for name, value in {"_sweep": recorded, "MOST_SWEEPS": 20_000, "SAMPLES": 1}.items():
        monkeypatch.setattr(sampling, name, value)
    sampling.allocate(csr_array((np.ones(len(songs)), (songs, listeners))), size)
    assert together(np.array(drawn)).mean(axis=0) == pytest.approx(exact, abs=0.02)


def test_interests_that_nothing_tells_apart_are_drawn_equally_often(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLES", 1)
    monkeypatch.setattr(sampling, "SONG_PRIOR", 1e6)
    size = 2 * sampling.BLOCK + 5
    counts = sampling.allocate(csr_array(np.ones((1, 400 * size))), size).toarray()
    assert counts == pytest.approx(400, rel=0.2)


def test_the_expansion_is_where_the_walk_ends_up():
    fans = np.random.default_rng(0).poisson(0.7, (30, 6)) + np.eye(30, 6)
    fans = fans[fans.any(axis=1)]
    start = walker = np.array([0.7, 0, 0, 0.3, 0, 0])
    for _ in range(100):
        at_songs = fans / fans.sum(axis=0) @ walker
        walker = (1 - RESTART) * at_songs @ (fans / fans.sum(axis=1, keepdims=True)) + RESTART * start
    assert start @ Interests.of(csr_array(fans)).expansion == pytest.approx(walker, abs=1e-6)


def test_the_walk_reaches_an_interest_that_shares_a_song_and_no_other():
    fans = csr_array(np.array([[9.0, 0, 0], [3, 3, 0], [0, 9, 0], [0, 0, 9]]))
    snapshot = world(plays=[play(0, 0), *make_popular(range(4))])._replace(interests=Interests.of(fans))
    assert songs_of(listed(snapshot, 0)) == [0, 1, 2]


def test_a_like_is_shared_among_interests_as_the_songs_fans_are():
    model = Interests.of(csr_array(np.array([[2.0, 2], [0, 6], [2, 0]])))
    assert fold_in(model, np.array([0, 1]), np.array([3.0, 1])) == pytest.approx([3 / 8, 5 / 8])


def test_a_newcomers_first_feedback_counts_at_once():
    snapshot = world(plays=scenes())
    assert not listed(snapshot, 99)
    assert not listed(snapshot, 99, changes=since([rating(99, 25, 1)], [play(99, 500)], songs=[500]))
    changes = since([rating(99, 25, 1)], [play(99, 12), play(99, 500)], songs=[500])
    assert {song // 10 for song in songs_of(listed(snapshot, 99, changes=changes, n=5))} == {1}


@pytest.mark.parametrize("plays", [[], [play(0, 1), play(0, 2)]], ids=["nobody", "one listener"])
def test_without_two_listeners_there_are_no_interests(plays):
    snapshot = world(plays=plays)
    assert not len(snapshot.interests.sizes)
    assert not listed(snapshot, 0)


def test_training_is_repeatable_and_counts_each_like_once():
    first, second = (world([rating(0, 29, 1)], scenes()).interests for _ in range(2))
    tables = [as_table(model.fans, len(model.sizes)) for model in (first, second)]
    assert np.array_equal(*tables)
    assert tables[0].sum(axis=1) == pytest.approx(np.bincount([record[0] for _, record in scenes()]))


def test_a_large_instance_learns_from_a_sample_and_serves_everyone(monkeypatch):
    monkeypatch.setattr(interests, "MOST_LIKES", 210)
    snapshot = world(plays=scenes())
    assert snapshot.interests.sizes.sum() == pytest.approx(210)
    assert all(listed(snapshot, who)[0].song // 10 == who // 20 for who in range(60))


@pytest.mark.parametrize(("others", "anchor"), [(2, 0), (3, 1)])
def test_two_songs_are_not_linked_through_fewer_than_three(others, anchor):
    model = Interests.of(csr_array(np.array([[others + 1.0], [others]])))
    snapshot = world(plays=[play(0, 1), *make_popular([2])])._replace(interests=model)
    assert [entry.evidence.anchor for entry in listed(snapshot, 0)] == [0, anchor]
