"""The short cuts that keep a request quick in a large catalogue or history change no answer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.engine import popularity
from recommender.engine.answers import recommend
from recommender.engine.arrays import locate
from recommender.engine.dataset import Dataset
from recommender.engine.features import RawFeatures, Tagging
from recommender.engine.history import PLAY, RATING, History
from recommender.engine.neighbours.reduction import reduce
from recommender.engine.profiles import judgements
from recommender.engine.query import NO_CHANGES, Algorithm, Blocked, Moment, Query, Stage
from recommender.engine.training import train

from .worlds import NOW, ask, catalogue, code, events, play, rating, songs_of, world

GYM, SOFA = code(activity="exercising"), code(activity="relaxing")
POP, NICHE = 1, 2


@pytest.fixture(scope="module")
def tagged():
    """Others play songs 0 to 39. From 100 on are those of a tag that only listener 0 likes."""
    ids = np.arange(120)
    tags = Tagging(ids[10:], np.where(ids[10:] < 100, POP, NICHE), np.ones(110))
    ratings = [rating(0, song, 5) for song in range(100, 108)] + [
        rating(0, song, 1) for song in range(50, 58)
    ]
    plays = [play(who, song) for who in (1, 2) for song in range(40)]
    features = RawFeatures.none(len(ids))._replace(song_tags=tags)
    songs = catalogue(ids.tolist())
    return train(Dataset(np.arange(3), songs, events(ratings, RATING), events(plays, PLAY), features))


@pytest.mark.parametrize(("listener", "n"), [(0, 15), (0, 200), (99, 45), (99, 200)])
def test_a_shortlist_loses_neither_a_niche_nor_the_end_of_a_long_list(tagged, monkeypatch, listener, n):
    whole = songs_of(ask(tagged, listener, algorithm=Algorithm.PROFILE, n=n))
    monkeypatch.setattr(popularity, "SHORTLIST", 5)
    shortlisted = songs_of(ask(tagged, listener, algorithm=Algorithm.PROFILE, n=n))
    assert shortlisted[:20] == whole[:20]
    assert sorted(shortlisted) == sorted(whole)


def test_the_first_shortlist_is_the_most_popular_of_the_songs_wanted(tagged, monkeypatch):
    monkeypatch.setattr(popularity, "SHORTLIST", 3)
    first, rest = tagged.popularity.shortlists(
        (np.arange(120) >= 37) & (np.arange(120) < 99), np.array([0, 70])
    )
    assert first.tolist() == [37, 38, 39, 70]
    assert rest.tolist() == [song for song in range(40, 99) if song != 70]


@pytest.mark.parametrize("state", [0, 1])
def test_a_song_without_tags_neither_has_nor_lacks_one(tagged, state):
    songs = np.flatnonzero(tagged.features.tagged(NICHE, state))
    assert songs.tolist() == list(range(100, 120) if state else range(10, 100))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(*map(st.sampled_from, (range(3), range(5), range(4), [0, GYM, SOFA], [0, NOW - 9, NOW]))),
        max_size=40,
    )
)
def test_a_summary_tells_the_same_taste_and_keeps_the_contexts_of_totals(rows):
    history = History.collect(
        events([rating(1, 2, 4)], RATING), events([play(*row) for row in rows], PLAY), 3
    )
    summary = history.summary()
    for whole, brief in zip(reduce(history, np.arange(3)), reduce(summary, np.arange(3)), strict=True):
        np.testing.assert_array_equal(whole, brief)
    whole, brief = (plays[plays["context"] > 0] for plays in (history.plays, summary.plays))
    assert brief.tolist() == whole[whole["time"] == 0].tolist()


def test_a_profile_is_learned_from_the_latest_judgements(tagged, monkeypatch):
    monkeypatch.setattr(judgements, "MOST_ROWS", 3)
    plays = [play(0, song, 2, time=time) for song, time in {10: 9, 11: 1, 12: 7, 13: 3, 14: 2}.items()]
    history = History.collect(events([rating(0, 20, 1, time=8)], RATING), events(plays, PLAY), 1)
    assert judgements.Judgements.of(history, tagged.features).songs.tolist() == [12, 20, 10]


def test_rating_a_song_again_keeps_its_plays():
    snapshot = world([rating(0, 1, 5)], [play(0, 1, 7)])
    [entry] = ask(snapshot, 0, changes=NO_CHANGES._replace(rerated_songs=np.array([1])))
    assert (entry.own_stars, entry.own_plays) == (0, 7)


def test_a_blocked_artist_is_left_out_with_songs_newer_than_the_snapshot():
    snapshot = world(songs=catalogue([1, 2, 3], artists=[7, 8, 7]))
    changes = NO_CHANGES._replace(songs=catalogue([4, 5, 6], artists=[7, 8, 9]))
    moment = Moment(listener=0, at=NOW, changes=changes, blocked=Blocked(np.array([99]), np.array([9, 7])))
    entries = recommend(snapshot, moment, Query())
    assert {(entry.song, entry.stage) for entry in entries} == {(2, Stage.CATALOGUE), (5, Stage.CATALOGUE)}


def test_an_id_too_large_for_the_sorted_ones_is_not_found():
    assert locate(np.array([1, 5], np.int32), np.array([2**32 + 5, 5])).tolist() == [-1, 1]
