"""Simulated listeners whose choice of song depends on their taste and on the situation they are in."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender.engine.context import TIME_OF_HOUR, Context
from recommender.importers.records import Features, Record

Scores = NDArray[np.float64]
Weights = Mapping[str, float]

DAYS = 90
SITTINGS, GUEST_SITTINGS = (16, 44), 42
SONGS_A_SITTING = (4, 11)
SECONDS_A_SONG = (170, 300)
RATED_SHARE, GUEST_RATED_SHARE = 0.32, 0.35  # of the different songs heard
STAR_QUANTILES = (0.06, 0.17, 0.40, 0.73)  # people mostly like what they chose to play

# Genres that tend to be liked together. Listeners who share a scene become each other's neighbours.
SCENES = (
    ("pop", "k-pop", "disco", "r&b"),
    ("indie", "rock", "electronic", "pop"),
    ("rock", "metal", "punk", "classic rock"),
    ("classic rock", "blues", "folk", "country"),
    ("hip hop", "r&b", "afrobeats", "soul"),
    ("soul", "funk", "disco", "jazz"),
    ("electronic", "house", "ambient", "indie"),
    ("classical", "jazz", "ambient", "folk"),
    ("latin", "reggae", "afrobeats", "pop"),
)
GUEST_GENRES = {"indie": 3.5, "pop": 3.0, "rock": 3.0, "electronic": 3.0, "soul": 3.0}
ERAS = (1968, 1978, 1986, 1996, 2005, 2012, 2016, 2021)

# How much a situation adds to the log-odds of a song with each tag.
CRAVINGS: Mapping[tuple[str, str], Weights] = {
    ("activity", "relaxing"): {"chill": 2.4, "mellow": 1, "acoustic": 0.6, "energetic": -1.5},
    ("activity", "working"): {"focus": 3.2, "instrumental": 0.8, "chill": 0.8, "party": -1.5},
    ("activity", "commuting"): {"upbeat": 1.4, "driving": 0.8, "dreamy": 0.6, "sleep": -1.5},
    ("activity", "driving"): {"driving": 3, "upbeat": 0.5, "sleep": -2},
    ("activity", "exercising"): {"workout": 3.2, "energetic": 1.2, "calm": -2, "mellow": -2},
    ("activity", "partying"): {"party": 3, "dance": 1.4, "calm": -2, "sad": -2},
    ("activity", "sleeping"): {"sleep": 4, "calm": 1.5, "mellow": 1, "energetic": -3, "party": -3},
    ("mood", "happy"): {"happy": 1.8, "upbeat": 0.8, "sad": -1.5, "dark": -1},
    ("mood", "calm"): {"calm": 1.2, "mellow": 1, "dreamy": 0.6, "energetic": -1},
    ("mood", "sad"): {"sad": 2.8, "melancholy": 2.2, "happy": -2, "party": -1},
    ("mood", "energetic"): {"energetic": 1.6, "dance": 0.6, "calm": -1.5},
    ("weather", "clear"): {"summer": 1.2, "happy": 0.5},
    ("weather", "cloudy"): {"mellow": 0.4, "dreamy": 0.4},
    ("weather", "rain"): {"melancholy": 1.5, "sad": 0.8, "summer": -1},
    ("weather", "snow"): {"acoustic": 1.2, "dreamy": 1, "summer": -1.5},
    ("time", "morning"): {"happy": 0.4, "acoustic": 0.4},
    ("time", "night"): {"mellow": 0.9, "dreamy": 0.7, "dark": 0.5},
}


class Habit(NamedTuple):
    """When and how an activity happens. Here and below, a value listed twice is twice as likely."""

    share: float
    hours: Sequence[int]
    moods: Sequence[str]
    locations: Sequence[str] = ("indoor",)
    motions: Sequence[str] = ("stop",)


ANYWHERE, OUTSIDE = ("indoor", "outdoor"), ("outdoor",)
HABITS = {
    "relaxing": Habit(4, (10, 15, 19, 20, 21, 22, 23), ("calm", "calm", "happy", "sad", "sad"), ANYWHERE),
    "working": Habit(4, range(9, 17), ("calm", "calm", "calm", "happy", "energetic", "sad")),
    "commuting": Habit(3, (7, 8, 17, 18), ("happy", "calm", "sad", "energetic"), OUTSIDE, ("slow", "fast")),
    "driving": Habit(3, range(8, 23), ("happy", "happy", "energetic", "calm", "sad"), OUTSIDE, ("fast",)),
    "exercising": Habit(3, (6, 7, 12, 18, 19), ("energetic", "energetic", "happy"), ANYWHERE, ("middle",)),
    "partying": Habit(2, (20, 21, 22, 23, 0), ("happy", "energetic"), motions=("stop", "slow")),
    "sleeping": Habit(2, (22, 23, 0, 1), ("calm", "calm", "calm", "sad")),
}
WEATHERS = ("clear",) * 4 + ("cloudy",) * 3 + ("rain",) * 3 + ("snow",)
TEMPERATURES = {
    "clear": ("moderate", "high"),
    "cloudy": ("low", "moderate", "moderate"),
    "rain": ("low", "moderate"),
    "snow": ("low",),
}
LIGHTS = {
    "morning": ("bright", "moderate"),
    "afternoon": ("bright", "moderate"),
    "evening": ("moderate", "dim"),
    "night": ("dim", "dark", "dark"),
}
# How often a listener reports each dimension. It sways their choice whether they report it or not.
STATED = {"mood": 0.8, "weather": 0.6, "location": 0.6, "motion": 0.5, "light": 0.25, "temperature": 0.25}


def simulate(
    catalogue: Sequence[Record], users: Sequence[str], *, until: datetime, seed: int
) -> Iterator[Record]:
    """Listens and ratings of listeners who each love three genres of one scene and dabble in another."""
    world = _World(catalogue, until, seed)
    for user in users:
        home, away = world.random.permutation(len(SCENES))[:2]
        favourites = world.random.permutation(SCENES[home])[:3].tolist()
        genres = {world.pick(SCENES[away]): 2.5} | dict(zip(favourites, (4.6, 4.1, 3.6), strict=True))
        shares = world.random.dirichlet([habit.share for habit in HABITS.values()])
        activities = world.random.choice(list(HABITS), world.random.integers(*SITTINGS), p=shares).tolist()
        yield from world.history(user, world.taste(genres), activities, RATED_SHARE)


def simulate_guest(catalogue: Sequence[Record], user: str, *, until: datetime, seed: int) -> Iterator[Record]:
    """A history with a broad taste, spread over the activities so that each has some evidence."""
    world = _World(catalogue, until, seed)
    activities = (list(HABITS) * GUEST_SITTINGS)[:GUEST_SITTINGS]
    yield from world.history(user, world.taste(GUEST_GENRES), activities, GUEST_RATED_SHARE)


class _World:
    def __init__(self, catalogue: Sequence[Record], until: datetime, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        # The last 24 hours in which a sitting can start. The spare hour lets it end before `until`.
        this_hour = until.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        self.last_day = this_hour - timedelta(hours=25)
        self.spellings = [song.spelling for song in catalogue]
        features = [song.features or Features() for song in catalogue]
        self.years = np.array([song.year or np.nan for song in features])
        self.tags = [song.tags for song in features]
        self.artists = np.unique([song.artist for song in self.spellings], return_inverse=True)[1]
        self.fame = self.random.normal(0, 0.6, len(catalogue))
        self.cravings = {situation: self.weigh(tags).sum(axis=0) for situation, tags in CRAVINGS.items()}

    def pick(self, values: Sequence[str]) -> str:
        return values[int(self.random.integers(len(values)))]

    def weigh(self, weights: Weights) -> Scores:
        """A row for each tag, with its weight for the songs that have it."""
        return np.array([[weight * (tag in tags) for tags in self.tags] for tag, weight in weights.items()])

    def taste(self, genres: Weights) -> Scores:
        """How much a new listener likes each song, as log-odds of playing it."""
        years_off = self.years[:, None] - self.random.choice(ERAS, 2)
        era = np.nan_to_num(np.exp(-((years_off / 10) ** 2)).max(axis=1), nan=0.5)
        artist_quirks, song_quirks = self.random.normal(0, 0.6, (2, len(self.spellings)))
        quirks: Scores = artist_quirks[self.artists] + song_quirks
        shared: Scores = self.weigh(genres).max(axis=0) + era + self.fame
        return shared + quirks

    def situation(self, activity: str) -> tuple[datetime, Context, Context]:
        """When a sitting starts, all that is true of it, and the part that the listener states."""
        habit = HABITS[activity]
        hour = int(self.random.choice(habit.hours))
        start = self.last_day + timedelta(hours=(hour - self.last_day.hour) % 24)
        start += timedelta(days=-int(self.random.integers(DAYS - 1)), minutes=int(self.random.integers(60)))
        weather = self.pick(WEATHERS)
        facts = {
            "activity": activity,
            "time": TIME_OF_HOUR[hour],
            "mood": self.pick(habit.moods),
            "weather": weather,
            "location": self.pick(habit.locations),
            "motion": self.pick(habit.motions),
            "light": self.pick(LIGHTS[TIME_OF_HOUR[hour]]),
            "temperature": self.pick(TEMPERATURES[weather]),
        }
        stated = {name: facts[name] for name, share in STATED.items() if self.random.random() < share}
        return start, facts, {"activity": activity} | stated

    def history(self, user: str, taste: Scores, activities: list[str], rated: float) -> Iterator[Record]:
        heard: dict[int, dict[str, datetime]] = {}
        busy_until = datetime.min.replace(tzinfo=UTC)
        for at, facts, stated in sorted(map(self.situation, activities), key=lambda sitting: sitting[0]):
            if at < busy_until:
                continue
            appeal = taste + sum(self.cravings.get(fact, 0) for fact in facts.items())
            # The highest scores after Gumbel noise are a weighted draw without repeats.
            songs = np.argsort(-appeal - self.random.gumbel(size=len(taste)))
            songs = self.random.permutation(songs[: self.random.integers(*SONGS_A_SITTING)])
            for song in songs.tolist():
                yield Record(0, self.spellings[song], user, at=at, context=stated)
                heard.setdefault(song, {})[facts["activity"]] = at
                busy_until = at = at + timedelta(seconds=int(self.random.integers(*SECONDS_A_SONG)))
        yield from self.ratings(user, taste, heard, rated)

    def ratings(
        self, user: str, taste: Scores, heard: Mapping[int, Mapping[str, datetime]], rated: float
    ) -> Iterator[Record]:
        """Stars for some of the songs heard: for all contexts, for one activity, or both."""
        verdicts: list[tuple[int, datetime, Context, float]] = []
        for song in self.random.permutation(list(heard))[: round(rated * len(heard))].tolist():
            activity = self.pick(list(heard[song]))
            at, fit = heard[song][activity], self.cravings["activity", activity][song]
            overall = (song, at, dict[str, str](), taste[song])
            # A song picked for an activity usually fits it, so only a better fit than usual is a bonus.
            situated = (song, at, {"activity": activity}, taste[song] + 0.6 * (fit - 2))
            choices = [[overall]] * 5 + [[situated]] * 4 + [[overall, situated]]
            verdicts += choices[self.random.integers(len(choices))]
        if not verdicts:
            return
        opinions = self.random.normal([opinion for *_, opinion in verdicts], 0.5)
        generosity = self.random.normal(0, 0.3)
        stars = 1 + np.searchsorted(np.quantile(opinions, STAR_QUANTILES), opinions + generosity)
        for (song, at, context, _), given in zip(verdicts, stars.tolist(), strict=True):
            yield Record(0, self.spellings[song], user, stars=given, at=at, context=context)
