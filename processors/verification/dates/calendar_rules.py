"""Phrases that name their place in the calendar: "3 May 2025", "Friday the 22nd", "last Easter"."""

from contextlib import suppress
from datetime import date

from errata.processors.verification.dates import days
from errata.processors.verification.dates.days import Now, Reading, during, one_of, single
from errata.processors.verification.dates.holidays import InYear
from errata.processors.verification.dates.parser import GRAMMAR
from errata.processors.verification.dates.parts import Tokens, count, counts_something, word_at
from errata.processors.verification.dates.vocabulary import ALSO_ORDINARY_WORDS, MONTHS
from errata.processors.verification.words import word_set

rule = GRAMMAR.rule

_BEFORE_A_TIME = word_set(
    "in on since until till by from for during of around before after through to between"
)
_AFTER_A_DAY = word_set("at and i we he she they to for in with so but or then when because is was")
_BEFORE_A_SPOKEN_YEAR = word_set("from until till before after during")
_BEFORE_A_VERSION = word_set("version release build python node ip upgraded v rev")


def _after_preposition(tokens: Tokens, start: int, end: int) -> bool:
    return word_at(tokens, start - 1) in _BEFORE_A_TIME or end - start == len(tokens)


def _is_no_version(tokens: Tokens, start: int, end: int) -> bool:
    """3.11.12 is a version far more often than a day; 3.11.2012 and "on 3.11.12" are days."""
    text, before = tokens[start].text, word_at(tokens, start - 1)
    parts = text.split(".")
    has_year = any(len(part.strip()) == 4 for part in parts) or all(len(part) == 2 for part in parts)
    return before not in _BEFORE_A_VERSION and (len(parts) == 1 or has_year or before in ("on", "until"))


def _is_no_fraction(tokens: Tokens, start: int, end: int) -> bool:
    before = word_at(tokens, start - 1)
    is_measure = word_at(tokens, end) in ("of", "a", "an", "stars") or counts_something(tokens, end)
    is_led = end - start > 1 or before in _BEFORE_A_TIME or before in ("due", "back", "is", "")
    return is_led and not is_measure and tokens[end - 1].text != "24/7"


def _stands_alone(tokens: Tokens, start: int, end: int) -> bool:
    """ "On the 5th" is a day, and "on the 5th floor" is not."""
    following = word_at(tokens, end)
    is_led = _after_preposition(tokens, start, end) or tokens[end - 1].kind == "ordinal"
    return is_led and (not following or following in _AFTER_A_DAY or tokens[end].kind == "other")


def _is_on_a_day(tokens: Tokens, start: int, end: int) -> bool:
    """Without "the", "on 5th" may be an avenue, and "in 5th" a place in a race."""
    return word_at(tokens, start - 1) == "on" and tokens[start].kind == "ordinal" and end == len(tokens)


def _is_a_month(tokens: Tokens, start: int, end: int) -> bool:
    """April and June are people too, so a month alone needs a word that introduces a time."""
    token, before = tokens[start], word_at(tokens, start - 1)
    is_plain = token.capitalised or token.text not in ALSO_ORDINARY_WORDS
    return before in ("in", "since", "during") or (is_plain and before in ("until", "till", "before", "of"))


def _has_no_day(tokens: Tokens, start: int, end: int) -> bool:
    """ "30 February 2026" is a mistake, and doesn't mean the month."""
    return not word_at(tokens, start - 1).isdigit()


def _is_a_year(tokens: Tokens, start: int, end: int) -> bool:
    """In "for 2000 stamps" a plural follows."""
    is_figures = tokens[start].kind == "number" and int(tokens[start].text) >= 1900
    is_a_count = word_at(tokens, end).endswith("s") and word_at(tokens, end) not in _AFTER_A_DAY
    before = word_at(tokens, start - 1)
    # In words it may be a price: "for nineteen ninety", "from nineteen ninety to twenty-five".
    is_spoken = end - start > 1 and before in _BEFORE_A_SPOKEN_YEAR and _ends_a_year(tokens, end)
    return (
        before in ("in", "since")
        or is_spoken
        or (is_figures and not is_a_count and _after_preposition(tokens, start, end))
    )


def _ends_a_year(tokens: Tokens, end: int) -> bool:
    return word_at(tokens, end) in {"", *_AFTER_A_DAY} - {"to"}


def _is_a_short_year(tokens: Tokens, start: int, end: int) -> bool:
    """Not "one in fifty", nor "ready in 50"."""
    is_a_share = start >= 2 and any(count(tokens, start - 2))
    is_led = word_at(tokens, start - 1) in ("in", "since") and not is_a_share
    return is_led and _ends_a_year(tokens, end)


def _day_and_month(now: Now, first: str, second: str) -> tuple[int, int]:
    if first in MONTHS:
        return int(second), MONTHS[first]
    if second in MONTHS:
        return int(first), MONTHS[second]
    day, month = (int(first), int(second)) if now.day_first else (int(second), int(first))
    return (month, day) if month > 12 else (day, month)


@rule("FIGURES", only=_is_no_version)
@rule("PACKED")
def in_figures(now: Now, parts: list[str]) -> Reading | None:
    at = next((n for n, part in enumerate(parts) if part.isdigit() and (len(part) == 4 or int(part) > 31)), 2)
    if len(parts[at]) not in (2, 4) or not parts[at].isdigit():
        return None
    year = days.full_year(int(parts[at]), now.today)
    day, month = _day_and_month(
        now._replace(day_first=False) if at == 0 else now, *parts[:at], *parts[at + 1 :]
    )
    return one_of(date(year, month, day)) if 1000 <= year < 2200 else None


@rule("WHICH? WEEKDAY on? FIGURES")
def in_figures_with_weekday(now: Now, which: int | None, weekday: int, parts: list[str]) -> Reading | None:
    return in_figures(now, parts)


@rule("WHICH? WEEKDAY? MONTH the? DAY of|in? YEAR?", "WHICH? WEEKDAY? MONTH the? DAY of SHORT_YEAR")
def month_and_day(
    now: Now, which: int | None, weekday: int | None, month: int, day: int, year: int | None = None
) -> Reading:
    if year is not None:
        return one_of(date(days.full_year(year, now.today), month, day))
    if weekday is None:
        return now.yearly(lambda year: single(date(year, month, day)), which)
    either = now._replace(tense="unknown").yearly(lambda year: single(date(year, month, day)), None)
    return during(*[period for period in either.periods if period[0].weekday() == weekday] or either.periods)


@rule(
    "WHICH? WEEKDAY? the? DAY day? of? MONTH of|in? YEAR?",
    "WHICH? WEEKDAY? the? DAY of? MONTH of|in? SHORT_YEAR",
)
def day_and_month(
    now: Now, which: int | None, weekday: int | None, day: int, month: int, year: int | None
) -> Reading:
    return month_and_day(now, which, weekday, month, day, year)


@rule("YEAR MONTH the? DAY WEEKDAY?")
def year_first(now: Now, year: int, month: int, day: int, weekday: int | None) -> Reading:
    return one_of(date(year, month, day))


@rule("MONTH YEAR the? DAY", only=lambda tokens, _, end: end == len(tokens))
def year_in_the_middle(now: Now, month: int, year: int, day: int) -> Reading:
    return one_of(date(year, month, day))


@rule("MONTH the? DAY SHORT_YEAR")
def short_year_last(now: Now, month: int, day: int, year: int) -> Reading | None:
    """ "May 3, 15" may be a time or a second day, unless it is told as the past."""
    full = days.full_year(year, now.today)
    is_a_year = year > 31 or (now.tense == "past" and full <= now.today.year)
    return one_of(date(full, month, day)) if is_a_year else None


@rule("WHICH? WEEKDAY? PAIR YEAR?", only=_is_no_fraction)
def pair(now: Now, which: int | None, weekday: int | None, parts: list[str], year: int | None) -> Reading:
    return day_and_month(now, which, weekday, *_day_and_month(now, *parts), year)


@rule("MONTH the? DAY of|in? the? WHICH year")
def month_and_day_of_year(now: Now, month: int, day: int, which: int) -> Reading:
    return one_of(date(now.today.year + which, month, day))


@rule("the? DAY of? MONTH of|in? the? WHICH year")
def day_and_month_of_year(now: Now, day: int, month: int, which: int) -> Reading:
    return month_and_day_of_year(now, month, day, which)


@rule("the? DAY to|till|until|through|and the? DAY of? MONTH YEAR?")
def run_of_days(now: Now, first: int, last: int, month: int, year: int | None) -> Reading | None:
    starts = month_and_day(now, None, None, month, first, year).periods
    return during(*((start, start.replace(day=last)) for start, _ in starts)) if first < last else None


@rule("MONTH DAY to|till|until|through|and DAY YEAR?")
def month_and_run_of_days(now: Now, month: int, first: int, last: int, year: int | None) -> Reading | None:
    return run_of_days(now, first, last, month, year)


def _in_months_around(now: Now, day: int, reach: int) -> list[date]:
    found = []
    for months in sorted(range(-reach, reach + 1), key=abs):
        with suppress(ValueError):
            found.append(days.shift(now.today, months).replace(day=day))
    return found


@rule("WHICH? WEEKDAY the? DAY", only=lambda tokens, _, end: not counts_something(tokens, end))
def weekday_and_day(now: Now, which: int | None, weekday: int, day: int) -> Reading | None:
    fitting = [found for found in _in_months_around(now, day, 3) if found.weekday() == weekday]
    way = which or {"past": -1, "future": 1}.get(now.tense, 0)
    fitting.sort(key=lambda found: (found - now.today).days * way < 0)
    return one_of(*fitting) if fitting else None


@rule("the ORDINAL", only=_stands_alone)
@rule("ORDINAL", only=_is_on_a_day)
def day_alone(now: Now, day: int) -> Reading:
    return now.nearest(map(single, _in_months_around(now, day, 2)))


@rule("the? DAY day? of|in the? WHICH month", "the? ORDINAL WHICH month", "the? ORDINAL of the month WHICH?")
def day_of_month(now: Now, day: int, which: int | None) -> Reading:
    return day_alone(now, day) if which is None else one_of(days.shift(now.today, which).replace(day=day))


@rule("WHICH month on? the? DAY")
def month_then_day(now: Now, which: int, day: int) -> Reading:
    return day_of_month(now, day, which)


@rule("the? ORDINAL WEEKDAY of|in the? WHICH? month", "the? ORDINAL WEEKDAY")
def nth_weekday_nearby(now: Now, nth: int, weekday: int, which: int | None = None) -> Reading:
    month = days.shift(now.today, which or 0)
    return one_of(days.nth_weekday(month.year, month.month, weekday, nth))


@rule("the? last WEEKDAY of|in the? WHICH? month")
def last_weekday_nearby(now: Now, weekday: int, which: int | None) -> Reading:
    return nth_weekday_nearby(now, -1, weekday, which)


@rule("the? ORDINAL WEEKDAY of|in MONTH of|in? YEAR?")
def nth_weekday(now: Now, nth: int, weekday: int, month: int, year: int | None) -> Reading:
    return holiday(now, None, lambda year: days.nth_weekday(year, month, weekday, nth), year)


@rule("the? last WEEKDAY of|in MONTH of|in? YEAR?")
def last_weekday(now: Now, weekday: int, month: int, year: int | None) -> Reading:
    return nth_weekday(now, -1, weekday, month, year)


@rule("WHICH? HOLIDAY of|in? YEAR?")
def holiday(now: Now, which: int | None, in_year: InYear, year: int | None) -> Reading:
    return one_of(in_year(year)) if year else now.yearly(lambda year: single(in_year(year)), which)


@rule("HOLIDAY of|in? the? WHICH year")
def holiday_of_year(now: Now, in_year: InYear, which: int) -> Reading:
    return one_of(in_year(now.today.year + which))


@rule("MONTH", only=_is_a_month)
@rule("MONTH of|in? YEAR", only=_has_no_day)
def whole_month(now: Now, month: int, year: int | None = None) -> Reading:
    return during(days.months_from(year, month)) if year else which_month(now, None, month)


@rule("YEAR_MONTH", only=lambda tokens, start, _: word_at(tokens, start - 1) not in _BEFORE_A_VERSION)
def month_in_figures(now: Now, parts: list[str]) -> Reading:
    month, year = sorted(map(int, parts))
    return whole_month(now, month, year)


@rule("q COUNT", only=_after_preposition)
@rule("q COUNT of? YEAR", "the? ORDINAL quarter of|in? YEAR")
def quarter(now: Now, nth: int, year: int | None = None) -> Reading:
    def in_year(year: int) -> days.Period:
        return days.months_from(year, 3 * nth - 2, 3)

    return during(in_year(year)) if year else now.yearly(in_year, None)


@rule("WHICH MONTH", only=lambda tokens, _, end: tokens[end - 1].capitalised or tokens[end - 1].text != "may")
def which_month(now: Now, which: int | None, month: int) -> Reading:
    return now.yearly(lambda year: days.months_from(year, month), which)


@rule("MONTH of? WHICH year")
def month_of_year(now: Now, month: int, which: int) -> Reading:
    return whole_month(now, month, now.today.year + which)


@rule("SEASON of? YEAR", "in|over|during the? SEASON of? YEAR")
def season_of_year(now: Now, first_month: int, year: int) -> Reading:
    """Seasons differ by hemisphere and by definition, so the whole year is allowed."""
    return during(days.months_from(year, first_month, 3), days.months_from(year, 1, 12))


@rule("WHICH SEASON")
def which_season(now: Now, which: int | None, first_month: int) -> Reading:
    return now.yearly(lambda year: days.months_from(year, first_month, 4), which)


@rule("in|over|during the? SEASON")
def season(now: Now, first_month: int) -> Reading:
    return which_season(now, None, first_month)


@rule("YEAR", only=_is_a_year)
@rule("the? year YEAR")
def whole_year(now: Now, year: int) -> Reading:
    return during(days.months_from(year, 1, 12))


@rule("SHORT_YEAR", only=_is_a_short_year)
def short_year_alone(now: Now, year: int) -> Reading | None:
    """From 10 to 49 it is more often minutes, or a score."""
    is_a_year = now.tense == "past" and not 10 <= year < 50
    return whole_year(now, days.full_year(year, now.today)) if is_a_year else None


@rule("MONTH SHORT_YEAR", only=_has_no_day)
def month_and_short_year(now: Now, month: int, year: int) -> Reading | None:
    return month_of_short_year(now, month, year) if year > 31 else None


@rule("MONTH of SHORT_YEAR", only=_has_no_day)
def month_of_short_year(now: Now, month: int, year: int) -> Reading:
    return whole_month(now, month, days.full_year(year, now.today))


@rule("HOLIDAY of? SHORT_YEAR")
def holiday_and_short_year(now: Now, in_year: InYear, year: int) -> Reading | None:
    return one_of(in_year(days.full_year(year, now.today))) if not 10 <= year <= 31 else None


@rule("SEASON of SHORT_YEAR", "in|over|during the? SEASON of SHORT_YEAR")
def season_of_short_year(now: Now, first_month: int, year: int) -> Reading:
    return season_of_year(now, first_month, days.full_year(year, now.today))
