"""Expected stars: against a dense solve, on planted effects, and as a listener meets them."""

import numpy as np
import pytest

from recommender.engine.answers import predict
from recommender.engine.context import SCHEMA, value_numbers
from recommender.engine.dataset import NO_DATA, Dataset
from recommender.engine.evaluation.ratings import Folding, assign_folds, errors, rmse, without_context
from recommender.engine.features import RawFeatures, Tagging
from recommender.engine.history import PLAY, RATING, Events
from recommender.engine.listener import Listener
from recommender.engine.query import Algorithm, Changes, Moment
from recommender.engine.stars import model
from recommender.engine.stars.traits import ARTIST, SONG, TASTE
from recommender.engine.stars.variances import PERSONAL, SHARED
from recommender.engine.training import train
from tests.engine.worlds import NOW, catalogue, code, events, play, rating, world

SONGS = np.arange(60)
GENRES, ARTISTS = SONGS % 4, SONGS % 20
RUNNING, RESTING = code(activity="exercising"), code(activity="relaxing")
WEATHERS = [0, *(code(weather=value) for value in SCHEMA.values("weather"))]


def dataset(listeners, songs, stars, contexts=0, ids=SONGS):
    records = np.zeros(len(songs), RATING)
    records["song"], records["stars"] = songs, np.clip(np.round(stars), 1, 5)
    records["stated"] = records["context"] = contexts
    features = RawFeatures.none(len(ids))._replace(song_tags=Tagging(ids, ids % 4, np.ones(len(ids))))
    songs = catalogue(ids.tolist(), (ids % 20).tolist())
    return Dataset(np.unique(listeners), songs, Events(listeners, records), NO_DATA.plays, features)


def planted(seed, lift=0.0, count=600):
    """Listeners have a taste in genres. Running lifts genre 0 for all of them; the weather means nothing."""
    random = np.random.default_rng(seed)
    listeners, songs = random.integers(15, size=count), random.integers(len(SONGS) - 4, size=count)
    activities = random.choice([0, RUNNING, RESTING], count)
    stars = 3 + random.normal(0, 0.6, (15, 4))[listeners, GENRES[songs]] + random.normal(0, 0.5, count)
    stars += random.normal(0, 0.3, len(SONGS))[songs] + lift * (activities == RUNNING) * (GENRES[songs] == 0)
    return dataset(listeners, songs, stars, activities | random.choice(WEATHERS, count))


def only(data, keep):
    return data._replace(ratings=Events(data.ratings.listeners[keep], data.ratings.records[keep]))


def changed(*ratings, stale=(), songs=NO_DATA.catalogue):
    records = events(ratings, RATING).records
    return Changes(records, np.empty(0, PLAY), np.union1d(records["song"], stale).astype(np.int64), songs)


def expect(snapshot, listener, context=0, changes=None, songs=SONGS):
    moment = Moment(listener=listener, at=NOW, context=context, stated=context, changes=changes)
    live = Listener(snapshot, moment)
    return live.rater.expect(live.catalogue.locate(np.array(songs)))


def dense_solution(data, shared, listener, context):
    """Generalised least squares, with the covariance of every two cases written out."""
    records, variances = data.ratings.records, shared.variances
    who = np.append(data.ratings.listeners, [listener] * len(SONGS))
    songs, contexts = np.append(records["song"], SONGS), np.append(records["context"], [context] * len(SONGS))
    values = [value_numbers(contexts, place) for place in range(len(variances.dimensions))]
    agreement = sum(
        w * ((v[:, None] == v) & (v >= 0)) for w, v in zip(variances.dimensions, values, strict=True)
    )

    covariance, traits = 0, shared.traits.dense(songs)
    for kind in range(SONG + 1):
        if kind < ARTIST:
            alike = common = traits * (shared.traits.kinds == kind) @ traits.T
        else:
            subjects = songs if kind == SONG else ARTISTS[songs]
            alike, rated = subjects[:, None] == subjects, slice(len(records))
            common = alike * np.array([len(set(who[rated][row[rated]])) > 1 for row in alike])
        for scope, part in ((SHARED, common), (PERSONAL, alike * (who[:, None] == who))):
            always, in_context = variances.effects[scope, kind]
            covariance = covariance + part * (always + in_context * agreement)
    seen, asked = np.split(covariance[:, : len(records)], [len(records)])
    noise = variances.noise * np.eye(len(records))
    return shared.mean + asked @ np.linalg.solve(seen + noise, records["stars"] - shared.mean)


@pytest.mark.parametrize(("seed", "count"), [(0, 5), (1, 80), (2, 400)])
def test_the_estimates_are_those_of_a_dense_solve(seed, count, monkeypatch):
    monkeypatch.setattr(model, "TOLERANCE", 1e-4)
    data = planted(seed, 1, count)
    snapshot, listener = train(data), data.listener_ids[0]
    context = RUNNING | code(weather="rain", mood="sad")  # nobody stated just this, so no own word is added
    oracle = dense_solution(data, snapshot.stars.shared, listener, context)
    assert expect(snapshot, listener, context).stars == pytest.approx(oracle, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_effect_of_context_is_found_and_told_apart(seed):
    snapshot = train(planted(seed, 1.5))
    for listener in (0, 99):
        running, resting = expect(snapshot, listener, RUNNING), expect(snapshot, listener, RESTING)
        gain = running.stars - resting.stars
        assert gain[GENRES == 0].mean() == pytest.approx(1.4, abs=0.45)
        assert abs(gain[GENRES != 0].mean()) < 0.35
        assert running.lift - resting.lift == pytest.approx(gain, abs=1e-4)
        assert resting.lift[GENRES == 0].mean() < 0 < running.lift[GENRES == 0].mean()
        assert np.abs(expect(snapshot, listener, code(weather="rain")).lift).mean() < 0.1
        assert not expect(snapshot, listener).lift.any()


def test_the_clock_counts_once_the_ratings_show_that_it_should():
    data = planted(0, 1.5)
    data.ratings.records["stated"] = 0
    snapshot = train(data)
    assert (expect(snapshot, 0, RUNNING).stars - expect(snapshot, 0, RESTING).stars)[GENRES == 0].mean() > 0.9


@pytest.mark.parametrize(("lift", "most"), [(0, 1.02), (2, 0.9)])
def test_context_helps_where_it_matters_and_does_no_harm_elsewhere(lift, most):
    data = planted(3, lift)
    folds = assign_folds(data.ratings, Folding.PAIRS, 2)
    aware, blind = (
        rmse(errors(version, folds, [Algorithm.BLEND])[Algorithm.BLEND], data.ratings.listeners).value
        for version in (data, without_context(data))
    )
    assert aware < most * blind


def test_a_taste_that_no_tag_names_is_learned_from_other_listeners():
    random = np.random.default_rng(0)
    listeners, songs = np.nonzero(random.random((80, len(SONGS))) < 0.5)
    truth = 3 + np.outer(random.choice([-1, 1], 80), random.choice([-1, 1], len(SONGS)))
    snapshot = train(dataset(listeners, songs, truth[listeners, songs] + random.normal(0, 0.5, len(songs))))
    unrated = np.setdiff1d(SONGS, songs[listeners == 0])
    assert np.abs(expect(snapshot, 0).stars - truth[0])[unrated].mean() < 0.4
    assert TASTE not in train(planted(0)).stars.shared.traits.kinds


@pytest.mark.parametrize("busy", [10, model.BUSY])
@pytest.mark.parametrize("edit", ["add", "add all", "delete", "delete all"])
def test_live_edits_come_near_to_training_again(edit, busy, monkeypatch):
    monkeypatch.setattr(model, "BUSY", busy)
    data = planted(4, 1, 1_000)
    listeners, records = data.ratings
    edited = (listeners == 0) & ((records["song"] < 8) | edit.endswith("all"))
    records["stars"][(listeners == 0) & (records["song"] < 8)] = 1
    before, after = train(only(data, ~edited)), train(data)
    changes = changed(*((0, record) for record in records[edited].tolist()))
    if edit.startswith("delete"):
        before, after, changes = after, before, changed(stale=records["song"][edited])
    wanted = expect(after, 0, RUNNING).stars
    stale, live = (
        np.abs(expect(before, 0, RUNNING, given).stars - wanted).mean() for given in (None, changes)
    )
    assert live < min(0.07, stale / 2)


@pytest.fixture(scope="module")
def snapshot():
    return train(planted(5))


class TestANewRating:
    @pytest.mark.parametrize("listener", [0, 99])
    @pytest.mark.parametrize("context", [0, RUNNING, code(mood="sad")])
    def test_dominates_in_its_own_context(self, snapshot, listener, context):
        for stars in (1, 5):
            changes = changed(rating(listener, 7, stars, context))
            assert expect(snapshot, listener, context, changes).stars[7] == pytest.approx(stars, abs=0.5)

    def test_moves_its_genre_more_than_other_songs(self, snapshot):
        moved = expect(snapshot, 99, changes=changed(rating(99, 0, 5))).stars - expect(snapshot, 99).stars
        assert moved[0] > moved[4] > moved[1] + 0.2

    def test_may_be_of_a_song_newer_than_the_snapshot(self, snapshot):
        added = catalogue([100, 101, 102], artists=[50, 50, 51])
        changes = changed(rating(99, 100, 5), songs=added)
        rated, same_artist, other, unknown = expect(snapshot, 99, 0, changes, [100, 101, 102, 999]).stars
        assert rated > same_artist > other == unknown


def test_a_lone_listeners_deleted_rating_leaves_no_trace_on_its_song():
    snapshot = world([rating(0, 0, 1), rating(0, 1, 5), rating(0, 2, 5)], songs=catalogue([0, 1, 2, 3]))
    deleted, unrated = expect(snapshot, 0, changes=changed(stale=[0]), songs=[0, 3]).stars
    assert deleted == pytest.approx(unrated)


@pytest.mark.parametrize("stars", [1, 5])
@pytest.mark.parametrize("count", [1, 5, 200])
def test_one_other_listeners_stars_never_show(stars, count):
    snapshot = world([rating(1, song, stars) for song in range(count)])
    assert 2 < predict(snapshot, Moment(listener=0, at=NOW), np.array([0]))[0] < 4.5
    assert predict(snapshot, Moment(listener=1, at=NOW), np.array([0]))[0] == pytest.approx(stars, abs=0.3)


@pytest.mark.parametrize("algorithm", [None, *Algorithm])
def test_there_are_no_stars_before_the_first_rating(algorithm):
    for snapshot in (train(NO_DATA), world(plays=[play(0, 1, 50)])):
        assert predict(snapshot, Moment(listener=0, at=NOW), np.array([1, 2]), algorithm) == [None, None]
        moment = Moment(listener=0, at=NOW, changes=changed(rating(0, 1, 5), songs=catalogue([1])))
        rated, unknown = predict(snapshot, moment, np.array([1, 2]), algorithm)
        assert 5 >= rated >= unknown >= 3.5
        assert predict(snapshot, moment, np.empty(0, np.int64), algorithm) == []


def test_top_rated_predicts_the_damped_mean_of_the_song():
    snapshot = world([rating(0, 0, 5), rating(1, 0, 4), rating(1, 1, 1), rating(2, 1, 4)])
    stars = predict(snapshot, Moment(listener=9, at=NOW), np.array([0, 7]), Algorithm.TOP_RATED)
    assert stars == [round((9 + 5 * 3.5) / 7, 2), 3.5]


def test_training_is_deterministic():
    assert np.array_equal(train(planted(0)).stars.pulls, train(planted(0)).stars.pulls)


def test_pair_grouped_folds_keep_a_listeners_ratings_of_a_song_together():
    ratings = planted(0).ratings
    pairs = list(zip(ratings.listeners, ratings.records["song"], strict=True))
    grouped, loose = (assign_folds(ratings, folding) for folding in (Folding.PAIRS, Folding.RANDOM))
    assert (
        len(set(zip(pairs, grouped, strict=True)))
        == len(set(pairs))
        < len(set(zip(pairs, loose, strict=True)))
    )
    assert np.bincount(loose).tolist() == [len(pairs) // 5] * 5
