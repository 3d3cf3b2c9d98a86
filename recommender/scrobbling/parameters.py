"""Parses the protocol's numeric parameters, and converts its Unix timestamps."""

from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest

from recommender.integrations import values

from .protocol import ProtocolError

DEFAULT_PAGE_SIZE = 25
MAX_PAGE_SIZE = 1_000
MAX_INTEGER = 10**11  # as a timestamp, still within the range of `datetime`


def parse_integer(parameters: Any, name: str) -> int | None:
    if parameters.get(name) in (None, ""):
        return None
    if (number := values.number(parameters[name], 0, MAX_INTEGER)) is None:
        raise ProtocolError(f"{name} must be a number from 0 to {MAX_INTEGER}.")
    return int(number)


def parse_timestamp(parameters: Any, name: str) -> datetime | None:
    seconds = parse_integer(parameters, name)
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def parse_count(request: HttpRequest) -> int:
    count = parse_integer(request.GET, "count")
    return DEFAULT_PAGE_SIZE if count is None else min(count, MAX_PAGE_SIZE)


def parse_page(request: HttpRequest) -> slice[int, int, None]:
    """Return the rows that the parameters `offset` and `count` select."""
    offset = parse_integer(request.GET, "offset") or 0
    return slice(offset, offset + parse_count(request))


def to_timestamp(time: datetime | None) -> int:
    return int(time.timestamp()) if time else 0
