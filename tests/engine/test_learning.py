"""The blend's mathematics against independent solutions, and its held-out questions against leaks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, nnls
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.metrics import ndcg_score

from recommender.engine import dependence, learning
from recommender.engine.arrays import Rows, best
from recommender.engine.blend import SPANS, Regime
from recommender.engine.dataset import Dataset
from recommender.engine.evaluation.intervals import mean_interval
from recommender.engine.evaluation.lists import ndcg
from recommender.engine.history import PLAY, RATING
from recommender.engine.holdout import split_at_random, split_by_time
from recommender.engine.log import Log
from recommender.engine.parameters import Parameters
from recommender.engine.plan import Block
from recommender.engine.priors import shipped_weights
from recommender.engine.query import Mode
from recommender.engine.signals import TERMS
from recommender.engine.sparse import as_rows
from recommender.engine.tally import Tally
from recommender.engine.trained import related
from recommender.engine.trained.factors import Factors
from recommender.engine.training import train

from .worlds import NOW, catalogue, events, play, rating


@given(st.lists(st.integers(-5, 5)), st.integers(0, 20))
def test_best_is_a_stable_sort_cut_short(scores, count):
    assert (
        best(np.array(scores, float), count).tolist()
        == sorted(range(len(scores)), key=lambda at: -scores[at])[:count]
    )


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 64, 2**31, 2**40]), st.integers(-3, 9))))
def test_a_tally_sums_as_a_dictionary_does(entries):
    keys, weights = np.array(entries, np.int64).reshape(-1, 2).T
    sums = {key: sum(weight for other, weight in entries if other == key) for key in (*keys.tolist(), 7)}
    tally = Tally(keys, weights)
    assert tally.at(np.array(list(sums)))[0].tolist() == list(sums.values())
    assert [sums[key] for key in tally.top(0, 3)] == sorted(
        (v for v in sums.values() if v > 0), reverse=True
    )[:3]
    assert tally.previous().tolist() == [
        max((at for at in range(place) if keys[at] == key), default=-1) for place, key in enumerate(keys)
    ]


def test_the_weights_are_those_that_a_general_optimiser_finds():
    random, width = np.random.default_rng(0), len(TERMS)
    prior = np.tile(np.array([term.prior for term in TERMS.values()], np.float32), (2, 1))
    truth, lessons = random.normal(size=(2, width)), []
    for _ in range(150):
        terms, familiar = random.normal(size=(12, width)).astype(np.float32) / 2, random.random(12) < 0.5
        scores = (terms * truth[familiar * 1]).sum(axis=1) + random.gumbel(size=12)
        lessons.append(learning.Lesson(Regime.START, terms, familiar, scores >= np.sort(scores)[-2], 0.6))

    def loss(flat):
        weights = flat.reshape(2, width)
        fits = (log_softmax((x.terms * weights[x.familiar * 1]).sum(axis=1))[x.right].sum() for x in lessons)
        return -0.6 * sum(fits) + 5 / 2 * np.square(weights - prior).sum()

    found = learning.fit(lessons, prior, 5).ravel().astype(float)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in prior.ravel()]
    assert (found * prior.ravel() >= 0).all()
    assert loss(found) < loss(prior.ravel()) - 50
    assert loss(found) < minimize(loss, found, bounds=bounds, options={"maxiter": 3}).fun + 0.5


def listening(habit):
    """Twenty listeners who either keep to a dozen songs, or never play one twice."""
    random, plays = np.random.default_rng(0), []
    for who in range(20):
        songs = (
            random.choice(12, 200) + 12 * who if habit == "returns" else np.roll(range(240), 12 * who)[:200]
        )
        plays += [
            play(who, song + 1, 1, 0, NOW + at // 5 * 86_400 + at % 5 * 200) for at, song in enumerate(songs)
        ]
    return Dataset(np.arange(20), catalogue(list(range(1, 241))), events([], RATING), events(plays, PLAY))


def test_an_instance_learns_its_own_weights_and_keeps_the_shipped_ones_where_it_has_no_evidence():
    shipped, learned = shipped_weights(), train(listening("moves on"), Parameters(steadiness=1)).weights
    familiar = list(TERMS).index("habits: familiar")
    assert learned.values[Regime.START, 1, familiar] < shipped[Regime.START, 1, familiar] - 0.05
    assert (learned.values[Regime.UNTIMED] == shipped[Regime.UNTIMED]).all()
    for silent in ("friends", "tags", "similars", "skips", "stars", "suitability"):
        np.testing.assert_allclose(learned.values[..., SPANS[silent]], shipped[..., SPANS[silent]], atol=1e-6)
        assert shipped[..., SPANS[silent]].all()


def test_weights_are_learned_again_only_after_the_data_has_changed_by_a_tenth():
    data = listening("returns")
    first = train(data)
    fewer = [data._replace(plays=data.plays.where(slice(count))) for count in (3_800, 3_000)]
    assert [train(part, previous=first).weights.events for part in fewer] == [4_000, 3_000]


def test_a_question_knows_nothing_of_its_answers():
    data = listening("moves on")
    data.plays.records["song"][-2:] = 240, 239
    data.plays.records["song"][:-2] %= 238
    data.plays.records["song"][:-2] += 1
    known, later = split_by_time(data, 0.2)
    assert known.plays.records["time"].max() < later.plays.records["time"].min()
    assert len(known.plays.records) == 3_200
    assert known.catalogue.ids.max() == 238
    questions = list(later.questions(later.cuts(1_000)))
    assert len(questions) == 2 * 20 * 8
    for moment, answers, at_start in questions:
        own = data.plays.records[data.plays.listeners == moment.listener]
        before, after = (
            own[own["time"] < moment.at],
            own[(own["time"] >= moment.at) & (own["time"] < moment.at + 999)],
        )
        assert (moment.changes.plays.tolist() if moment.changes else []) == before[160:].tolist()
        assert not moment.recent or moment.recent.airplay.log.latest <= moment.at
        assert at_start == (len(after) == 5)
        assert set(answers[Mode.MIX]) == set(after["song"])
        assert set(answers.get(Mode.DISCOVER, ())) == set(after["song"]) - set(before["song"]) - {239, 240}


def test_hidden_likes_are_gone_from_what_is_known():
    ratings = [
        rating(who, song, 1 + song % 5, context)
        for who in range(9)
        for song in range(40)
        for context in (0, 1)
    ]
    left, hidden = split_at_random(
        Dataset(np.arange(9), catalogue(list(range(40))), events(ratings, RATING), events([], PLAY)), 0.3
    )
    known = set(zip(left.ratings.listeners, left.ratings.records["song"], strict=True))
    asked = {(q.moment.listener, song) for q in hidden.questions() for song in q.answers[Mode.DISCOVER]}
    assert asked == {(who, song) for who in range(9) for song in range(40) if song % 5 >= 3} - known
    assert 0.2 < 1 - len(known) / 360 < 0.4


def test_folding_in_solves_the_least_squares_problem():
    random = np.random.default_rng(0)
    points = as_rows(csr_array((random.random((60, 40)) < 0.3) * 2.0))
    nothing = Rows(np.zeros(61, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))
    untagged = nothing._replace(starts=nothing.starts[:41])
    factors = Factors.train(points, 40, untagged, nothing, Parameters(factors=6, penalty=3), 2)
    songs, stars = np.array([3, 9, 20, 31]), np.array([2.0, 2.0, 1.0, -1.0])
    vectors = factors.vectors[factors.song_places - 1].astype(float)
    confidence, liked = np.ones(40), np.zeros(40)
    confidence[songs], liked[songs] = 1 + 5 * (1 + 3 * np.abs(stars / 2.5) ** 5), stars > 0
    exact = np.linalg.solve(
        vectors.T * confidence @ vectors + 3 * np.eye(6), vectors.T @ (confidence * liked)
    )
    assert np.abs(exact).max() > 0.1
    np.testing.assert_allclose(factors.fold_in(songs, stars, songs[:0], 5), exact, atol=1e-3)


def test_related_songs_are_a_non_negative_ridge_regression():
    baskets = np.random.default_rng(0).random((80, 15)) < 0.3
    baskets = baskets[baskets.sum(axis=1) > 1]
    held = related.Baskets.of(Log.build(events([], PLAY)), as_rows(csr_array(baskets * 1.0)), 15)
    cosines = related.nearest(Block(0, 1), held, 1)
    found = related.links([related.regress(Block(number, 2), cosines) for number in range(2)])
    weighted = baskets * (baskets.sum(axis=1, keepdims=True) + 2.0) ** -0.25
    units = weighted / np.sqrt(np.square(weighted).sum(axis=0) + related.DOUBT)
    table = csr_array((found.values, found.columns, found.starts), (15, 15)).toarray()
    for target in range(15):
        others = np.arange(15) != target
        design = np.vstack([units[:, others], np.sqrt(related.RIDGE) * np.eye(14)])
        np.testing.assert_allclose(
            table[others, target], nnls(design, np.append(units[:, target], np.zeros(14)))[0], atol=2e-3
        )


@pytest.mark.parametrize("planted", [0.01, 0.2, 0.6])
def test_the_dependence_on_a_context_is_recovered(planted):
    random, size = np.random.default_rng(0), 1 / planted - 1
    plays = random.integers(1, 12, 3_000)
    inside = random.binomial(plays, random.beta(0.3 * size, 0.7 * size, len(plays)))
    share, found, _ = dependence.estimate(inside.astype(np.float32), plays.astype(np.float32), 0.5)
    assert (share, found) == pytest.approx((0.3, planted), abs=0.03)


@given(st.permutations(range(14)), st.sets(st.integers(0, 13), min_size=1))
def test_ndcg_is_scikit_learns(order, answers):
    expected = ndcg_score([[song in answers for song in order]], [np.arange(14, 0, -1)], k=10)
    assert ndcg(order, np.array(list(answers))) == pytest.approx(expected)


def test_an_interval_counts_listeners_and_not_their_many_marks():
    means = np.random.default_rng(0).normal(size=100)
    value, low, high = mean_interval(means.repeat(30), np.arange(100).repeat(30))
    assert value == pytest.approx(means.mean())
    assert high - low == pytest.approx(2 * 1.96 * means.std() / 10, rel=0.1)
