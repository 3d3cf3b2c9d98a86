"""Contexts between the database, the clock and the engine.

A stated context is stored as text, `activity=working,mood=calm`, which outlives any change to the
engine's codes. Month, time and day are not stored unless stated, so a corrected zone corrects history.
"""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from django.core.exceptions import ValidationError

from .engine.arrays import Longs
from .engine.context import SCHEMA, Context, ContextError, from_clock, overlay
from .engine.log import DAY

NO_OFFSET = -(2**31)  # stands for None in arrays


def pack(context: Context) -> str:
    return ",".join(f"{dimension}={value}" for dimension, value in sorted(context.items()))


def unpack(text: str) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in text.split(",") if pair)


@lru_cache(maxsize=65_536)
def code(text: str) -> int:
    return SCHEMA.encode(unpack(text))


def validate_packed(text: str) -> None:
    try:
        clean = pack(
            {name.strip(): SCHEMA.clean(name.strip(), value) for name, value in unpack(text).items()}
        )
    except ContextError as error:
        raise ValidationError(str(error)) from None
    if clean != text:
        raise ValidationError(f"Write it as {clean}")


def _offset(at: datetime) -> float:
    return (at.utcoffset() or timedelta()).total_seconds()


def zone_offsets(zone: ZoneInfo, times: Longs) -> Longs:
    """The zone's distance from UTC, in seconds, at each time."""

    def offsets_at(moments: Longs) -> Longs:
        return np.array([_offset(datetime.fromtimestamp(at, zone)) for at in moments.tolist()], np.int64)

    # Only on a day when the clocks change does each time need looking up.
    days, day_of = np.unique(times // DAY, return_inverse=True)
    offsets = offsets_at(days * DAY)[day_of]
    changing = offsets != offsets_at((days + 1) * DAY)[day_of]
    offsets[changing] = offsets_at(times[changing])
    return offsets


def with_clock(stated: int, at: datetime, zone: ZoneInfo, utc_offset: int | None = None) -> int:
    """The whole context of one moment: what was stated, and the rest from the local time."""
    local = at.timestamp() + (_offset(at.astimezone(zone)) if utc_offset is None else utc_offset)
    return overlay(stated, int(from_clock(np.array([local], np.int64))[0]))
