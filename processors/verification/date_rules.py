"""`date_fabrication` and `inconsistent_date`: are the memory's dates the ones that were said?"""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from errata.processors.verification.dates import DatePhrase
from errata.processors.verification.dates.days import ANY_DAY, Reading, during
from errata.processors.verification.memory import Entity, Memory, period_of, text_in
from errata.processors.verification.result import Finding, Words, quoted
from errata.processors.verification.words import content_stems, spaced, word_set, words_of

_THE_PRESENT = re.compile(
    r"\b(?:now|currently|at the moment|at present|just(?! (?:love|like|hate|want|need|think|an?)\b))\b",
    re.IGNORECASE,
)
_PLANS = word_set("plan plans goal task todo reminder appointment intention intent deadline schedule")
_ARRANGING = re.compile(
    r"\b(?:book|schedul|reschedul|reserv|plann|arrang|postpon|push|promis|agree|invit|expir|deadline|remind"
    r"|decid|confirm|delay|extend|announc|ask|ticket|appointment|heard|learn|said|told"
    r"|signed up|regist|enrol|appl(?:y|ied))\w*"
    r"|\b(?:for|until|till|by|due|to)(?: [\d:.]+ ?[ap]m(?: on)?)?\s*$"
    r"|\b(?:is|are|starts|begins|ends|opens|closes|leaves|arrives|comes?)(?: on| in| at)?\s*$",
    re.IGNORECASE,
)


class StatedDate(NamedTuple):
    """A date that the memory commits to, with the phrases of the input that it may rest on."""

    reading: Reading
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
    """Those that the entity quotes. One that is only a date, such as 2026-02-26, may rest on any."""
    value = spaced(entity.value)
    quotes = [phrase for phrase, words in memory.spaced_dates if value in words or words in value]
    return quotes or (memory.dates if period_of(entity.value) else [])


def _stated_dates(memory: Memory) -> Iterator[StatedDate]:
    if period := period_of(value := memory.output.get("resolved_date")):
        yield StatedDate(during(period), Words.whole("output.resolved_date", value), memory.dates)
    for entity in memory.entities:
        key, text = ("resolved_value", entity.resolved) if entity.resolved else ("value", entity.value)
        if entity.is_date and (period := period_of(text)) and text not in memory.text:
            yield StatedDate(
                during(period), entity.words(key), phrases_behind(entity, memory) or memory.dates
            )
    for field, text in memory.restatements():
        for phrase in _new_dates(text, memory):
            yield StatedDate(
                phrase.reading, Words.within(field, text, phrase.start, phrase.end), memory.dates
            )


def _new_dates(restatement: str, memory: Memory) -> Iterator[DatePhrase]:
    """Those in words that aren't the input's. "As of" today only dates the memory itself."""
    said, stems, today = spaced(memory.text), content_stems(memory.text), memory.said_at.date()
    for phrase in memory.dates_in(restatement):
        reading = phrase.reading
        is_said = spaced(phrase.text) in said if reading.certain else content_stems(phrase.text) <= stems
        is_a_stamp = restatement.endswith(("As of ", "as of "), 0, phrase.start) and reading.allows(today)
        if reading.value and reading.periods != ANY_DAY and not (is_said or is_a_stamp):
            yield phrase


def _judge(stated: StatedDate, memory: Memory) -> Finding | None:
    (first, last), today = min(stated.reading.periods), memory.said_at.date()
    claim = f"{stated.words.field.removeprefix('output.')} is {stated.words.quote}"
    fitting = [p for p in stated.sources if p.reading.overlaps(stated.reading)]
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
    """Each may fit "last week", but one phrase can't be two days. Two in one field are a span's ends."""
    days = [(one.reading.value, one.words) for one in stated if one.reading.certain]
    by_field = {(day, words.field.split(".")[1]) for day, words in days}
    if len(memory.dates) != 1 or len(by_field) > len({field for _, field in by_field}):
        return
    for day, words in days:
        if day != days[0][0]:
            message = f"{quoted(memory.dates[0].text)} is dated both {days[0][0]} and {day}."
            yield Finding("inconsistent_date", message, words)
            return
