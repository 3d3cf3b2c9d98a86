"""Sets the current context. Of a reading, a place or a zone, only the values that follow from it are kept."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils import timezone

from accounts.models import User
from recommender import announcements
from recommender.contexts import with_clock
from recommender.engine.context import SCHEMA, SENSORS
from recommender.integrations.weather import Conditions, Place
from recommender.models import ContextStatement
from recommender.selectors.context import stated_context

from . import weather

# How far the weather must pass a threshold to leave its bucket, so that a day at 10 °C does not flap.
MARGINS = {"temperature_c": 1, "humidity_pct": 3}


def state(
    *,
    user: User,
    chosen: Mapping[str, str | None],
    readings: Mapping[str, float] | None = None,
    place: Place | None = None,
    zone: ZoneInfo | None = None,
    withdrawn: Iterable[str] = (),
) -> None:
    """Set some dimensions; None clears one. Those `withdrawn` lose what was sensed, and keep a choice."""
    conditions = weather.conditions_at(place) if place else None
    now = timezone.now()
    sensed: dict[str, str | None] = dict.fromkeys(withdrawn)
    if conditions:
        sensed |= _from_weather(conditions, {**stated_context(user, now), **chosen})
    if zone:
        sensed |= _from_zone(zone, user.zone, now)
    sensed |= {
        SENSORS[name].dimension: SENSORS[name].bucket(value) for name, value in (readings or {}).items()
    }
    # In this order: a reading that follows a clearing at the same instant hands back to the sensor.
    rows = [
        *((name, value, False) for name, value in chosen.items()),
        *((name, value, True) for name, value in sensed.items() if not chosen.get(name)),
    ]
    if rows:
        ContextStatement.objects.bulk_create(
            ContextStatement(user=user, dimension=name, value=value or "", sensed=is_sensed, stated_at=now)
            for name, value, is_sensed in rows
        )
        announcements.context_changed(user.pk)


def clear(*, user: User) -> None:
    """Clear what is set. The other dimensions are left open to sensors."""
    state(user=user, chosen=dict.fromkeys(stated_context(user, timezone.now())))


def _from_weather(conditions: Conditions, held: Mapping[str, str | None]) -> dict[str, str | None]:
    # The sky says nothing of a room with lamps and curtains.
    light = None if held.get("location") == "indoor" else conditions.daylight
    sensed = {"weather": conditions.weather, "light": light}
    for name, margin in MARGINS.items():
        sensor, reading = SENSORS[name], getattr(conditions, name)
        if reading is not None:
            near = sensor.bucket(reading - margin), sensor.bucket(reading + margin)
            before = held.get(sensor.dimension)
            sensed[sensor.dimension] = before if before in near else sensor.bucket(reading)
    return sensed


def _from_zone(zone: ZoneInfo, home: ZoneInfo, now: datetime) -> dict[str, str | None]:
    """Where the two clocks agree, the dimension is left to the account's."""
    there, at_home = (SCHEMA.decode(with_clock(0, now, each)) for each in (zone, home))
    return {name: None if value == at_home[name] else value for name, value in there.items()}
