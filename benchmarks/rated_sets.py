"""The public data sets with star ratings, as the engine's `Dataset`."""

import csv
import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import openpyxl

from recommender.engine.arrays import Longs
from recommender.engine.catalogue import Catalogue
from recommender.engine.context import SCHEMA, SENSORS, Schema, from_clock, overlay
from recommender.engine.dataset import NO_DATA, Dataset
from recommender.engine.features import RawFeatures, Tagging
from recommender.engine.history import RATING, Events
from recommender.importers.formats import open_source
from recommender.importers.records import Record

CHINA = 8 * 3_600  # seconds ahead of UTC

# What the product's dimensions can say of InCarMusic's conditions. The other twelve are lost.
IN_CAR_TO_PRODUCT = {
    "sunny": {"weather": "clear"},
    "cloudy": {"weather": "cloudy"},
    "rainy": {"weather": "rain"},
    "snowing": {"weather": "snow"},
    "happy": {"mood": "happy"},
    "sad": {"mood": "sad"},
    "active": {"mood": "energetic"},
    "lazy": {"mood": "calm"},
    "morning": {"time": "morning"},
    "afternoon": {"time": "afternoon"},
    "night": {"time": "night"},
    "traffic jam": {"motion": "stop"},
    "lots of cars": {"motion": "middle"},
    "free road": {"motion": "fast"},
}


class Song(NamedTuple):
    artist: Hashable
    genre: int | None = None
    tempo: float = np.nan
    loudness: float = np.nan


class Rating(NamedTuple):
    listener: Any
    song: Any
    stars: int
    stated: int = 0
    time: int = 0


def in_car_music(data: Path, *, product_schema: bool = False) -> Dataset:
    """With its own eight context factors, or with what `SCHEMA` can hold of them. Genres are tags."""
    book = openpyxl.load_workbook(data / "incarmusic" / "Data_InCarMusic.xlsx")
    header, *rows = (list[Any](row) for row in book["ContextualRating"].values)
    _, *tracks = (list[Any](row) for row in book["Music Track"].values)
    factors = dict(enumerate(header[3:], 3))
    schema = Schema({name: tuple(sorted({row[at] for row in rows} - {"NA"})) for at, name in factors.items()})

    def stated(row: Sequence[str]) -> int:
        if product_schema:
            return sum(SCHEMA.encode(IN_CAR_TO_PRODUCT.get(condition, {})) for condition in row[3:])
        return schema.encode({name: row[at] for at, name in factors.items() if row[at] != "NA"})

    songs = {track[0]: Song(track[2], track[7]) for track in tracks}
    ratings = [Rating(row[0], row[1], row[2], stated(row)) for row in rows if row[2]]
    return _dataset(songs, ratings, schema=SCHEMA if product_schema else schema)


def situnes(data: Path) -> Dataset:
    songs = {
        int(float(row["i_id_c"])): Song(
            row["singer"],
            int(row["general_genre_id"]),
            *(float(row[name] or "nan") for name in ("tempo", "loudness")),
        )
        for row in situnes_table(data, "music_metadata/music_info_withname.csv")
    }
    ratings = list(situnes_ratings(data))
    for rating in ratings:
        songs.setdefault(rating.song, Song(artist=rating.song))
    return _dataset(songs, ratings, CHINA)


def situnes_table(data: Path, name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((data / "situnes" / name).read_text(encoding="utf-8").splitlines()))


def situnes_ratings(data: Path) -> Iterator[Rating]:
    """All three stages. The last two have the weather, the speed and the mood before listening."""
    for stage in ("Stage1", "Stage2", "Stage3"):
        sensed = data / "situnes" / stage / "env.json"
        surroundings = json.loads(sensed.read_text()) if sensed.exists() else {}
        for row in situnes_table(data, f"{stage}/interactions.csv"):
            around = surroundings.get(row.get("inter_id"))
            stated = _situation(row, around) if around else 0
            yield Rating(
                row["user_id"], int(row["item_id"]), int(row["rating"]), stated, int(row["timestamp"])
            )


def amazon(data: Path) -> Dataset:
    """Albums stand for songs, each by an artist of its own. The only context is the date."""
    with (
        (data / "amazon-digital-music" / "ratings.csv.gz").open("rb") as stream,
        open_source(stream) as source,
    ):
        rows = [row for row in source.records if isinstance(row, Record)]
    return _dataset(
        {row.spelling.title: Song(row.spelling.artist) for row in rows},
        [
            Rating(row.user, row.spelling.title, row.stars, 0, int(row.at.timestamp()))
            for row in rows
            if row.stars and row.at
        ],
    )


def _situation(row: Mapping[str, str], around: Mapping[str, Any]) -> int:
    sky, _, temperature, humidity = around["weather"]
    readings = {"temperature_c": temperature, "humidity_pct": humidity, "speed_mps": around["GPS"][2]}
    pleasant, aroused = float(row["emo_pre_valence"]) >= 0, float(row["emo_pre_arousal"]) >= 0
    return SCHEMA.encode(
        {SENSORS[name].dimension: SENSORS[name].bucket(value) for name, value in readings.items()}
        | {"weather": ("clear", "cloudy", "rain")[sky]}
        | {"mood": (("sad", "energetic"), ("calm", "happy"))[pleasant][aroused]}
    )


def _dataset(
    songs: Mapping[Any, Song], ratings: Sequence[Rating], zone: int = 0, schema: Schema = SCHEMA
) -> Dataset:
    ids, places = np.arange(len(songs)), {name: place for place, name in enumerate(songs)}
    records = np.array([(places[r.song], r.stars, r.stated, 0, r.time) for r in ratings], RATING)
    records["context"] = overlay(
        records["stated"], np.where(records["time"], from_clock(records["time"] + zone), 0)
    )
    listeners = _numbered(rating.listener for rating in ratings)

    features = RawFeatures.none(len(songs))
    features.measures[1:] = np.transpose([(song.tempo, song.loudness) for song in songs.values()])
    tagged = {place: song.genre for place, song in enumerate(songs.values()) if song.genre is not None}
    genres = Tagging(np.array(list(tagged), np.int64), _numbered(tagged.values()), np.ones(len(tagged)))
    return Dataset(
        np.unique(listeners),
        Catalogue(ids, _numbered(song.artist for song in songs.values()), ids),
        Events(listeners, records),
        NO_DATA.plays,
        features._replace(song_tags=genres),
        schema=schema,
    )


def _numbered(names: Iterable[Hashable]) -> Longs:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
