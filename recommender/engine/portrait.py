"""The figures that describe a diary: how much was played, when, what, and how that changed."""

from collections.abc import Sequence
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .arrays import Indices, Ints, Longs, Reals, best, sum_by
from .context import FIELD, SCHEMA, within
from .diary import UNTIMED, Diary
from .tally import Tally

THURSDAY = 3  # on which 1970 began


class Period(StrEnum):
    WEEKS = "4-weeks"
    YEAR = "year"
    ALL = "all"


class Step(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


LONGEST_SPANS = {Step.DAY: 35, Step.WEEK: 182, Step.MONTH: 1_461}  # days; a longer one goes by years


class Span(NamedTuple):
    """Days since 1970, both included."""

    first: int
    last: int

    @classmethod
    def of(cls, diary: Diary, period: Period) -> Self | None:
        """It ends with the last play, so that an export that ended years ago still has its four weeks."""
        if not len(hours := diary.hours[diary.hours != UNTIMED]):
            return None
        first, last = int(hours.min()) // 24, int(hours.max()) // 24
        if period == Period.WEEKS:
            first = last - 27
        elif period == Period.YEAR:
            twelve_months = np.datetime64(last, "D").astype("datetime64[M]") - np.timedelta64(11, "M")
            first = max(first, int(twelve_months.astype("datetime64[D]").astype(np.int64)))
        return cls(first, last)

    @property
    def dates(self) -> list[date]:
        return _dates(np.array(self))

    @property
    def step(self) -> Step:
        return next(
            (step for step, most in LONGEST_SPANS.items() if self.last - self.first < most), Step.YEAR
        )

    def steps(self) -> tuple[list[date], Longs]:
        """The day on which each step begins, and the step of each day of the span."""
        days = np.arange(self.first, self.last + 1)
        if self.step == Step.WEEK:
            beginnings = days - (days + THURSDAY) % 7
        else:
            beginnings = days.astype("datetime64[D]").astype(f"datetime64[{self.step[0].upper()}]")
        distinct, steps = np.unique(beginnings, return_inverse=True)
        return _dates(distinct), steps


def _dates(days: Longs) -> list[date]:
    return list(days.astype("datetime64[D]").tolist())


def during(diary: Diary, span: Span | None, period: Period) -> Diary:
    """Totals have no time, so only all time has them."""
    if period == Period.ALL:
        return diary
    return diary.take(np.flatnonzero(diary.hours >= span.first * 24)) if span else Diary()


def in_context(diary: Diary, context: int) -> Diary:
    return diary.take(np.flatnonzero(within(diary.contexts, context))) if context else diary


def contexts_of(diary: Diary) -> dict[str, dict[str, int]]:
    """The plays under each value that has any, by dimension."""
    tally = Tally(diary.contexts, diary.plays.astype(np.float32))
    found = {}
    for name, values in SCHEMA.dimensions.items():
        plays = sum_by(tally.keys >> SCHEMA.shift(name) & FIELD, tally.sums[0], FIELD + 1)[1:].tolist()
        if held := {value: int(count) for value, count in zip(values, plays, strict=False) if count}:
            found[name] = held
    return found


class Labels(NamedTuple):
    """Artists or tags, as pairs: the place of a song among some others, and the id of one that it has."""

    songs: Indices
    ids: Indices

    @classmethod
    def join(cls, parts: Sequence[tuple[Indices, Indices]]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def leaders(self, weights: Reals, count: int) -> dict[int, int]:
        """The labels whose songs weigh most, most first, with their weights."""
        return _leaders(*self.sums(weights), count)

    def sums(self, weights: Reals) -> tuple[Longs, Reals]:
        sums = sum_by(self.ids, weights[self.songs])
        held = np.flatnonzero(sums > 0)
        return held, sums[held]


def _leaders(ids: Indices, sums: Reals, count: int) -> dict[int, int]:
    top = best(sums, count)
    return dict(zip(ids[top].tolist(), sums[top].astype(np.int64).tolist(), strict=True))


class Portrait:
    """Of a diary that is in order of song, and whose timed plays lie within the span."""

    def __init__(self, diary: Diary, span: Span | None) -> None:
        firsts = np.diff(diary.songs, prepend=0) != 0
        song_of, timed = firsts.cumsum() - 1, np.flatnonzero(diary.hours != UNTIMED)
        self.songs: Ints = diary.songs[firsts]
        self.plays = sum_by(song_of, diary.plays.astype(np.float64))  # of each of those songs
        self._span = span or Span(0, -1)
        self._timed_songs = song_of[timed]
        self._hours = diary.hours[timed] - self._span.first * 24  # since the span began
        self.steps, self._step_of_day = self._span.steps()

    def top_songs(self, count: int) -> dict[int, int]:
        return _leaders(self.songs, self.plays, count)

    @cached_property
    def _calendar(self) -> Longs:
        """Day of the span × hour."""
        return np.bincount(self._hours, minlength=24 * len(self._step_of_day)).reshape(-1, 24)

    @cached_property
    def days(self) -> Longs:
        """The plays on each day of the span."""
        days: Longs = self._calendar.sum(axis=1)
        return days

    @property
    def longest_streak(self) -> int:
        """Of days in a row with a play."""
        silent = np.flatnonzero(np.pad(self.days, 1) == 0)
        return int(np.diff(silent).max()) - 1

    @property
    def week(self) -> Longs:
        """Weekday, from Monday × hour."""
        monday = -(self._span.first + THURSDAY) % 7
        return np.array([self._calendar[(monday + day) % 7 :: 7].sum(axis=0) for day in range(7)])

    @property
    def by_step(self) -> Longs:
        return sum_by(self._step_of_day, self.days.astype(np.float64), len(self.steps)).astype(np.int64)

    def by_step_of(self, labels: Labels, wanted: list[int]) -> Longs:
        """Wanted label × step: the plays of songs with it. One pass counts all combinations of the few."""
        bits, kinds = 1 << np.arange(len(wanted)), 1 << len(wanted)
        bit_of = np.zeros(labels.ids.max(initial=0) + 1)
        bit_of[wanted] = bits
        kind_of = sum_by(labels.songs, bit_of[labels.ids], len(self.songs)).astype(np.int64)
        cells = self._step_of_day[self._hours // 24] * kinds + kind_of[self._timed_songs]
        plays = np.bincount(cells, minlength=len(self.steps) * kinds).reshape(-1, kinds)
        found: Longs = (np.arange(kinds) & bits[:, None] > 0) @ plays.T
        return found
