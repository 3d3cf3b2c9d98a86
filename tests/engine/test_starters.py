import numpy as np
import pytest

from recommender.engine import starters
from recommender.engine.dataset import NO_DATA
from recommender.engine.starters import Answers, Shortlist
from tests.engine.worlds import catalogue, play, world

NEWCOMER = 999
# Three scenes of five artists, with five songs each. Song 123 is the third by artist 12, of scene 1.
SONGS = [
    100 * scene + 10 * artist + song for scene in (1, 2, 3) for artist in range(5) for song in range(1, 6)
]
LIVE = 111  # a version of 112
CATALOGUE = catalogue(SONGS, [s // 10 for s in SONGS], [112 if s == LIVE else s for s in SONGS])
CROWDS = {1: 60, 2: 30, 3: 20}


def ids(*numbers):
    return np.array(numbers, np.int64)


def shortlist(snapshot, listener=NEWCOMER, artists=()):
    return Shortlist.build(snapshot, listener, ids(*artists), NO_DATA.catalogue)


def ask(snapshot, picks=(), answers=None, barred=(), count=1):
    given = Answers(ids(*(answers or {})), ids(*(answers or {}).values()))
    return starters.questions(
        shortlist(snapshot, artists=picks), ids(*picks), given, ids(*barred), count
    ).tolist()


@pytest.fixture(scope="module")
def scenes():
    """Listeners keep to one scene. An artist's last song is the best known."""
    random = np.random.default_rng(0)
    plays = [
        play(100 * scene + listener, song, 5)
        for scene, crowd in CROWDS.items()
        for listener in range(crowd)
        for song in SONGS
        if song // 100 == scene and random.random() < (0.95 if song % 10 == 5 else 0.5)
    ]
    return world(plays=plays, songs=CATALOGUE, learns_weights=False)


def test_the_first_artists_come_from_every_scene_though_one_has_the_most_listeners(scenes):
    assert (starters.spread(shortlist(scenes).by_artist(), ids(), 3) // 100).tolist() == [1, 2, 3]


def test_a_pick_brings_up_the_rest_of_its_scene_and_nobody_twice(scenes):
    found = starters.related(shortlist(scenes).by_artist(), 30, ids(31), 10)
    assert sorted(found.tolist()) == [325, 335, 345]


def test_each_pick_is_asked_about_first_by_its_best_known_song(scenes):
    assert ask(scenes, picks=[32, 21], count=2) == [215, 325]


def test_a_pick_is_asked_about_until_one_of_its_songs_is_known(scenes):
    assert ask(scenes, picks=[32, 21], answers={215: 5, 325: 0})[0] // 10 == 32


def test_questions_follow_what_is_loved_and_leave_what_is_not(scenes):
    assert ask(scenes)[0] // 100 == 1
    assert ask(scenes, answers={305: 5})[0] // 100 == 3
    assert ask(scenes, answers={105: 1, 115: 1})[0] // 100 != 1


def test_no_song_is_asked_about_twice_in_any_version(scenes):
    asked = ask(scenes, answers={105: 0}, barred=[205], count=100)
    assert len(asked) == len(set(asked)) == 15 * starters.PER_ARTIST - 2
    assert not {105, 205} & set(asked)
    assert not {LIVE, 112} <= set(asked)


def test_what_is_offered_tells_nothing_of_fewer_than_three_others():
    def offered(listeners, asker=NEWCOMER):
        plays = [play(listener, song, 9) for listener in listeners for song in (345, 344, 235)]
        found = shortlist(world(plays=plays, songs=CATALOGUE), asker)
        return [np.asarray(part).tolist() for part in found]

    assert offered([1, 2]) == offered([1, 2, 3], asker=3) == offered([]) != offered([1, 2, 3])
