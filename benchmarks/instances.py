"""Fill an empty database with a simulated instance. Names, tastes and plays are all made up.

Besides the crowd there are `heavy`, with ten years of plays, `light`, with a few, and the staff user `admin`.
"""
# ruff: noqa: E402, SIM905

import argparse
import os
import time
from typing import NamedTuple

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")
django.setup()

from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Max

from accounts.models import User
from accounts.services import ensure_listeners
from recommender import bulk
from recommender.engine.arrays import Longs
from recommender.engine.log import DAY
from recommender.importers.records import Spelling
from recommender.importers.tags import normalise
from recommender.models import Listen, ListenReport, Rating, Song, SongTag, Tag
from recommender.services import catalogue, history

SOURCE = "simulation"
YEAR = 365 * DAY
BATCH = 50_000
LISTENERS_AT_ONCE = 5_000
HEARD = ["started_at", "played_seconds", "skipped", "context"]
SONGS_PER_ARTIST = 12
ALBUM_LENGTH = 10
LIGHT_PLAYS = 150
ONSETS = "b br c ch d dr f fl g gr h j k l m n p pl r s sh st t tr v w z".split()
VOWELS = "a e i o u ai ea ou".split() * 6 + "é ö á ü".split()
ENDINGS = ["", "", "", "n", "r", "l", "s", "m", "t", "ck"]
COMMON_WORDS = "the love of you in my night me a time song blue heart day no world on rain home light".split()
VERSIONS = [" (Live)", " (Acoustic)", " - Radio Edit", " (Remix)"]
GENRES = [
    f"{kind} {genre}".strip()
    for kind in ("", "indie", "classic", "experimental", "latin")
    for genre in ("rock", "pop", "electronic", "hip hop", "jazz", "folk", "metal", "soul", "punk", "country")
]
MOODS = "mellow upbeat melancholy dreamy dark danceable acoustic instrumental aggressive romantic".split()
CONTEXTS = [
    "activity=working",
    "activity=commuting,motion=fast",
    "activity=exercising,mood=energetic",
    "activity=relaxing,location=indoor,mood=calm",
    "mood=sad,weather=rain",
]
ZONES = ["Europe/Berlin", "America/New_York", "Europe/London", "Asia/Tokyo", "UTC"]

Random = np.random.Generator


class Shelves(NamedTuple):
    """The catalogue, artist by artist, the best known first."""

    songs: Longs
    spellings: Longs
    starts: Longs  # of each artist's songs, and the end of the last
    genres: Longs  # of each artist


class Life(NamedTuple):
    """What one listener did."""

    songs: list[int]  # of each play
    spellings: list[int]
    heard: list[tuple[int, int, bool, str]]  # as in HEARD
    ratings: list[tuple[int, int, int, str]]  # song, stars, time and context


def zipf(random: Random, among: int, size: int) -> Longs:
    """Ranks from 0, each about as likely as one over the rank."""
    return ((among + 1) ** random.random(size)).astype(np.int64) - 1


def vocabulary(random: Random, size: int) -> list[str]:
    words = dict.fromkeys(COMMON_WORDS)
    while len(words) < size:
        onsets, vowels = random.integers([[len(ONSETS)], [len(VOWELS)]], size=(2, random.integers(1, 4)))
        syllables = "".join(ONSETS[o] + VOWELS[v] for o, v in zip(onsets, vowels, strict=True))
        words[syllables + ENDINGS[random.integers(len(ENDINGS))]] = None
    return [word.capitalize() for word in words]


def phrases(random: Random, words: list[str], count: int, longest: int) -> list[str]:
    ranks = zipf(random, len(words), count * longest).reshape(count, longest).tolist()
    lengths = (1 + random.binomial(longest - 1, 0.45, count)).tolist()
    return [
        " ".join(words[rank] for rank in row[:length]) for row, length in zip(ranks, lengths, strict=True)
    ]


def spell_songs(random: Random, count: int) -> tuple[list[Spelling], Longs]:
    """Songs whose names differ, and the number of each one's artist, in order."""
    words = vocabulary(random, max(500, count // 20))
    wanted = max(1, count // SONGS_PER_ARTIST)
    names = list(dict.fromkeys(phrases(random, words[len(COMMON_WORDS) :], 3 * wanted, 3)))[:wanted]
    shares = random.lognormal(0, 0.8, len(names)) * (np.arange(len(names)) + 30.0) ** -0.45
    artists = np.sort(random.choice(len(names), count, p=shares / shares.sum()))
    titles, albums = phrases(random, words, count, 5), phrases(random, words, count // ALBUM_LENGTH + 1, 3)
    spellings: dict[tuple[int, str], Spelling] = {}
    for place, (artist, title) in enumerate(zip(artists.tolist(), titles, strict=True)):
        if place % 25 == 24:
            title = titles[place - 1] + VERSIONS[place % len(VERSIONS)]
        while (artist, title) in spellings:
            title += f" {words[random.integers(len(words))]}"
        spellings[artist, title] = Spelling(names[artist], title, albums[place // ALBUM_LENGTH])
    return list(spellings.values()), artists


def add_catalogue(random: Random, count: int) -> Shelves:
    spellings, artists = spell_songs(random, count)
    resolved = np.empty((count, 2), np.int64)
    for places in bulk.batches(random.permutation(count).tolist(), BATCH):  # ids tell nothing of fame
        found = catalogue.resolve(spellings[place] for place in places).songs
        resolved[places] = np.array([found[spellings[place]] for place in places])
    _, starts, artists = np.unique(artists, return_index=True, return_inverse=True)
    genres = zipf(random, len(GENRES), len(starts))
    shelves = Shelves(resolved[:, 0], resolved[:, 1], np.append(starts, count), genres)
    describe(random, shelves, artists)
    return shelves


@transaction.atomic
def describe(random: Random, shelves: Shelves, artists: Longs) -> None:
    """Give most songs a year and a length, and the better known ones tags."""
    count, order = len(artists), np.argsort(shelves.songs)
    debuts = 2020 - random.gamma(2, 9, len(shelves.genres)).clip(0, 65).astype(np.int64)
    measures = np.c_[debuts[artists] + random.integers(0, 6, count), random.integers(120, 360, count)]
    dated = order[random.random(count) < 0.7]
    rows = dict(zip(shelves.songs[dated].tolist(), measures[dated].tolist(), strict=True))
    bulk.update(Song, ["year", "duration"], rows)

    tags = np.array([Tag.objects.create(name=normalise(name).name).pk for name in GENRES + MOODS])
    tagged = order[random.random(count) < 0.9 - 0.8 * (order / count) ** 0.5]
    moods = len(GENRES) + zipf(random, len(MOODS), len(tagged))
    for numbers, weight in ((shelves.genres[artists[tagged]], 1.0), (moods, 0.6)):
        links = zip(shelves.songs[tagged].tolist(), tags[numbers].tolist(), strict=True)
        bulk.insert(SongTag, ["song", "tag", "weight"], [(*link, weight) for link in links])


def library(random: Random, shelves: Shelves, size: int) -> Longs:
    """The places of a listener's songs in the order of discovery, a few by one artist at a time."""
    liked = zipf(random, len(GENRES), 3)
    artists = zipf(random, len(shelves.genres), 4 * size)
    artists = artists[np.isin(shelves.genres[artists], liked) | (random.random(len(artists)) < 0.15)]
    sizes = shelves.starts[artists + 1] - shelves.starts[artists]
    firsts = (sizes * random.random(len(artists)) ** 3).astype(np.int64)  # the hits come first
    lengths = np.minimum(random.geometric(0.25, len(artists)), sizes - firsts)
    places = np.append(runs(shelves.starts[artists] + firsts, lengths), 0)
    return places[np.sort(np.unique(places, return_index=True)[1])][:size]


def runs(firsts: Longs, lengths: Longs) -> Longs:
    """Counts up from each first number, for its length."""
    numbers: Longs = np.repeat(firsts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
    return numbers


def choose_plays(random: Random, known: int, count: int) -> Longs:
    """Places in a library: short runs, which start at a recent discovery or at an old favourite."""
    lengths = random.geometric(0.35, count)
    reached = np.minimum(lengths.cumsum() * known // count, known - 1)
    fondness = random.pareto(1.3, known).cumsum()
    favourites = np.searchsorted(fondness, random.random(count) * fondness[reached])
    recent = reached - random.exponential(25, count).astype(np.int64)
    return runs(np.where(random.random(count) < 0.5, recent, favourites), lengths)[:count].clip(0, known - 1)


def sittings(random: Random, count: int, span: int, until: int) -> tuple[Longs, Longs]:
    """When each play started, and the number of its sitting. Sittings favour the evening."""
    numbers = np.cumsum(random.random(count) < 1 / 14, dtype=np.int64)
    days = random.integers((until - span) // DAY, until // DAY, numbers[-1] + 1)
    hours = random.triangular(6, 19, 23, len(days))
    starts = np.sort(days * DAY + (hours * 3_600).astype(np.int64))[numbers]
    # No play starts before the one before it has ended.
    elapsed = random.integers(150, 300, count).cumsum()
    times = np.maximum.accumulate(starts - elapsed) + elapsed
    return times - max(0, times[-1] - until), numbers


def live(random: Random, shelves: Shelves, *, plays: int, span: int, until: int) -> Life:
    own = library(random, shelves, round(plays**0.835))
    places = own[choose_plays(random, len(own), plays)]
    times, sitting = sittings(random, plays, span, until)
    # A fifth of the sittings have a stated context, which goes with the genre that they open with.
    genres = shelves.genres[np.searchsorted(shelves.starts, places, "right") - 1]
    stated = np.array(CONTEXTS)[genres[np.searchsorted(sitting, sitting)] % len(CONTEXTS)]
    contexts = np.where(sitting % 5 == 0, stated, "")
    skipped = random.random(plays) < 0.08
    seconds = np.where(skipped, random.integers(1, 30, plays), random.integers(120, 150, plays))
    heard = list(zip(times.tolist(), seconds.tolist(), skipped.tolist(), contexts.tolist(), strict=True))

    distinct, firsts, counts = np.unique(places, return_index=True, return_counts=True)
    rated = random.permutation(len(distinct))[: max(plays // 100, random.integers(0, 25))]
    stars = (2.6 + 0.6 * np.log(counts[rated]) + random.normal(0, 1, len(rated))).round().clip(1, 5)
    songs = shelves.songs[places].tolist()
    ratings = [
        (songs[play], int(given), heard[play][0], heard[play][-1])
        for play, given in zip(firsts[rated].tolist(), stars.tolist(), strict=True)
    ]
    return Life(songs, shelves.spellings[places].tolist(), heard, ratings)


def store(lives: dict[int, Life]) -> None:
    """Many listeners' at once, by id: a commit for each would take far longer than all the rest."""
    with history.editing(lives) as edit:
        last = Listen.objects.aggregate(last=Max("pk", default=0))["last"]
        listens, ratings = [], []
        for user, life in lives.items():
            revision = edit.revision(user)
            listens += [
                (user, revision, song, *play) for song, play in zip(life.songs, life.heard, strict=True)
            ]
            ratings += [(user, SOURCE, *rating) for rating in life.ratings]
            for song, *_ in life.ratings:
                edit.mark_rerated(user, song)
        bulk.insert(Listen, ["user", "revision", "song", *HEARD], listens)
        ids = iter(Listen.objects.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True))
        reports = [
            (SOURCE, next(ids), spelling, *play)
            for life in lives.values()
            for spelling, play in zip(life.spellings, life.heard, strict=True)
        ]
        bulk.insert(ListenReport, ["source", "listen", "spelling", *HEARD], reports)
        bulk.insert(Rating, ["user", "source", "song", "stars", "rated_at", "context"], ratings)


def generate(*, songs: int, listeners: int, plays: int, heavy_plays: int, seed: int = 1) -> None:
    """The same seed gives the same instance, with its plays ending today."""
    random, until = np.random.default_rng(seed), int(time.time()) // DAY * DAY
    shelves = add_catalogue(random, songs)
    names = [f"Simulated listener {number}" for number in range(1, listeners - 1)]
    shares = random.lognormal(0, 1.2, len(names))
    crowd = 1 + random.multinomial(plays - heavy_plays - LIGHT_PLAYS - len(names), shares / shares.sum())
    histories = {"heavy": (heavy_plays, 10 * YEAR), "light": (LIGHT_PLAYS, YEAR // 12)}
    histories |= {name: (count, 2 * YEAR) for name, count in zip(names, crowd.tolist(), strict=True)}
    for batch in bulk.batches(histories.items(), LISTENERS_AT_ONCE):
        users: dict[str, User] = {}
        for place, zone in enumerate(ZONES):
            users |= ensure_listeners([name for name, _ in batch[place :: len(ZONES)]], time_zone=zone)
        lives = {
            users[name].pk: live(random, shelves, plays=count, span=span, until=until)
            for name, (count, span) in batch
        }
        store(lives)
    ensure_listeners(["admin"], is_staff=True, is_superuser=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=1_000_000)
    parser.add_argument("--listeners", type=int, default=1_000)
    parser.add_argument("--plays", type=int, default=600_000, help="in all")
    parser.add_argument("--heavy-plays", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.songs < 1 or options.listeners < 3 or options.heavy_plays < 1:
        parser.error("it takes at least one song, three listeners, and one play for `heavy`")
    if options.plays < (least := options.heavy_plays + LIGHT_PLAYS + options.listeners):
        parser.error(f"these listeners need at least {least:,} plays")
    call_command("migrate", verbosity=0)
    if User.objects.exists() or Song.objects.exists():
        parser.error("the database is not empty: set MUSICREC_DATA_DIR or DATABASE_URL to a new one")
    if connection.vendor == "sqlite":  # room for the indexes of random keys
        connection.cursor().execute("PRAGMA cache_size=-1000000")
        connection.cursor().execute("PRAGMA synchronous=OFF")  # made-up data need not survive a power cut
    with bulk.seldom_collecting():
        generate(**vars(options))


if __name__ == "__main__":
    main()
