"""Where things go in the charts. Figures leave as text, which a template writes far faster than numbers."""

from calendar import day_name
from datetime import date
from itertools import pairwise
from math import ceil
from statistics import median
from typing import Any, NamedTuple

from django.utils.dateformat import format as format_date

from recommender.engine.portrait import Step
from recommender.selectors.portraits import Ranked, Timeline, Trend

SHADES = 6  # as many as listening.css has, besides that for no plays
MOST_TICKS = 5
THINNEST_STEP = 0.1  # of the usual plays
NAMES = {Step.DAY: "D j M Y", Step.WEEK: r"\W\e\e\k \o\f j M Y", Step.MONTH: "F Y", Step.YEAR: "Y"}
TICKS = {Step.DAY: "j M", Step.WEEK: "j M", Step.MONTH: "M ’y", Step.YEAR: "Y"}


class Week(NamedTuple):
    days: list[tuple[str, list[tuple[str, str]]]]  # each one's name, and each hour's shade and plays
    peak: str


def week(plays: list[list[int]]) -> Week:
    most = max(map(max, plays))
    days = [
        (day_name[day], [(str(ceil(SHADES * count / (most or 1))), f"{count:,}") for count in hours])
        for day, hours in enumerate(plays)
    ]
    day = next(day for day, hours in enumerate(plays) if most in hours)
    hour = plays[day].index(most)
    return Week(days, f"{day_name[day]}s from {hour}:00 to {hour + 1}:00")


def bars(ranking: list[Ranked[Any]]) -> list[tuple[Any, str, str]]:
    """Each item, its plays, and the length of its bar."""
    return [(item, f"{plays:,}", f"{plays / ranking[0].plays:.1%}") for item, plays in ranking]


class Column(NamedTuple):
    name: str
    plays: str
    left: str
    height: str


class Ridge(NamedTuple):
    name: str
    line: str  # a path in a box of 100 by 100
    area: str
    shares: list[str]
    first_half: str
    second_half: str


class Chronicle:
    """Plays in each step of a timeline, and the share that some tags or artists have of them."""

    def __init__(self, timeline: Timeline, trends: list[Trend]) -> None:
        plays, count = timeline.plays, len(timeline.plays)
        self._middles = [100 * (step + 0.5) / count for step in range(count)]
        most, width = max(plays, default=0) or 1, min(80 / (count or 1), 12)
        self.width = f"{width:.2f}%"
        self.columns = [
            Column(_named(day, NAMES, timeline), f"{n:,}", f"{middle - width / 2:.2f}%", f"{n / most:.1%}")
            for day, n, middle in zip(timeline.starts, plays, self._middles, strict=True)
        ]
        self.peak = self.columns[plays.index(most)] if any(plays) else None
        every = ceil(count / MOST_TICKS) or 1
        self.ticks = [
            (f"{self._middles[step]:.2f}%", _named(timeline.starts[step], TICKS, timeline))
            for step in range((count - 1) % every // 2 + (every > 2), count, every)
        ]
        # A step with a handful of plays, such as one just begun, would set the scale for all the others.
        fewest = median([n for n in plays if n] or [1]) * THINNEST_STEP
        self._plays = {step: n for step, n in enumerate(plays) if n >= fewest}
        top = max((trend.plays[step] / n for trend in trends for step, n in self._plays.items()), default=0)
        self.ridges = [self._ridge(trend, top or 1) for trend in trends] if len(self._plays) > 1 else []

    @property
    def rows(self) -> list[tuple[Column, list[str]]]:
        return [
            (column, [ridge.shares[step] for ridge in self.ridges])
            for step, column in enumerate(self.columns)
        ]

    def _ridge(self, trend: Trend, top: float) -> Ridge:
        """The line passes over the steps that have no share."""
        shares = {step: trend.plays[step] / n for step, n in self._plays.items()}
        points = [(self._middles[step], 100 - 96 * share / top) for step, share in shares.items()]
        line = "M{:.1f} {:.1f}".format(*points[0]) + "".join(
            f"C{(x0 + x1) / 2:.1f} {y0:.1f} {(x0 + x1) / 2:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"
            for (x0, y0), (x1, y1) in pairwise(points)
        )
        texts = [f"{shares[step]:.0%}" if step in shares else "–" for step in range(len(self.columns))]
        steps = list(shares)
        first, last = (
            sum(trend.plays[step] for step in half) / sum(self._plays[step] for step in half)
            for half in (steps[: len(steps) // 2], steps[len(steps) // 2 :])
        )
        return Ridge(
            trend.name, line, f"{line}V100H{points[0][0]:.1f}z", texts, f"{first:.0%}", f"{last:.0%}"
        )


def _named(day: date, formats: dict[Step, str], timeline: Timeline) -> str:
    return format_date(day, formats[timeline.step])
