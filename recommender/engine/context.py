"""The situation in which music is heard: its dimensions, how they are sensed, and how two compare.

A context travels through the engine as one integer, four bits a dimension, with 0 for unknown. The
comparisons are plain bit arithmetic, so the same functions serve scalars, arrays and compiled loops.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .arrays import Longs

Context = Mapping[str, str]

BITS = 4
FIELD = (1 << BITS) - 1
MAX_DIMENSIONS = 15
LOW_BITS = sum(1 << BITS * place for place in range(MAX_DIMENSIONS))


class ContextError(ValueError):
    """A dimension or value that the schema does not have. The message says what is allowed."""


@dataclass(frozen=True)
class Schema:
    dimensions: Mapping[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        if len(self.dimensions) > MAX_DIMENSIONS or any(len(v) > FIELD for v in self.dimensions.values()):
            raise ValueError(f"A schema holds at most {MAX_DIMENSIONS} dimensions of {FIELD} values.")

    def values(self, dimension: str) -> tuple[str, ...]:
        if dimension not in self.dimensions:
            raise ContextError(f"Unknown dimension {dimension!r}. Use one of: {', '.join(self.dimensions)}.")
        return self.dimensions[dimension]

    def clean(self, dimension: str, value: str) -> str:
        """The schema's own spelling of a value."""
        allowed = self.values(dimension)
        if (spelling := value.strip().lower()) not in allowed:
            raise ContextError(f"Unknown {dimension} {value[:40]!r}. Use one of: {', '.join(allowed)}.")
        return spelling

    def shift(self, dimension: str) -> int:
        return BITS * list(self.dimensions).index(dimension)

    def encode(self, context: Context) -> int:
        return sum(self.values(name).index(value) + 1 << self.shift(name) for name, value in context.items())

    def decode(self, code: int) -> dict[str, str]:
        return {
            name: values[number - 1]
            for place, (name, values) in enumerate(self.dimensions.items())
            if (number := code >> BITS * place & FIELD)
        }


LEVELS = ("low", "moderate", "high")
SCHEMA = Schema(
    {
        "location": ("indoor", "outdoor"),
        "motion": ("stop", "slow", "middle", "fast"),
        "month": ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"),
        "time": ("morning", "afternoon", "evening", "night"),
        "light": ("bright", "moderate", "dim", "dark"),
        "humidity": LEVELS,
        "temperature": LEVELS,
        "day": ("weekday", "weekend"),
        "weather": ("clear", "cloudy", "rain", "snow"),
        "activity": ("relaxing", "working", "commuting", "driving", "exercising", "partying", "sleeping"),
        "mood": ("happy", "calm", "sad", "energetic"),
    }
)


class Sensor(NamedTuple):
    dimension: str
    lowest: float
    highest: float
    thresholds: tuple[float, ...]
    values: tuple[str, ...]

    def bucket(self, reading: float) -> str:
        return self.values[bisect_right(self.thresholds, reading)]


# Only the buckets are stored, so moving a threshold changes the meaning of every stored context.
SENSORS = {
    "speed_mps": Sensor("motion", 0, 1_000, (0.3, 2, 7), ("stop", "slow", "middle", "fast")),
    "lux": Sensor("light", 0, 200_000, (10, 100, 1_000), ("dark", "dim", "moderate", "bright")),
    "temperature_c": Sensor("temperature", -90, 70, (10, 25), LEVELS),
    "humidity_pct": Sensor("humidity", 0, 100, (35, 65), LEVELS),
}

CLOCK = ("month", "time", "day")
TIME_OF_HOUR = ["night"] * 5 + ["morning"] * 7 + ["afternoon"] * 5 + ["evening"] * 5 + ["night"] * 2
_HOUR_CODES = np.array([SCHEMA.encode({"time": time}) for time in TIME_OF_HOUR])
_MONTH_CODES = np.array([SCHEMA.encode({"month": month}) for month in SCHEMA.values("month")])
_DAY_CODES = np.array([SCHEMA.encode({"day": day}) for day in ["weekday"] * 5 + ["weekend"] * 2])


def from_clock(local_seconds: Longs) -> Longs:
    """Month, time and day in `SCHEMA`, for wall-clock times given as seconds since 1970."""
    months = local_seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12
    weekdays = (local_seconds // 86_400 + 3) % 7  # 1970 began on a Thursday
    codes: Longs = _MONTH_CODES[months] | _HOUR_CODES[local_seconds // 3_600 % 24] | _DAY_CODES[weekdays]
    return codes


def known[Codes: (int, Longs)](codes: Codes) -> Codes:
    """The lowest bit of each dimension that has a value."""
    return (codes | codes >> 1 | codes >> 2 | codes >> 3) & LOW_BITS


def count[Codes: (int, Longs)](bits: Codes) -> Codes:
    """How many dimensions are marked in the result of `known`."""
    # The product adds every field into the highest one.
    return bits * LOW_BITS >> BITS * (MAX_DIMENSIONS - 1) & FIELD


def agreement[Codes: (int, Longs)](codes: Codes, other: int) -> tuple[Codes, Codes]:
    """Among the dimensions that both know: how many are equal, and how many differ."""
    shared = known(codes) & known(other)
    differing = shared & known(codes ^ other)
    return count(shared ^ differing), count(differing)


def nearness[Codes: (int, Longs)](stated: Codes, present: int) -> Codes:
    """Orders the contexts of one song's ratings by how well they describe the present; higher is nearer.

    Equal dimensions count for a rating and different ones against it. Between equals, the one that
    claims less about what is unknown now is nearer, so a rating for all contexts is the default.
    """
    equal, different = agreement(stated, present)
    return (equal - different) * (MAX_DIMENSIONS + 1) - (count(known(stated)) - equal - different)


def within[Codes: (int, Longs)](codes: Codes, segment: int) -> Any:
    """Whether contexts have all the values of a segment. Segment 0 holds everything."""
    return codes & known(segment) * FIELD == segment


def overlay[Codes: (int, Longs)](stated: Codes, derived: Codes) -> Codes:
    """Both contexts in one; a stated value beats a derived one."""
    return stated | derived & ~(known(stated) * FIELD)


def parts(code: int) -> list[int]:
    """Each known dimension of a context, as a context of its own."""
    return [part for place in range(MAX_DIMENSIONS) if (part := code & FIELD << BITS * place)]


def dimensions_in(codes: Longs) -> list[int]:
    """A mask for each dimension that any of the contexts knows."""
    return parts(known(int(np.bitwise_or.reduce(codes))) * FIELD)


def value_numbers[Codes: (int, Longs)](codes: Codes, place: int) -> Codes:
    """Which of its values the dimension in this place has, from 0; -1 for unknown."""
    return (codes >> BITS * place & FIELD) - 1


def value_code(place: int, number: int) -> int:
    return number + 1 << BITS * place


def place_of(part: int) -> int:
    """The place of the one dimension that a context, or a mask, knows."""
    return (part.bit_length() - 1) // BITS
