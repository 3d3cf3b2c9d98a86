"""The values of the statistics endpoints' `range` parameter, as intervals in the user's time zone."""

from datetime import datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

ALL_TIME = "all_time"


class Interval(NamedTuple):
    start: datetime
    end: datetime  # exclusive


class StatsRange(NamedTuple):
    month_count: int  # the length of the calendar period; 0 for a week
    is_current: bool  # False for the last complete period
    bucket_length: relativedelta  # of `listening-activity`
    bucket_format: str


_WEEKDAYS = relativedelta(days=1), "%A %d %B %Y"
_DAYS = relativedelta(days=1), "%d %B %Y"
_MONTHS = relativedelta(months=1), "%B %Y"
RANGES = {
    "this_week": StatsRange(0, True, *_WEEKDAYS),
    "this_month": StatsRange(1, True, *_DAYS),
    "this_year": StatsRange(12, True, *_MONTHS),
    "week": StatsRange(0, False, *_WEEKDAYS),
    "month": StatsRange(1, False, *_DAYS),
    "quarter": StatsRange(3, False, *_DAYS),
    "half_yearly": StatsRange(6, False, *_MONTHS),
    "year": StatsRange(12, False, *_MONTHS),
    ALL_TIME: StatsRange(12, True, relativedelta(years=1), "%Y"),
}


def compute_interval(name: str, now: datetime, period_count: int = 1) -> Interval:
    """Return the last `period_count` periods of the range `name`, in the time zone of `now`."""
    month_count, is_current, *_ = RANGES[name]
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if name == ALL_TIME:
        return Interval(midnight.replace(year=1970, month=1, day=1), now)
    if month_count:
        length = relativedelta(months=month_count)
        current_start = midnight.replace(month=now.month - (now.month - 1) % month_count, day=1)
    else:
        length = relativedelta(weeks=1)
        current_start = midnight - relativedelta(days=now.weekday())
    return Interval(
        current_start - length * (period_count - is_current), now if is_current else current_start
    )


def list_buckets(name: str, interval: Interval) -> list[Interval]:
    """Split `interval` into the days, months or years of the range `name`. The last may extend past it."""
    buckets, start = [], interval.start
    while start < interval.end:
        buckets.append(Interval(start, start + RANGES[name].bucket_length))
        start = buckets[-1].end
    return buckets
