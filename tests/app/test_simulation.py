import csv
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest

from recommender.demo import simulation
from recommender.demo.setup import STARTER, add_guest, has_starter_catalogue
from recommender.demo.simulation import HABITS, simulate, simulate_guest
from recommender.engine.context import SCHEMA
from recommender.importers.records import Features, Record, Spelling
from tests.app.uploading import upload

UNTIL = datetime(2025, 3, 14, 15, 9, 26, tzinfo=UTC)
USERS = [f"listener{number}" for number in range(150)]
GENRES = {genre for scene in simulation.SCENES for genre in scene}

with Path(simulation.__file__).with_name("catalogue.csv").open(encoding="utf-8", newline="") as file:
    ROWS = list(csv.DictReader(file))
FEATURES = {
    Spelling(row["artist"], row["title"]): Features(
        year=int(row["year"]) if row["year"] else None,
        tempo=float(row["tempo"]) if row["tempo"] else None,
        tags=tuple(row["tags"].split("|")),
    )
    for row in ROWS
}
CATALOGUE = [Record(0, spelling, features=features) for spelling, features in FEATURES.items()]


@pytest.fixture(scope="module")
def records() -> list[Record]:
    return list(simulate(CATALOGUE, USERS, until=UNTIL, seed=1))


@pytest.fixture(scope="module")
def listens(records: list[Record]) -> list[Record]:
    return [record for record in records if record.stars is None]


@pytest.fixture(scope="module")
def ratings(records: list[Record]) -> list[Record]:
    return [record for record in records if record.stars is not None]


def share_tagged(tag: str, records: Iterable[Record]) -> float:
    return mean(tag in FEATURES[record.spelling].tags for record in records)


def test_catalogue_is_varied_and_has_no_duplicates() -> None:
    assert list(ROWS[0]) == ["artist", "title", "year", "tempo", "tags"]
    assert len({(row["artist"].casefold(), row["title"].casefold()) for row in ROWS}) == len(ROWS) > 550
    assert max(Counter(row["artist"] for row in ROWS).values()) <= 4


def test_songs_have_plausible_features_from_the_simulated_vocabulary() -> None:
    vocabulary = GENRES.union(*simulation.CRAVINGS.values(), ["romantic"])
    assert {tag for song in FEATURES.values() for tag in song.tags} == vocabulary
    for spelling, song in FEATURES.items():
        assert 3 <= len(set(song.tags)) == len(song.tags) <= 6, spelling
        assert song.tags[0] in GENRES, spelling
        assert GENRES.isdisjoint(song.tags[2:]), spelling
        assert song.year is None or 1930 <= song.year <= 2025, spelling
        assert song.tempo is None or 50 <= song.tempo <= 220, spelling


@pytest.mark.parametrize("use", ["workout", "party", "driving", "focus", "sleep", "chill"])
def test_every_use_has_many_songs_in_several_genres(use: str) -> None:
    genres = [song.tags[0] for song in FEATURES.values() if use in song.tags]
    assert len(genres) >= 45
    assert len(set(genres)) >= 6


def test_the_seed_decides_the_history() -> None:
    first, again, other = (list(simulate(CATALOGUE, USERS[:3], until=UNTIL, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_every_situation_has_ample_listens(listens: list[Record]) -> None:
    assert 27_000 < len(listens) < 33_000
    counts = Counter(fact for listen in listens for fact in listen.context.items())
    for dimension in ("activity", "mood", "weather"):
        assert min(counts[dimension, value] for value in SCHEMA.values(dimension)) > 1_000


def test_contexts_are_valid_and_leave_out_what_the_clock_gives(records: list[Record]) -> None:
    for dimension, value in {fact for record in records for fact in record.context.items()}:
        assert value in SCHEMA.values(dimension)
        assert dimension not in {"month", "time", "day"}


@pytest.mark.parametrize("hour", [0, 9, 23])
def test_times_are_utc_and_within_the_last_ninety_days(hour: int) -> None:
    until = UNTIL.replace(hour=hour, tzinfo=timezone(timedelta(hours=5, minutes=30)))
    for record in simulate(CATALOGUE, USERS[:40], until=until, seed=hour):
        assert record.at is not None
        assert record.at.tzinfo is UTC
        assert until - timedelta(days=90) <= record.at < until


def test_a_listener_hears_one_song_at_a_time(listens: list[Record]) -> None:
    plays = sorted((listen.user, listen.at) for listen in listens if listen.at)
    gaps = [end - start for (user, start), (same, end) in pairwise(plays) if user == same]
    assert min(gaps) > timedelta(minutes=2)


@pytest.mark.parametrize(
    ("dimension", "value", "tag", "lift"),
    [
        ("activity", "exercising", "workout", 3),
        ("activity", "sleeping", "sleep", 3),
        ("activity", "working", "focus", 3),
        ("activity", "partying", "party", 3),
        ("mood", "sad", "sad", 3),
        ("weather", "rain", "melancholy", 1.5),
    ],
)
def test_choice_depends_on_context(
    listens: list[Record], dimension: str, value: str, tag: str, lift: float
) -> None:
    inside = share_tagged(tag, (listen for listen in listens if listen.context.get(dimension) == value))
    outside = share_tagged(tag, (listen for listen in listens if listen.context.get(dimension) != value))
    assert inside > lift * outside


def test_choice_depends_on_the_listener(listens: list[Record]) -> None:
    genres = defaultdict(list)
    for listen in listens:
        genres[listen.user].append(FEATURES[listen.spelling].tags[0])

    def share_of_top_three(played: list[str]) -> float:
        return sum(count for _, count in Counter(played).most_common(3)) / len(played)

    everyone = share_of_top_three([genre for played in genres.values() for genre in played])
    assert mean(map(share_of_top_three, genres.values())) > 1.6 * everyone


def test_ratings_are_of_songs_heard_and_use_the_whole_scale(
    listens: list[Record], ratings: list[Record]
) -> None:
    assert 4_300 < len(ratings) < 5_700
    assert {(r.user, r.spelling) for r in ratings} <= {(listen.user, listen.spelling) for listen in listens}
    assert len({(r.user, r.spelling, SCHEMA.encode(r.context)) for r in ratings}) == len(ratings)
    assert {tuple(rating.context) for rating in ratings} == {(), ("activity",)}
    stars = Counter(rating.stars for rating in ratings)
    assert set(stars) == {1, 2, 3, 4, 5}
    assert stars[4] > stars[2] > 200


def test_some_songs_are_rated_differently_in_two_contexts(ratings: list[Record]) -> None:
    opinions = {(rating.user, rating.spelling, rating.stars) for rating in ratings}
    assert len(opinions) - len({(user, song) for user, song, _ in opinions}) > 100


@pytest.mark.parametrize("seed", range(2))
def test_the_guest_has_most_of_the_catalogue_left_to_discover(seed: int) -> None:
    history = list(simulate_guest(CATALOGUE, "guest", until=UNTIL, seed=seed))
    played = [record for record in history if record.stars is None]
    assert history == list(simulate_guest(CATALOGUE, "guest", until=UNTIL, seed=seed))
    assert {record.user for record in history} == {"guest"}
    assert 100 < len({listen.spelling for listen in played}) < len(CATALOGUE) / 2
    assert 30 <= len(history) - len(played) <= 90
    assert {listen.context["activity"] for listen in played} == set(SCHEMA.values("activity"))


def test_a_listeners_file_of_the_same_name_is_not_the_starter_catalogue(owner):
    upload(owner, "artist,title\nA,B", name=STARTER)
    assert not has_starter_catalogue()


def test_a_guest_works_by_the_clock_of_their_own_zone(db):
    guest = add_guest("Pacific/Auckland")
    working = guest.listen_set.filter(context__contains="activity=working")
    hours = {listen.started_at.astimezone(guest.zone).hour for listen in working}
    assert hours
    assert hours <= {hour + late for hour in HABITS["working"].hours for late in (0, 1)}
