"""The parts of a text that paraphrase leaves alone: its numbers and its names."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from errata.processors.verification.dates.vocabulary import MONTHS, ORDINALS, SMALL_NUMBERS, TENS, WEEKDAYS
from errata.processors.verification.meanings import other_names
from errata.processors.verification.words import FUNCTION_WORDS, Word, find_words, stem, word_set

_SPELLED = SMALL_NUMBERS | TENS | ORDINALS | {"dozen": 12, "twice": 2, "both": 2, "single": 1}
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_MORE_THAN_A_NUMBER = word_set("one first second oh single both")
_FIGURES = re.compile(r"\d{1,3}(?:,\d{3}){1,6}(?:\.\d+)?|\d{1,20}(?:\.\d{1,20})?")
_LIST_MARK = re.compile(r"(?:^|\n)\s*\(?\d\d?[.)]\s")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n*#•)-])[\s\"“'(\[]*$")
_SMALL_IN_A_HEADLINE = word_set("a an the and or of in on at to for from by with about")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
TITLES = word_set("mr mrs ms miss dr prof sir st inc ltd llc co corp gmbh")


class Number(NamedTuple):
    value: str
    start: int
    end: int
    firm: bool
    """False for words such as "one" and "second", which often count nothing."""


def find_numbers(text: str) -> Iterator[Number]:
    """ "1,200", "1200.00" and "1.2 thousand" have one value."""
    marks = {match.end() - 2 for match in _LIST_MARK.finditer(text)}
    words, at = find_words(text), 0
    while at < len(words):
        word, at = words[at], at + 1
        if _FIGURES.fullmatch(word.text):
            value = Decimal(word.text.replace(",", ""))
        elif word.text in _SPELLED:
            value = Decimal(_SPELLED[word.text])
        else:
            if word.text[0:1].isdigit():
                yield Number(word.text.removesuffix(":00"), word.start, word.end, firm=True)
            continue
        if word.text in TENS and at < len(words) and 0 < _SPELLED.get(words[at].text, 0) < 10:
            value, at = value + _SPELLED[words[at].text], at + 1
        if at < len(words) and words[at].text in _SCALES:
            value, at = value * _SCALES[words[at].text], at + 1
        is_firm = word.text not in _MORE_THAN_A_NUMBER and word.end not in marks
        yield Number(f"{value.normalize():f}", word.start, words[at - 1].end, is_firm)


def find_names(text: str) -> list[Word]:
    """Words with a capital that their place doesn't explain. A headline has none."""
    words = [
        word for word in find_words(text) if word.text not in _SMALL_IN_A_HEADLINE and word.text.isalpha()
    ]
    capitalised = [word for word in words if text[word.start].isupper()]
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


class Mentions:
    """What a text mentions, allowing for endings, initials and words run together."""

    def __init__(self, text: str) -> None:
        found = find_words(text)
        words = [word.text for word in found]
        self.words = set(words)
        self.stems = {stem(word) for word in self.words}
        self.stems |= {name for sign, name in _CURRENCIES.items() if sign in text}
        self.numbers = {number.value for number in find_numbers(text)} | {w for w in words if w.isdigit()}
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
