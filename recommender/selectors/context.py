from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

from django.db.models import DateTimeField

from accounts.models import User
from recommender.contexts import code, pack, unpack, with_clock
from recommender.engine.context import SCHEMA, nearness
from recommender.models import ContextStatement, OutsideService, Rating
from recommender.prepared import Prepared, Slot

LAPSE = timedelta(hours=2)

_STATEMENTS = Prepared(
    ContextStatement.objects.filter(
        user=Slot("user"),
        stated_at__gte=Slot("since", DateTimeField),
        stated_at__lte=Slot("until", DateTimeField),
    )
    .order_by("stated_at", "id")
    .values_list("dimension", "stated_at", "value", "sensed")
)


class Source(StrEnum):
    CHOSEN = "chosen"
    CLEARED = "cleared"
    SENSED = "sensed"
    CLOCK = "clock"


class Sourced(NamedTuple):
    value: str | None
    source: Source
    lapses_at: datetime | None = None


class Statement(NamedTuple):
    at: datetime
    value: str  # blank where a choice was cleared, or a reading withdrawn
    sensed: bool


def in_force(user: User, times: Sequence[datetime]) -> list[dict[str, Statement]]:
    """The statement that decides each dimension at each time: the last choice, or else the last reading."""
    if not times:
        return []
    # Clients give whole seconds, so a statement holds from the start of its own second.
    ends = [time.replace(microsecond=999_999) for time in times]
    rows = _STATEMENTS(user=user.pk, since=min(times) - LAPSE, until=max(ends))
    readings: defaultdict[str, list[Statement]] = defaultdict(list)
    choices: defaultdict[str, list[Statement]] = defaultdict(list)
    for dimension, at, value, sensed in rows:
        # A reading that comes together with a clearing ends the choice, and hands back to the sensor.
        if not sensed or choices[dimension][-1:] == [(at, "", False)]:
            choices[dimension].append(Statement(at, value, sensed))
        if sensed:
            readings[dimension].append(Statement(at, value, sensed))
    held: list[dict[str, Statement]] = [{} for _ in times]
    for sensed, layer in ((True, readings), (False, choices)):
        for dimension, statements in layer.items():
            for deciding, end in zip(held, ends, strict=True):
                made = bisect_right(statements, end, key=attrgetter("at"))
                if made and (last := statements[made - 1]).sensed == sensed and end - last.at < LAPSE:
                    deciding[dimension] = last
    return held


def stated_contexts(user: User, times: Sequence[datetime]) -> list[dict[str, str]]:
    """What the listener had submitted, and had not yet lapsed, at each time."""
    return [{name: last.value for name, last in held.items() if last.value} for held in in_force(user, times)]


def stated_context(user: User, at: datetime) -> dict[str, str]:
    return stated_contexts(user, [at])[0]


def sources(user: User, at: datetime) -> dict[str, Sourced]:
    """The whole context, with where each value came from, and the dimensions that are closed to sensors."""
    clock = SCHEMA.decode(with_clock(0, at, user.zone))
    found = {name: Sourced(value, Source.CLOCK) for name, value in clock.items()}
    for name, last in in_force(user, [at])[0].items():
        if last.value:
            found[name] = Sourced(
                last.value, Source.SENSED if last.sensed else Source.CHOSEN, last.at + LAPSE
            )
        elif not last.sensed:
            found[name] = Sourced(clock.get(name), Source.CLEARED, last.at + LAPSE)
    return found


def weather_service() -> OutsideService | None:
    return OutsideService.objects.filter(kind=OutsideService.Kind.WEATHER).first()


def whole_context(user: User, at: datetime) -> dict[str, str]:
    return SCHEMA.decode(with_clock(SCHEMA.encode(stated_context(user, at)), at, user.zone))


def context_to_rate_in(user: User, song_id: int, at: datetime) -> dict[str, str]:
    """The stated context; or that of a rating which is nearer still, and would hide one made in it."""
    stated = pack(stated_context(user, at))
    present = with_clock(code(stated), at, user.zone)
    rated = (
        user.rating_set.filter(song=song_id).order_by(*Rating.NEWEST_FIRST).values_list("context", flat=True)
    )
    return unpack(max([stated, *rated], key=lambda context: nearness(code(context), present)))
