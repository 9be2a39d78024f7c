"""`date_fabrication` and `inconsistent_date`: are the memory's dates the ones that were said?"""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from errata.processors.verification.dates import DatePhrase
from errata.processors.verification.dates.days import Period, during
from errata.processors.verification.memory import Entity, Memory, period_of, text_in
from errata.processors.verification.result import Finding, Words, quoted
from errata.processors.verification.words import fold, word_set, words_of

_THE_PRESENT = re.compile(r"\b(?:now|just|currently|at the moment|at present)\b", re.IGNORECASE)
_PLANS = word_set("plan plans goal task todo reminder appointment intention intent deadline schedule")
_ARRANGING = re.compile(
    r"\b(?:book|schedul|reschedul|reserv|plann|arrang|postpon|push|promis|agree|invit|expir|deadline|remind"
    r"|decid|confirm|delay|extend|announc|ask|ticket|appointment|heard|learn|said|told)\w*"
    r"|\b(?:for|until|till|by|due|to|is|are|starts|ends|opens|leaves)\s*$",
    re.IGNORECASE,
)


class StatedDate(NamedTuple):
    """A date that the memory commits to, with the phrases of the input that it may rest on."""

    period: Period
    words: Words
    sources: list[DatePhrase]


def check_dates(memory: Memory) -> Iterator[Finding]:
    stated = list(_stated_dates(memory))
    findings = [finding for one in stated if (finding := _judge(one, memory))]
    yield from findings or _disagreements(stated, memory)


def certain_date(phrases: list[DatePhrase]) -> date | None:
    """The day meant, where the phrases name one and nobody could read them another way."""
    readings = {phrase.reading for phrase in phrases}
    return phrases[0].reading.value if len(readings) == 1 and phrases[0].reading.certain else None


def phrases_behind(entity: Entity, memory: Memory) -> list[DatePhrase]:
    value = fold(entity.value)
    return [p for p in memory.dates if value in fold(p.text) or fold(p.text) in value] or memory.dates


def _stated_dates(memory: Memory) -> Iterator[StatedDate]:
    if period := period_of(value := memory.output.get("resolved_date")):
        yield StatedDate(period, Words.whole("output.resolved_date", value), memory.dates)
    for entity in memory.entities:
        key, text = ("resolved_value", entity.resolved) if entity.resolved else ("value", entity.value)
        if entity.is_date and (period := period_of(text)) and text not in memory.text:
            yield StatedDate(period, entity.words(key), phrases_behind(entity, memory))
    for field, text in memory.restatements():
        for phrase in memory.dates_in(text):
            day = phrase.reading.value
            if day and phrase.reading.certain and fold(phrase.text) not in fold(memory.text):
                yield StatedDate(
                    (day, day), Words.within(field, text, phrase.start, phrase.end), memory.dates
                )


def _judge(stated: StatedDate, memory: Memory) -> Finding | None:
    (first, last), today = stated.period, memory.said_at.date()
    claim = f"{stated.words.field.removeprefix('output.')} is {stated.words.quote}"
    fitting = [p for p in stated.sources if p.reading.overlaps(during(stated.period))]
    if fitting:
        if first <= today or any(_is_a_plan(phrase, memory) for phrase in fitting):
            return None
        message = f"{claim}, which is still to come, but the input tells of the past."
        return Finding("inconsistent_date", message, memory.said(fitting[0].start, fitting[0].end), 0.8)
    if definite := [phrase for phrase in stated.sources if phrase.reading.value]:
        phrase = definite[0]
        message = f"{claim}, but {quoted(phrase.text)}, said on {today:%A} {today}, is {_meaning(phrase)}."
        return Finding("inconsistent_date", message, memory.said(phrase.start, phrase.end))
    if stated.sources:
        phrase = stated.sources[0]
        message = f"{claim}, but {quoted(phrase.text)} names no day. Leave the date out."
        return Finding("date_fabrication", message, memory.said(phrase.start, phrase.end), 0.95)
    if first <= today <= last and _THE_PRESENT.search(memory.text):
        return None
    return Finding("date_fabrication", f"{claim}, but the input gives no date.", stated.words, 0.9)


def _is_a_plan(phrase: DatePhrase, memory: Memory) -> bool:
    """ "I booked it for Friday" is in the past tense and looks ahead all the same."""
    before = memory.text[max(0, phrase.start - 200) : phrase.start]
    return (
        phrase.tense != "past"
        or not _PLANS.isdisjoint(words_of(text_in(memory.output, "category")))
        or bool(_ARRANGING.search(before))
        or phrase.text.lower().startswith(("tomorrow", "next", "this coming", "in "))
    )


def _meaning(phrase: DatePhrase) -> str:
    periods = dict.fromkeys(phrase.reading.periods)
    return " or ".join(str(first) if first == last else f"{first} to {last}" for first, last in periods)


def _disagreements(stated: list[StatedDate], memory: Memory) -> Iterator[Finding]:
    """Each may fit "last week", but one phrase can't be two days."""
    days = [one for one in stated if one.period[0] == one.period[1]]
    other = next((one for one in days if one.period != days[0].period), None)
    if other and len(memory.dates) == 1:
        message = f"{quoted(memory.dates[0].text)} is dated both {days[0].period[0]} and {other.period[0]}."
        yield Finding("inconsistent_date", message, other.words)
