"""The parts of a text that paraphrase leaves alone: its numbers and its names."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from math import inf
from typing import NamedTuple

from errata.processors.verification.dates.vocabulary import MONTHS, ORDINALS, SMALL_NUMBERS, TENS, WEEKDAYS
from errata.processors.verification.meanings import other_names
from errata.processors.verification.words import FUNCTION_WORDS, Word, find_words, stem, word_set

_CARDINALS = SMALL_NUMBERS | TENS
_SPELLED = _CARDINALS | ORDINALS | {"dozen": 12, "twice": 2, "both": 2, "pair": 2, "single": 1}
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_MORE_THAN_A_NUMBER = word_set("one first second oh single both pair")
_FIGURES = re.compile(r"\d{1,3}(?:,\d{3}){1,6}(?:\.\d+)?|\d{1,20}(?:\.\d{1,20})?")
_LIST_MARK = re.compile(r"(?:^|\n)\s*\(?\d\d?[.)]\s")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n*#•)-])[\s\"“'(\[]*$")
_SMALL_IN_A_HEADLINE = word_set("a an the and or of in on at to for from by with about")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_CLOCK = re.compile(r"\b(\d\d?)(:\d\d)? ?pm\b|\b(1[3-9]|2[0-3])(:\d\d)\b", re.IGNORECASE)
TITLES = word_set("mr mrs ms miss dr prof sir st inc ltd llc co corp gmbh")


class Number(NamedTuple):
    value: str
    start: int
    end: int
    firm: bool
    """False for words such as "one" and "second", which often count nothing."""


def find_numbers(text: str) -> Iterator[Number]:
    """ "1,200", "1200.00", "1.2 thousand" and "a thousand two hundred" have one value."""
    marks = {match.end() - 2 for match in _LIST_MARK.finditer(text)}
    words, at = find_words(text), 0
    texts = [*(word.text for word in words), "", ""]
    while at < len(words):
        word = words[at]
        value, after = _number_at(texts, at)
        if value is not None:
            is_firm = word.text not in _MORE_THAN_A_NUMBER and word.end not in marks
            yield Number(f"{value.normalize():f}", word.start, words[after - 1].end, is_firm)
        elif word.text[:1].isdigit():
            yield Number(word.text.removesuffix(":00"), word.start, word.end, firm=True)
        at = after


def _number_at(words: list[str], at: int) -> tuple[Decimal | None, int]:
    """Its value, and the position after its last word. `words` ends in blanks, so that it can look ahead."""
    if _FIGURES.fullmatch(words[at]):
        scale = _SCALES.get(words[at + 1], 1)
        return Decimal(words[at].replace(",", "")) * scale, at + 1 + (scale > 1)
    if words[at] not in _SPELLED and not (words[at] == "a" and words[at + 1] in _SCALES):
        return None, at + 1
    value, at = _under_a_thousand(words, at)
    total, last_scale = 0, inf
    while (scale := _SCALES.get(words[at], 1)) > 1 and scale < last_scale:
        total, value, last_scale, at = total + value * scale, 0, scale, at + 1
        rest = at + (words[at] == "and")
        if words[rest] in _CARDINALS:
            more, after = _under_a_thousand(words, rest)
            if _SCALES.get(words[after], 1) < scale:  # "two thousand and three thousand" is two numbers
                value, at = more, after
    return Decimal(total + value), at


def _under_a_thousand(words: list[str], at: int) -> tuple[int, int]:
    value, at = _under_a_hundred(words, at)
    if words[at] != "hundred":
        return value, at
    rest = at + 1 + (words[at + 1] == "and")
    more, after = _under_a_hundred(words, rest)
    goes_on = words[rest] in _CARDINALS and words[after] != "hundred"
    return (100 * value + more, after) if goes_on else (100 * value, at + 1)


def _under_a_hundred(words: list[str], at: int) -> tuple[int, int]:
    ones = _SPELLED.get(words[at + 1], 0) if words[at] in TENS else 0
    return (TENS[words[at]] + ones, at + 2) if 0 < ones < 10 else (_SPELLED.get(words[at], 1), at + 1)


def find_names(text: str) -> list[Word]:
    """Words with a capital that their place doesn't explain, "iPhone" among them. A headline has none."""
    words = [
        word for word in find_words(text) if word.text not in _SMALL_IN_A_HEADLINE and word.text.isalpha()
    ]
    capitalised = [word for word in words if any(map(str.isupper, text[word.start : word.start + 2]))]
    if len(capitalised) == len(words):
        return []
    return [
        word
        for word in capitalised
        if len(word.text) > 1
        and word.text not in TITLES
        and word.text not in FUNCTION_WORDS
        and not _OPENS_A_SENTENCE.search(text[max(0, word.start - 6) : word.start])
    ]


def is_calendar_word(word: str) -> bool:
    return word in MONTHS or word.removesuffix("s") in WEEKDAYS


def _on_the_other_clock(text: str) -> Iterator[str]:
    """ "3pm" is also 15:00, and "15:30" also 3:30."""
    for hour, minutes, late_hour, late_minutes in _CLOCK.findall(text):
        time = f"{int(hour) % 12 + 12}{minutes}" if hour else f"{int(late_hour) - 12}{late_minutes}"
        yield time.removesuffix(":00")


class Mentions:
    """What a text mentions, allowing for endings, initials and words run together."""

    def __init__(self, text: str) -> None:
        found = find_words(text)
        words = [word.text for word in found]
        self.words = set(words)
        self.stems = {stem(word) for word in self.words}
        self.stems |= {name for sign, name in (_CURRENCIES | {"%": "percent"}).items() if sign in text}
        self.numbers = {number.value for number in find_numbers(text)} | {w for w in words if w.isdigit()}
        self.numbers.update(_on_the_other_clock(text), ["12"] if self.words & {"noon", "midnight"} else [])
        self._joined = {first + second for first, second in pairwise(words)}
        self._initials = "".join(
            word.text[:1] if text[word.start].isupper() else "" if word.text in ("of", "and") else " "
            for word in found
        )
        self._calendar = {(MONTHS.get(word), WEEKDAYS.get(word)) for word in self.words} - {(None, None)}

    def __contains__(self, word: str) -> bool:
        return (
            stem(word) in self.stems
            or not self.stems.isdisjoint(other_names(word))
            or word in self._joined
            or word in self.numbers
            or (MONTHS.get(word), WEEKDAYS.get(word)) in self._calendar
        )

    @property
    def currencies(self) -> set[str]:
        return {name for name in _CURRENCIES.values() if name in self}

    def has_initials(self, word: str) -> bool:
        return 2 <= len(word) <= 5 and word in self._initials
