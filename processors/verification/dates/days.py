"""Calendar arithmetic, and what a phrase can mean."""

from calendar import monthrange
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, NamedTuple

Tense = Literal["past", "present", "future", "unknown"]
Period = tuple[date, date]


class Reading(NamedTuple):
    """What a phrase means. Vague words have no value and no periods."""

    value: date | None
    """The likeliest day, or a period's start."""
    periods: tuple[Period, ...] = ()
    """Every stretch of days that a reasonable person could mean, ends included."""

    def allows(self, day: date) -> bool:
        return any(first <= day <= last for first, last in self.periods)

    def overlaps(self, other: "Reading") -> bool:
        return any(a <= d and c <= b for a, b in self.periods for c, d in other.periods)

    @property
    def certain(self) -> bool:
        return set(self.periods) == {(self.value, self.value)}


VAGUE = Reading(None)
ANY_DAY = ((date.min, date.max),)


def one_of(likeliest: date, *others: date) -> Reading:
    return Reading(likeliest, tuple((day, day) for day in (likeliest, *others)))


def during(*periods: Period) -> Reading:
    return Reading(periods[0][0], periods)


class Now(NamedTuple):
    """Where a phrase is counted from, and how its sentence leans."""

    today: date
    tense: Tense = "unknown"
    day_first: bool = False
    minute_of_day: int = 720

    def nearest(self, periods: Iterable[Period]) -> Reading:
        """For words that recur, such as "Monday" or "3 May": the last time, or the next."""
        ordered = sorted(periods)
        before = [period for period in ordered if period[0] <= self.today][-1:]
        after = [period for period in ordered if period[1] >= self.today][:1]
        if self.tense == "future":
            choices = after or before
        elif self.tense == "past":  # "I booked it for Monday" still looks ahead
            choices = before + after
        elif self.tense == "present":  # as in "the exam is on Monday"
            choices = after + before
        else:
            choices = sorted(after + before, key=lambda period: abs(period[0] - self.today))
        if not choices:
            raise ValueError("there is no such day")
        return during(*choices)

    def yearly(self, in_year: Callable[[int], Period], direction: int | None) -> Reading:
        """Something that comes once a year, with "last", "this" or "next" before it, or nothing."""
        periods = []
        for year in range(self.today.year - 4, self.today.year + 5):  # wide enough for 29 February
            with suppress(ValueError):
                periods.append(in_year(year))
        if direction is None or not periods:
            return self.nearest(periods)
        if direction == 0:
            return during(in_year(self.today.year), *self.nearest(periods).periods)
        if direction > 0:
            return during(next(p for p in periods if p[0] > self.today), in_year(self.today.year + 1))
        return during([p for p in periods if p[1] < self.today][-1], in_year(self.today.year - 1))


def shift(day: date, months: int = 0, days: int = 0) -> date:
    """A month after 31 January is the last day of February."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1])) + timedelta(days)


def shift_working_days(day: date, count: int) -> date:
    step = timedelta(1 if count > 0 else -1)
    for _ in range(abs(count)):
        day += step
        while day.weekday() > 4:
            day += step
    return day


def in_week_of(day: date, weekday: int) -> date:
    """Weeks start on Monday."""
    return day + timedelta(weekday - day.weekday())


def weekday_after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday() - 1) % 7 + 1)


def weekday_before(day: date, weekday: int) -> date:
    return day - timedelta((day.weekday() - weekday - 1) % 7 + 1)


def nth_weekday(year: int, month: int, weekday: int, nth: int) -> date:
    """`nth` is -1 for the month's last."""
    first = date(year, month, 1)
    if nth < 0:
        return weekday_before(shift(first, 1), weekday)
    return date(year, month, 1 + (weekday - first.weekday()) % 7 + 7 * (nth - 1))


def week_of(day: date) -> Period:
    return in_week_of(day, 0), in_week_of(day, 6)


def months_from(year: int, month: int, count: int = 1) -> Period:
    first = date(year, month, 1)
    return first, shift(first, count, -1)


def single(day: date) -> Period:
    return day, day


def full_year(year: int, today: date) -> int:
    """Two digits mean the year that is at most 15 years ahead."""
    latest = today.year + 15
    return year if year >= 100 else latest - (latest - year) % 100
