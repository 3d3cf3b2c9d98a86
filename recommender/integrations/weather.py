"""The present weather, from Open-Meteo's forecast API: https://open-meteo.com/en/docs"""

import time
from functools import lru_cache
from typing import NamedTuple

from . import http, values

TIMEOUT = 3.0  # a request waits for it
REMEMBERED_FOR = 600  # seconds, at most; the service's figures change every 15 minutes
BUSY_WAIT = 300
OVERCAST = 85  # percent of the sky
FIELDS = "temperature_2m,relative_humidity_2m,is_day,cloud_cover,weather_code"
WMO_CODES = {
    "clear": (0, 1),
    "cloudy": (2, 3, 45, 48),  # with fog
    "rain": (51, 53, 55, 56, 57, 61, 63, 65, 66, 67, 80, 81, 82, 95, 96, 99),  # with drizzle and thunder
    "snow": (71, 73, 75, 77, 85, 86),
}


class Place(NamedTuple):
    latitude: float
    longitude: float

    def rounded(self) -> dict[str, float]:
        """To about 10 km, which is as fine as most weather models."""
        return {name: round(degrees, 1) for name, degrees in self._asdict().items()}


class Conditions(NamedTuple):
    weather: str | None
    daylight: str | None
    temperature_c: float | None
    humidity_pct: float | None


def remembered(address: str, place: Place) -> Conditions | None:
    return _answers().get(_key(address, place))


def fetch(address: str, place: Place) -> Conditions:
    query = {**place.rounded(), "current": FIELDS}
    answer = http.call("GET", f"{address}/v1/forecast", params=query, timeout=TIMEOUT)
    if answer.status == 429:
        raise http.UnavailableError("Its limit of requests has been reached.", BUSY_WAIT)
    current = values.mapping(answer.body.get("current"))
    code = values.number(current.get("weather_code"), 0, 99)
    found = Conditions(
        next((name for name, codes in WMO_CODES.items() if code in codes), None),
        _daylight(
            values.number(current.get("is_day"), 0, 1), values.number(current.get("cloud_cover"), 0, 100)
        ),
        values.number(current.get("temperature_2m"), -90, 70),
        values.number(current.get("relative_humidity_2m"), 0, 100),
    )
    if answer.status != 200 or set(found) == {None}:
        raise http.NonsenseError(answer.status)
    _answers()[_key(address, place)] = found
    return found


def _daylight(is_day: float | None, cloud_cover: float | None) -> str | None:
    if is_day is None:
        return None
    return "dark" if not is_day else "moderate" if (cloud_cover or 0) >= OVERCAST else "bright"


def _key(address: str, place: Place) -> int:
    """A hash, so that not even the cache lists places."""
    return hash(f"{address} {place.rounded()}")


def _answers() -> dict[int, Conditions]:
    return _answers_of(time.monotonic() // REMEMBERED_FOR)


@lru_cache(maxsize=1)
def _answers_of(period: float) -> dict[int, Conditions]:
    return {}
