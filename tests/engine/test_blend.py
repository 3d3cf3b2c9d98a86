"""What the blend does for a listener, on histories whose right answer is known by construction."""

import gc
import weakref
from itertools import product

import numpy as np
import pytest

from recommender.engine.answers import recommend
from recommender.engine.catalogue import Catalogue
from recommender.engine.dataset import Dataset, Links
from recommender.engine.features import RawFeatures, Tagging
from recommender.engine.history import PLAY, RATING, SHOWING
from recommender.engine.listener import Listener
from recommender.engine.query import NO_CHANGES, Algorithm, Mode, Moment, Query, Stage, Why
from recommender.engine.trained.airplay import Recent
from recommender.engine.training import train

from .worlds import NOW, catalogue, code, events, play, rating, songs_of

DAY = 86_400
GYM, SOFA = code(activity="exercising"), code(activity="relaxing")
IDS = np.arange(1, 301)


def instance(plays=(), ratings=(), per_artist=1, **more):
    plays, ratings = events(plays, PLAY), events(ratings, RATING)
    songs = Catalogue(IDS, (IDS - 1) // per_artist, IDS)
    return train(Dataset(np.union1d(plays.listeners, ratings.listeners), songs, ratings, plays, **more))


def sitting(who, songs, end, context=0, gap=200):
    return [play(who, song, 1, context, end - gap * (len(songs) - 1 - at)) for at, song in enumerate(songs)]


def crowd(count=30):
    """Listeners from 100 on, who play runs of songs in the order of their ids and state nothing."""
    random = np.random.default_rng(1)
    return [
        row
        for who, day in product(range(100, 100 + count), range(1, 9))
        for row in sitting(who, (random.integers(290) + np.arange(1, 9)).tolist(), NOW - day * DAY)
    ]


def since(plays=(), **more):
    return NO_CHANGES._replace(plays=events(plays, PLAY).records, **more)


def ask(snapshot, who=1, stated=0, at=NOW, query=None, **moment):
    return recommend(
        snapshot, Moment(listener=who, at=at, context=stated, stated=stated, **moment), query or Query(n=10)
    )


def whys(entry):
    return {cause.why for cause in entry.evidence.causes}


def two_activities(arrangement, gym, sofa):
    match arrangement:
        case "days apart":
            return sitting(1, gym, NOW - 9 * DAY, GYM) + sitting(1, sofa, NOW - DAY, SOFA)
        case "one sitting, ending now":
            return sitting(1, gym, NOW - 1_900, GYM, 60) + sitting(1, sofa, NOW - 60, SOFA, 60)
        case "one a day":
            return sitting(1, gym, NOW - DAY, GYM, DAY) + sitting(1, sofa, NOW - DAY // 2, SOFA, DAY)
        case "by turns":
            return sitting(1, gym, NOW - 300, GYM, 400) + sitting(1, sofa, NOW - 100, SOFA, 400)
        case "as totals":
            return [play(1, song, 1, GYM) for song in gym] + [play(1, song, 1, SOFA) for song in sofa]


@pytest.mark.parametrize("others", [0, 30])
@pytest.mark.parametrize("trained", [True, False])
@pytest.mark.parametrize(
    "arrangement", ["days apart", "one sitting, ending now", "one a day", "by turns", "as totals"]
)
@pytest.mark.parametrize(
    ("gym", "sofa", "per_artist"),
    [
        (range(1, 31), range(31, 61), 1),
        (range(1, 61, 2), range(2, 62, 2), 4),
        ([*range(1, 11)] * 3, [*range(11, 21)] * 3, 1),
    ],
    ids=["distinct", "same artists", "repeated"],
)
def test_the_list_follows_the_stated_activity(others, trained, arrangement, gym, sofa, per_artist):
    own = two_activities(arrangement, list(gym), list(sofa))
    snapshot = instance(crowd(others) + own * trained, per_artist=per_artist)
    for stated, fitting in ((GYM, gym), (SOFA, sofa)):
        entries = ask(snapshot, stated=stated, changes=None if trained else since(own))
        assert sum(song in fitting for song in songs_of(entries)) >= 7


def test_an_activity_that_makes_no_difference_to_a_listener_comes_to_count_for_little():
    plays = [
        row for day in range(1, 25) for row in sitting(1, range(1, 9), NOW - day * DAY, (GYM, SOFA)[day % 2])
    ]
    snapshot = instance(plays + sitting(1, [9], NOW - 30 * DAY, GYM))
    assert songs_of(ask(snapshot, stated=GYM))[8] == 9


def test_the_clock_counts_once_there_is_evidence_for_it():
    morning, night = code(time="morning"), code(time="night")
    plays = []
    for day in range(1, 41):
        plays += sitting(1, np.roll(range(1, 11), day)[:5].tolist(), NOW - day * DAY, morning)
        plays += sitting(1, np.roll(range(11, 21), day)[:5].tolist(), NOW - day * DAY + 9_999, night)
    snapshot = instance(plays)
    for context, usual in ((morning, range(1, 11)), (night, range(11, 21))):
        entries = recommend(snapshot, Moment(listener=1, at=NOW, context=context), Query(n=5))
        assert set(songs_of(entries)) <= set(usual)
        assert Why.SONG_IN_CONTEXT in whys(entries[0]) or Why.ARTIST_IN_CONTEXT in whys(entries[0])


@pytest.mark.parametrize("cue", ["tags", "tempo"])
@pytest.mark.parametrize(
    "history", [[], sitting(1, range(1, 61), NOW - DAY), sitting(1, range(1, 61), NOW - 60)]
)
def test_an_activity_never_stated_before_is_met_through_tags_or_tempo(cue, history):
    features = RawFeatures.none(len(IDS))
    if cue == "tags":
        features = features._replace(
            song_tags=Tagging(IDS, IDS % 3, np.ones(len(IDS))), tag_ids={"techno": 0, "ambient": 1}
        )
    else:
        features.measures[1] = np.array([160, 70, 110])[IDS % 3]
    snapshot = instance(crowd() + history, features=features)
    for activity, remainder in (("exercising", 0), ("sleeping", 1)):
        entries = ask(snapshot, stated=code(activity=activity))
        assert sum(song % 3 == remainder for song in songs_of(entries)) >= 8
        assert sum(Why.SUITS_CONTEXT in whys(entry) for entry in entries) >= 5


@pytest.mark.parametrize("history", [[], [play(1, 299)], sitting(1, range(290, 299), NOW - 9 * DAY)])
def test_with_nothing_else_to_go_on_the_more_popular_song_comes_first(history):
    plays = [play(who, song, 1, 0, NOW - song * 9_999) for who in range(2, 30) for song in range(1, who)]
    assert songs_of(ask(instance(plays + history), query=Query(n=3, mode=Mode.DISCOVER))) == [1, 2, 3]


def test_what_others_play_in_a_context_reaches_a_newcomer():
    plays = [
        row
        for who in range(2, 8)
        for row in sitting(who, range(1, 11), NOW - 3 * DAY, GYM)
        + sitting(who, range(11, 21), NOW - DAY, SOFA)
    ]
    entries = ask(instance(plays), stated=GYM)
    assert set(songs_of(entries)) == set(range(1, 11))
    assert Why.POPULAR_IN_CONTEXT in whys(entries[0])


def test_a_lone_listener_is_offered_the_next_song_of_an_order_that_they_know():
    order = [40, 7, 23, 91, 15, 66, 2, 58]
    earlier = sitting(1, order, NOW - 20 * DAY) + sitting(1, range(100, 160), NOW - DAY)
    first, *_ = ask(instance(earlier), changes=since(sitting(1, order[:3], NOW - 100)))
    assert first.song == 91
    assert (Why.OWN_ORDER, 23) in [(cause.why, cause.anchor) for cause in first.evidence.causes]


def test_a_newcomer_is_offered_what_others_played_after_the_same_songs():
    entries = ask(instance(crowd(60)), changes=since(sitting(1, [50, 51, 52], NOW - 100)))
    assert set(songs_of(entries)[:3]) <= {53, 54, 55, 56}
    assert Why.ORDER in whys(entries[0])


def test_a_song_released_since_training_is_offered_once_anyone_has_played_it():
    snapshot = instance(crowd(), per_artist=5)
    release = catalogue([900, 901], artists=[500, 500])
    recent = Recent.build(snapshot.catalogue, events(sitting(100, [900, 901], NOW - 5_000), PLAY), release)
    changes = since(sitting(1, [900], NOW - 100), songs=catalogue([900], artists=[500]))
    assert 901 not in songs_of(ask(snapshot, changes=changes))
    assert songs_of(ask(snapshot, changes=changes, recent=recent))[0] == 901


def test_an_export_that_ended_years_ago_gives_the_list_of_one_that_ended_last_week():
    snapshot = instance(crowd())
    assert songs_of(ask(snapshot, 100, at=NOW + 7 * DAY)) == songs_of(
        ask(snapshot, 100, at=NOW + 3_000 * DAY)
    )


def test_plays_after_the_time_asked_for_are_not_yet_recent():
    snapshot = instance(sitting(1, range(1, 11), NOW - 9 * DAY) + sitting(1, range(11, 21), NOW - DAY))
    assert set(songs_of(ask(snapshot, at=NOW - 8 * DAY))) == set(range(1, 11))
    assert min(songs_of(ask(snapshot))[:5]) > 10


def test_a_skipped_song_sinks():
    plays = sitting(1, range(1, 21), NOW - DAY)
    first = songs_of(ask(instance(plays)))[0]
    skips = [play(1, first, 0, 0, NOW - hours * 3_600) for hours in (2, 5)]
    assert first not in songs_of(ask(instance(plays + skips)))[:5]


def test_a_song_just_played_rests_unless_the_listener_plays_on_repeat():
    earlier = sitting(1, range(1, 31), NOW - DAY)
    assert 5 not in songs_of(ask(instance(earlier + sitting(1, [5], NOW - 200))))
    assert songs_of(ask(instance(earlier + sitting(1, [5] * 6, NOW - 200))))[0] == 5


def test_someone_with_only_ratings_gets_favourites_and_new_songs_like_them():
    ratings = [
        rating(who, song + who % 2 * 50, 5)
        for who in range(2, 22)
        for song in range(1, 21)
        if (song + who) % 5
    ]
    snapshot = instance(ratings=ratings + [rating(1, song, 5) for song in range(1, 9)])
    listed = songs_of(ask(snapshot))
    assert max(listed) <= 20
    assert 2 <= sum(song > 8 for song in listed) <= 8


def test_friends_count_and_stop_counting_at_once():
    plays = (
        [play(2, song, 9) for song in (201, 202)] + [play(3, song, 9) for song in (101, 102)] + [play(1, 1)]
    )
    snapshot = instance(plays, friendships=Links(np.array([1, 2]), np.array([2, 1]), np.ones(2)))
    query = Query(n=2, mode=Mode.DISCOVER)
    assert [(e.song, e.evidence.causes[0].friend) for e in ask(snapshot, query=query)] == [(201, 2), (202, 2)]
    assert songs_of(ask(snapshot, query=query, changes=since(friends=np.array([3])))) == [101, 102]


def test_a_lone_listener_discovers_through_similar_tracks_and_through_tags():
    tags = RawFeatures.none(len(IDS))._replace(song_tags=Tagging(IDS, IDS // 10, np.ones(len(IDS))))
    plays, query = sitting(1, [51, 52, 53], NOW - DAY), Query(n=2, mode=Mode.DISCOVER)
    similars = Links(np.array([52, 53]), np.array([222, 111]), np.ones(2))
    assert set(songs_of(ask(instance(plays, similars=similars), query=query))) == {111, 222}
    assert {song // 10 for song in songs_of(ask(instance(plays, features=tags), query=query))} == {5}


@pytest.mark.parametrize("algorithm", Algorithm)
def test_private_listening_shapes_its_owners_lists_and_nobody_elses(algorithm):
    own = [row for day in range(1, 9) for row in sitting(999, [9, 80, 33, 170, 51], NOW - day * DAY, GYM)]
    stars = [rating(who, song, 1 + song % 5) for who in (100, 101, 102) for song in range(1, 30)]
    own_stars = [rating(999, song, 5 - song % 5) for song in range(1, 30)]
    hidden = instance(crowd(9) + own, stars + own_stars, private_ids=[999])
    absent = instance(crowd(9), stars)
    query = Query(algorithm=algorithm)
    for who in (100, 5):
        found, expected = (ask(snapshot, who, GYM, query=query) for snapshot in (hidden, absent))
        assert [(e.song, e.predicted_rating) for e in found] == [
            (e.song, e.predicted_rating) for e in expected
        ]
    as_changes = since(own, ratings=events(own_stars, RATING).records)
    assert songs_of(ask(hidden, 999, query=query)) == songs_of(
        ask(absent, 999, query=query, changes=as_changes)
    )


def test_a_private_listeners_profile_is_learned_once_and_goes_with_the_snapshot():
    tags = RawFeatures.none(len(IDS))._replace(song_tags=Tagging(IDS, IDS % 2, np.ones(len(IDS))))
    stars = [rating(who, song, 5 if song % 2 == who % 2 else 1) for who in (1, 2) for song in range(1, 40)]
    snapshot = instance(ratings=stars, features=tags, private_ids=[1, 2])

    def profile(snapshot, who, changes=None):
        moment = Moment(listener=who, at=NOW, context=0, stated=0, changes=changes)
        return Listener(snapshot, moment).trained_profile()

    first = weakref.ref(profile(snapshot, 1))
    assert profile(snapshot, 1, since(sitting(1, [50], NOW))) is first() is not profile(snapshot, 2)
    del snapshot
    gc.collect()
    assert first() is None


def test_a_mix_makes_room_for_new_songs_after_the_tenth():
    own = [row for day in range(1, 9) for row in sitting(1, range(1, 41), NOW - day * DAY)]
    others = [row for who in (2, 3, 4) for row in sitting(who, range(100, 130), NOW - DAY)]
    entries = ask(snapshot := instance(others + own), query=Query())
    assert sum(song > 40 for song in songs_of(entries)) == 5
    assert songs_of(entries)[:10] == songs_of(ask(snapshot))
    assert [entry.score for entry in entries] == sorted((entry.score for entry in entries), reverse=True)


@pytest.mark.parametrize("others_rated", [0, 400])
def test_a_disliked_song_stops_steering_the_list_and_its_kin_sink(others_rated):
    snapshot, query = instance(crowd(60) + sitting(1, [48, 150], NOW - DAY)), Query(mode=Mode.DISCOVER)
    new = catalogue(list(range(1_000, 1_000 + others_rated)))
    loved = [rating(1, song, 5) for song in new.ids]

    def kin(*ratings):
        changes = since(
            sitting(1, [50], NOW - 60), ratings=events([*loved, *ratings], RATING).records, songs=new
        )
        entries = ask(snapshot, query=query, changes=changes)
        anchors = {cause.anchor for entry in entries for cause in entry.evidence.causes}
        return sum(50 < song < 55 for song in songs_of(entries)[:8]), 50 in anchors

    assert kin() == (4, True)
    assert kin(rating(1, 50, 1, time=NOW)) == (0, False)


@pytest.mark.parametrize(("others", "found"), [(2, set()), (3, {77, 200})])
def test_more_like_this_does_not_show_one_persons_sitting(others, found):
    snapshot = instance(
        [row for who in range(2, 2 + others) for row in sitting(who, [10, 200, 77], NOW - DAY)]
    )
    assert set(songs_of(ask(snapshot, query=Query(like=10)))) == found
    assert set(songs_of(ask(snapshot, 2, query=Query(like=10)))) == found


@pytest.mark.parametrize(("session_count", "expected"), [(1, set()), (2, {77, 200})])
def test_more_like_this_follows_the_listeners_own_repeated_sessions(session_count, expected):
    plays = [row for day in range(session_count) for row in sitting(1, [10, 200, 77], NOW - (day + 1) * DAY)]
    entries = ask(instance(plays), query=Query(like=10))
    assert set(songs_of(entries)) == expected
    assert all(Why.PLAYED_TOGETHER in whys(entry) for entry in entries)


def test_two_popular_songs_are_not_alike_through_their_one_common_fan():
    ratings = [
        rating(who, song, 5) for song, fans in ((10, (1, 2, 3, 4)), (20, (4, 5, 6, 7))) for who in fans
    ]
    assert ask(instance(ratings=ratings), 99, query=Query(like=10)) == []


def test_nothing_is_said_of_lately_years_later():
    plays = [
        row
        for who, day in product(range(1, 7), (1, 2, 3))
        for row in sitting(who, range(1, 9), NOW - day * DAY)
    ]
    snapshot = instance(plays)
    for who, why in ((1, Why.HABIT), (99, Why.TRENDING)):
        said = [
            any(why in whys(entry) for entry in ask(snapshot, who, at=at)) for at in (NOW, NOW + 700 * DAY)
        ]
        assert said == [True, False]


def test_a_seed_gives_other_good_songs():
    snapshot = instance(crowd())
    usual, long = (songs_of(ask(snapshot, 100, query=Query(n=n))) for n in (10, 30))
    other = songs_of(ask(snapshot, 100, query=Query(n=10, seed=1)))
    assert len(set(other) - set(usual)) >= 3
    assert set(other) <= set(long)


def test_a_song_shown_day_after_day_sinks_until_it_is_played():
    snapshot = instance(crowd())
    usual = songs_of(ask(snapshot, 100, query=Query(n=10, mode=Mode.DISCOVER)))

    def place(days_ago, changes=None, mode=Mode.DISCOVER):
        shown = np.array([(usual[0], NOW - day * DAY - 60) for day in days_ago], SHOWING)
        listed = songs_of(ask(snapshot, 100, shown=shown, changes=changes, query=Query(n=60, mode=mode)))
        return [*listed, usual[0]].index(usual[0])

    assert place([0]) == place([0, 1]) == place(range(20, 30)) == 0
    assert 0 < place([1, 2]) < place(range(1, 7))
    played = since([play(100, usual[0], 1, 0, NOW - 7_200)])
    assert place(range(1, 7), played, Mode.MIX) == place([], played, Mode.MIX)


def test_more_like_a_song_is_about_that_song_and_keeps_the_listeners_rules():
    snapshot = instance(crowd(60) + sitting(1, range(200, 230), NOW - 60), [rating(1, 51, 1)])
    entries = ask(snapshot, query=Query(n=5, like=50))
    assert {entry.stage for entry in entries} == {Stage.ALIKE}
    assert len(entries) == 5
    assert set(songs_of(entries)) <= set(range(43, 58)) - {50, 51}


def test_nothing_is_said_to_be_like_a_song_of_which_nothing_is_known():
    assert ask(instance(sitting(2, [1, 2, 3], NOW - DAY)), query=Query(like=250)) == []


@pytest.mark.parametrize(("others", "told"), [(2, False), (3, True)])
def test_reasons_tell_nothing_of_the_listening_of_fewer_than_three(others, told):
    plays = [row for who in range(2, 2 + others) for row in sitting(who, [4, 1, 2, 3], NOW - DAY, GYM)]
    plays += sitting(9, range(10, 40), NOW - DAY, SOFA)
    entries = ask(instance(plays), stated=GYM, changes=since(sitting(1, [4, 1], NOW - 60, GYM)))
    causes = [cause for entry in entries if entry.song in (2, 3) for cause in entry.evidence.causes]
    assert causes
    assert any(cause.anchor or cause.crowd or cause.context for cause in causes) == told
