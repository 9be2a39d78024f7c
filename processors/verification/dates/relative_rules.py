"""Phrases that count from the moment of speaking: "yesterday", "next Friday", "a while ago"."""

from datetime import date, timedelta

from errata.processors.verification.dates import days
from errata.processors.verification.dates.days import (
    ANY_DAY,
    VAGUE,
    Now,
    Period,
    Reading,
    during,
    one_of,
    single,
)
from errata.processors.verification.dates.parser import GRAMMAR
from errata.processors.verification.dates.parts import Length, Tokens, word_at
from errata.processors.verification.dates.vocabulary import ALSO_ORDINARY_WORDS, UNITS

rule = GRAMMAR.rule

_TIME_OF_DAY = "morning|afternoon|evening|night"
_UNITS = "day|night|week|month|year|decade|weekend"
_SEVERAL = "few|several|couple|some|many|handful|number"
_MINUTES_A_DAY = 1440


def _ends_the_clause(tokens: Tokens, start: int, end: int) -> bool:
    return word_at(tokens, end) in ("", "i", "we", "and", "but", "at")


def _is_a_weekday(tokens: Tokens, start: int, end: int) -> bool:
    token = tokens[start]
    is_led = word_at(tokens, start - 1) in ("on", "until", "by", "since", "for", "back")
    is_a_title = word_at(tokens, start - 1) == "the" and end < len(tokens) and tokens[end].capitalised
    if is_a_title and word_at(tokens, end) != "i":  # "the Sunday Times"
        return False
    return token.text not in ALSO_ORDINARY_WORDS or (is_led and token.capitalised)


def _is_not_ago(tokens: Tokens, start: int, end: int) -> bool:
    """In "I moved in two weeks ago", the "in" belongs to the verb."""
    return word_at(tokens, end) != "ago"


def _is_not_since(tokens: Tokens, start: int, end: int) -> bool:
    """ "For three years, since 2023" says one thing twice, and counts nothing from 2023."""
    return all(token.text != "since" for token in tokens[start:end])


def _on(offset_days: int, *patterns: str) -> None:
    rule(*patterns)(lambda now: one_of(now.today + timedelta(offset_days)))


_on(0, f"earlier|later? today|tonight {_TIME_OF_DAY}?", "earlier|later? this morning|afternoon|evening|day")
_on(0, "just|right now", "a? moment|moments|minute ago", f"a? {_SEVERAL} of? minute ago")
_on(0, "eod", "by the? end|close of the? day|business")
_on(-1, f"yesterday {_TIME_OF_DAY}?", "last night|evening")
_on(1, f"tomorrow {_TIME_OF_DAY}?")
_on(-2, "the? night before last")


@rule("the? WHICH day", "the? day AGO", only=_ends_the_clause)
@rule("the? next|following day|morning", only=lambda tokens, _, end: word_at(tokens, end) != "of")
def day_in_a_story(now: Now, way: int = 1) -> Reading:
    """ "The next day" may count from any day that the story has reached, so no date is wrong."""
    return Reading(now.today + timedelta(way), ANY_DAY)


def _moved(start: date, length: Length, way: int) -> Reading:
    """ "Two years ago" is as true of any day of that year; "two days ago" is true of one day."""
    day = days.shift(start, way * length.months, way * length.days)
    if length.unit in ("year", "decade"):
        return Reading(day, (days.months_from(day.year, 1, 12), (days.shift(day, -3), days.shift(day, 3))))
    if length.unit == "month":
        nearby = (day - timedelta(7), day + timedelta(7))
        return Reading(day, (days.months_from(day.year, day.month), nearby))
    return one_of(day)


@rule("LENGTH ago|back", "LENGTH before|prior to? now")
def ago(now: Now, length: Length) -> Reading:
    return _moved(now.today, length, -1)


@rule("in? LENGTH from now", "in LENGTH time", "LENGTH hence")
def ahead(now: Now, length: Length) -> Reading:
    return _moved(now.today, length, 1)


def _unless_past(now: Now, reading: Reading) -> Reading:
    """ "I finished it in three days" tells how long, and not when."""
    return reading._replace(value=None) if now.tense == "past" else reading


@rule("in another? LENGTH", "after LENGTH", only=_is_not_ago)
def after(now: Now, length: Length) -> Reading:
    return _unless_past(now, ahead(now, length))


@rule("LENGTH AGO")
def later_in_a_story(now: Now, length: Length, way: int) -> Reading:
    return _moved(now.today, length, way)._replace(periods=ANY_DAY)


@rule("within the? next? LENGTH", "the? next|coming LENGTH")
def within(now: Now, length: Length) -> Reading:
    return during((now.today, days.shift(now.today, length.months, length.days)))


@rule("the? last|past LENGTH")
def in_the_last(now: Now, length: Length) -> Reading:
    return during((days.shift(now.today, -length.months, -length.days), now.today))


@rule("for LENGTH now?", only=_is_not_ago)
def lasting(now: Now, length: Length) -> Reading:
    """It names no day, but "I have lived here for two years" does imply a start."""
    return ago(now, length)._replace(value=None)


@rule("in? LENGTH WAY to? DATE")
@rule("for LENGTH WAY to? DATE", only=_is_not_since)
def counted_from(now: Now, length: Length, way: int, anchor: Reading) -> Reading:
    if anchor.value is None:
        return VAGUE
    months, count = way * length.months, way * length.days
    if anchor.periods == ANY_DAY:
        return anchor._replace(value=days.shift(anchor.value, months, count))
    periods = tuple((days.shift(a, months, count), days.shift(b, months, count)) for a, b in anchor.periods)
    return Reading(days.shift(anchor.value, months, count), periods)


@rule("the? day|night|morning WAY DATE")
def day_beside(now: Now, way: int, anchor: Reading) -> Reading:
    return counted_from(now, Length(0, 1, "day"), way, anchor)


@rule("the week WAY DATE")
def week_beside(now: Now, way: int, anchor: Reading) -> Reading:
    """Any day less than two weeks away is allowed, since it may be the calendar's week."""
    near, far = (counted_from(now, Length(0, count, "day"), way, anchor) for count in (1, 13))
    ends = zip(near.periods, far.periods, strict=True)
    periods = tuple((min(*one, *other), max(*one, *other)) for one, other in ends)
    return counted_from(now, Length(0, 7, "week"), way, anchor)._replace(periods=periods)


@rule("LENGTH ago on? DATE")
def ago_from(now: Now, length: Length, anchor: Reading) -> Reading | None:
    """As in "a week ago yesterday"."""
    is_near = anchor.certain and anchor.value and abs(anchor.value - now.today).days <= 1
    return counted_from(now, length, -1, anchor) if is_near else None


@rule("in COUNT business|working day", "in COUNT workday|weekday", "COUNT business|working day AGO")
def working_days(now: Now, count: int, way: int = 1) -> Reading:
    day = days.shift_working_days(now.today, count * way)
    return Reading(day, ((min(day, now.today), max(day, now.today)),))


@rule("the? next|following business|working day")
def next_working_day(now: Now) -> Reading:
    return working_days(now, 1)


@rule("COUNT hour AGO", "COUNT hour from now")
def hours_away(now: Now, count: int, way: int = 1) -> Reading:
    return minutes_away(now, 60 * count, way)


@rule("COUNT minute AGO", "COUNT minute from now")
def minutes_away(now: Now, count: int, way: int = 1) -> Reading:
    return one_of(now.today + timedelta((now.minute_of_day + way * count) // _MINUTES_A_DAY))


@rule("in COUNT hour", only=_is_not_ago)
def after_hours(now: Now, count: int) -> Reading:
    return after_minutes(now, 60 * count)


@rule("in COUNT minute", only=_is_not_ago)
def after_minutes(now: Now, count: int) -> Reading:
    return _unless_past(now, minutes_away(now, count))


@rule(f"WEEKDAY {_TIME_OF_DAY}?", only=_is_a_weekday)
def bare_weekday(now: Now, weekday: int) -> Reading:
    around = [days.weekday_before(now.today, weekday), days.weekday_after(now.today, weekday)]
    if weekday == now.today.weekday():  # who means today mostly says "today"
        likeliest = {"past": around[0], "future": around[1]}.get(now.tense, now.today)
        return one_of(likeliest, now.today, *around)
    # With no past verb, a weekday is nearly always the one to come: "Dentist on Monday".
    return (now._replace(tense="present") if now.tense == "unknown" else now).nearest(map(single, around))


@rule("every|each other? WEEKDAY")
def habit(now: Now, weekday: int) -> Reading:
    return bare_weekday(now._replace(tense="unknown"), weekday)._replace(value=None)


@rule(f"this? coming|upcoming WEEKDAY {_TIME_OF_DAY}?")
def coming_weekday(now: Now, weekday: int) -> Reading:
    return one_of(days.weekday_after(now.today, weekday))


@rule(f"this? past WEEKDAY {_TIME_OF_DAY}?")
def past_weekday(now: Now, weekday: int) -> Reading:
    return one_of(days.weekday_before(now.today, weekday))


@rule("WEEKDAY WHICH", only=_ends_the_clause)
def weekday_then_which(now: Now, weekday: int, which: int) -> Reading | None:
    """As in "on Monday next"."""
    return which_weekday(now, which, weekday) if which else None


@rule(f"WHICH WEEKDAY {_TIME_OF_DAY}?")
def which_weekday(now: Now, which: int, weekday: int) -> Reading:
    """People really differ over "next Friday": the one of next week, or the next to come."""
    by_week = days.in_week_of(now.today + timedelta(7 * which), weekday)
    before, coming = days.weekday_before(now.today, weekday), days.weekday_after(now.today, weekday)
    if which:
        return one_of(by_week, coming) if which > 0 else one_of(before, by_week)
    if by_week < now.today and now.tense != "past":
        return one_of(coming, by_week) if now.tense == "future" else one_of(by_week, coming)
    return one_of(before, by_week) if by_week > now.today and now.tense == "past" else one_of(by_week)


@rule("WEEKDAY of|in? the? WHICH week")
def weekday_of_week(now: Now, weekday: int, which: int) -> Reading:
    return one_of(days.in_week_of(now.today + timedelta(7 * which), weekday))


@rule("WHICH week on? WEEKDAY")
def week_then_weekday(now: Now, which: int, weekday: int) -> Reading:
    return weekday_of_week(now, weekday, which)


@rule("the? WEEKDAY after next", "WEEKDAY of? the? week after next")
def weekday_after_next(now: Now, weekday: int) -> Reading:
    coming = days.weekday_after(now.today, weekday)
    return one_of(days.in_week_of(now.today + timedelta(14), weekday), coming + timedelta(7))


@rule("COUNT week on WEEKDAY")
def weeks_on(now: Now, count: int, weekday: int) -> Reading:
    return one_of(days.weekday_after(now.today, weekday) + timedelta(7 * count))


@rule("COUNT week DATE", only=lambda tokens, _, end: tokens[end - 1].text in ("today", "tomorrow"))
def weeks_from(now: Now, count: int, anchor: Reading) -> Reading | None:
    """As in "I fly a week today". "I have worked here a week today" tells how long."""
    return counted_from(now, Length(0, 7 * count, "week"), 1, anchor) if now.tense != "past" else None


@rule("WEEKDAY week", only=_ends_the_clause)
def weekday_week(now: Now, weekday: int) -> Reading:
    return weeks_on(now, 1, weekday)


@rule("the? WEEKDAY before last")
def weekday_before_last(now: Now, weekday: int) -> Reading:
    return one_of(days.weekday_before(now.today, weekday) - timedelta(7))


@rule("the? WEEKDAY WAY DATE")
def weekday_beside(now: Now, weekday: int, way: int, anchor: Reading) -> Reading | None:
    step = days.weekday_after if way > 0 else days.weekday_before
    return one_of(*(step(period[way > 0], weekday) for period in anchor.periods)) if anchor.value else None


@rule("COUNT WEEKDAYS from now|today", "COUNT WEEKDAYS AGO")
def weekdays_away(now: Now, count: int, weekday: int, way: int = 1) -> Reading:
    step = days.weekday_after if way > 0 else days.weekday_before
    return one_of(step(now.today, weekday) + timedelta(7 * way * (count - 1)))


@rule("WEEKDAY DATE")
def weekday_near(now: Now, weekday: int, anchor: Reading) -> Reading | None:
    """As in "Monday two weeks from now": that weekday, in the week that the rest reaches."""
    if anchor.value is None:
        return None
    return anchor if anchor.value.weekday() == weekday else one_of(days.in_week_of(anchor.value, weekday))


@rule("in LENGTH on? WEEKDAY", "in? LENGTH from now|today on? WEEKDAY")
def ahead_on_weekday(now: Now, length: Length, weekday: int) -> Reading | None:
    return weekday_near(now, weekday, ahead(now, length))


@rule("LENGTH ago on? WEEKDAY")
def ago_on_weekday(now: Now, length: Length, weekday: int) -> Reading | None:
    return weekday_near(now, weekday, ago(now, length))


def _period(today: date, unit: str, steps: int) -> Period:
    if unit in ("week", "weekend"):
        first, last = days.week_of(today + timedelta(7 * steps))
        return (last - timedelta(1) if unit == "weekend" else first), last
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    start = days.shift(date(today.year, (today.month - 1) // months * months + 1, 1), steps * months)
    return days.months_from(start.year, start.month, months)


@rule("earlier|later? this? WHICH UNIT")
def which_period(now: Now, which: int, unit: str) -> Reading:
    period = _period(now.today, unit, which)
    if unit == "month" and which:
        return Reading(days.shift(now.today, which), (period,))
    if unit == "weekend" and which >= 0:
        return during(period, _period(now.today, unit, which - 1))
    return during(period)


@rule("this day|time WHICH UNIT", "the? same day|time WHICH UNIT")
def same_day_of(now: Now, which: int, unit: str) -> Reading | None:
    """As in "this time last year"."""
    return _moved(now.today, Length(*UNITS[unit], unit), which) if unit in UNITS else None


@rule("the? UNIT before last")
def period_before_last(now: Now, unit: str) -> Reading:
    return during(_period(now.today, unit, -2))


@rule("the? UNIT after next")
def period_after_next(now: Now, unit: str) -> Reading:
    return during(_period(now.today, unit, 2))


@rule("at|over|on|for the weekend")
def the_weekend(now: Now) -> Reading:
    return now.nearest(_period(now.today, "weekend", steps) for steps in (-1, 0, 1))


@rule("the? EDGE of|in? DATE")
def edge_of(now: Now, third: int, whole: Reading) -> Reading | None:
    """The value is where that third of the period starts, or its end. Any day of the period is allowed."""
    if whole.value is None or whole.periods == ANY_DAY:
        return None
    first, last = whole.periods[0]
    return whole._replace(value=first + (last - first) * third // 3)


@rule("the? EDGE of the? UNIT")
def edge_of_this(now: Now, third: int, unit: str) -> Reading | None:
    return edge_of(now, third, during(_period(now.today, unit, 0)))


@rule("the? last|final day of|in DATE")
def last_day_of(now: Now, whole: Reading) -> Reading | None:
    is_a_period = whole.value and whole.periods != ANY_DAY
    return one_of(*(last for _, last in whole.periods)) if is_a_period else None


@rule("the? last|final week|weekend of|in DATE")
def last_week_of(now: Now, whole: Reading) -> Reading | None:
    if not whole.value or whole.periods == ANY_DAY or whole.certain:
        return None
    return during(*((last - timedelta(6), last) for _, last in whole.periods), *whole.periods)


@rule("the? last|final day of the UNIT")
def last_day_of_this(now: Now, unit: str) -> Reading:
    return one_of(_period(now.today, unit, 0)[1])


@rule("the? last|final day of|in MONTH YEAR?")
def last_day_of_month(now: Now, month: int, year: int | None) -> Reading | None:
    whole = edge_of_month(now, 0, month, year)
    return last_day_of(now, whole) if whole else None


@rule("EDGE MONTH YEAR?", "EDGE of|in MONTH YEAR?")
def edge_of_month(now: Now, third: int, month: int, year: int | None) -> Reading | None:
    whole = during(days.months_from(year, month)) if year else None
    return edge_of(now, third, whole or now.yearly(lambda year: days.months_from(year, month), None))


@rule("in? about|around|roughly|approximately|nearly|almost|over DATE", "in about|around|roughly LENGTH")
def roughly(now: Now, exact: Reading | Length) -> Reading | None:
    reading = ahead(now, exact) if isinstance(exact, Length) else exact
    if reading.value is None or reading.periods == ANY_DAY:
        return None
    slack = timedelta(min(max(1, abs(reading.value - now.today).days // 4), 31))
    return reading._replace(periods=tuple((first - slack, last + slack) for first, last in reading.periods))


@rule("sometime|someday in|during|around|on? DATE", "some time|point|day in|during|around|on? DATE")
def sometime(now: Now, when: Reading) -> Reading:
    """ "Sometime on Friday" still names a day. "Sometime next month" names none."""
    is_a_day = all(first == last for first, last in when.periods) or when.value == when.periods[0][1]
    return when if is_a_day else VAGUE


@rule(
    "recently|lately|soon|shortly|eventually|someday|sometime|formerly|previously",
    f"in? a? {_SEVERAL} of? {_UNITS} ago|back|earlier|later",
    f"in|within the? next? a? {_SEVERAL} of? {_UNITS}",
    f"a? {_SEVERAL} of? {_UNITS} from now",
    f"the? last|past|next {_SEVERAL} of? {_UNITS}",
    f"the? coming|recent {_UNITS}",
    f"not? so|that|too? long|ages|forever|awhile|{_UNITS} ago",
    "a|some little|long|short|good? while|time|bit ago|back",
    "in a little? while|bit",
    "the other day|night|week|morning|evening",
    "one of these day",
    "some day|point",
    "in the near|distant past|future",
    "back then",
    "back in the day",
    "before long",
    "sooner or later",
    f"COUNT or|to COUNT {_UNITS} ago|back",
    f"in COUNT or|to COUNT {_UNITS}",
    f"in? COUNT {_UNITS} or two|so ago|back?",
)
@rule("in the past|future", only=_ends_the_clause)
def vague(now: Now, *counts: int) -> Reading:
    return VAGUE
