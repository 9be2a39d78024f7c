"""The parts that date phrases are made of. Each yields every (value, end) that it can read at a position."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from errata.processors.verification.dates import vocabulary as words
from errata.processors.verification.dates.holidays import HOLIDAYS, InYear
from errata.processors.verification.dates.tokens import Token
from errata.processors.verification.words import word_set

Tokens = Sequence[Token]
Part = Callable[[Tokens, int], Iterator[tuple[Any, int]]]

_LONGEST_HOLIDAY = max(map(len, HOLIDAYS))
_CENTURIES = words.SMALL_NUMBERS | words.TENS
_AFTER_A_YEAR = word_set("and but so when by in at with for i we he she they")
_MOST_UNITS_IN_A_LENGTH = 4
_COUNTED = re.compile(
    r"(?:day|week|month|year|hour|minute|time|people|dollar|euro|pound|mile|km|kg|m|ms|mb|gb|px|step|line|row"
    r"|user|item|word|unit|point|cup|inch|floor|place|grade|birthday|century|attempt|anniversary|edition"
    r"|street|avenue|calorie|request|page|piece|metre|meter|byte|token|file|copie|percent)s?"
)


class Length(NamedTuple):
    """A stretch of time, with the smallest unit that it was given in."""

    months: int
    days: int
    unit: str

    def plus_half(self) -> "Length":
        """As in "a year and a half"."""
        months, days = words.UNITS[self.unit]
        return Length(self.months + months // 2, self.days + days // 2 + 15 * (months % 2), self.unit)


def word_at(tokens: Tokens, at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def counts_something(tokens: Tokens, end: int) -> bool:
    """Whether the number that ends here is followed by what it counts, as in "2000 miles"."""
    return bool(_COUNTED.fullmatch(word_at(tokens, end)))


def _listed(table: Mapping[str, Any]) -> Part:
    def part(tokens: Tokens, at: int) -> Iterator[tuple[Any, int]]:
        if tokens[at].text in table:
            yield table[tokens[at].text], at + 1

    return part


def _of_kind(kind: str) -> Part:
    def part(tokens: Tokens, at: int) -> Iterator[tuple[list[str], int]]:
        if tokens[at].kind == kind:
            yield re.findall(r"\d+|[a-z]+", tokens[at].text), at + 1

    return part


def _spelled(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    """A number under 100, in words."""
    word = word_at(tokens, at)
    if word in words.SMALL_NUMBERS:
        yield words.SMALL_NUMBERS[word], at + 1
    elif word in words.TENS:
        if 0 < (ones := words.SMALL_NUMBERS.get(word_at(tokens, at + 1), 0)) < 10:
            yield words.TENS[word] + ones, at + 2
        yield words.TENS[word], at + 1


def count(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    if token.kind == "number" and len(token.text) <= 4:
        yield int(token.text), at + 1
    elif token.text in ("a", "an"):
        yield 1, at + 1
    yield from _spelled(tokens, at)
    if word_at(tokens, at + 1) == "hundred":
        hundreds = 100 * words.SMALL_NUMBERS.get(token.text, 1)
        rest = at + 2 + (word_at(tokens, at + 2) == "and")
        yield from ((hundreds + number, end) for number, end in [*_spelled(tokens, rest), (0, at + 2)])


def ordinal(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    if token.kind == "ordinal":
        yield int(token.text), at + 1
    elif token.text in words.ORDINALS:
        yield words.ORDINALS[token.text], at + 1
    elif token.text in words.TENS and (ones := words.ORDINALS.get(word_at(tokens, at + 1), 10)) < 10:
        yield words.TENS[token.text] + ones, at + 2


def day(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    yield from ordinal(tokens, at)
    if tokens[at].text not in ("a", "an"):
        for number, end in count(tokens, at):
            if 1 <= number <= 31 and not counts_something(tokens, end):
                yield number, end


def month(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    is_verb = token.text in ("may", "march") and word_at(tokens, at + 1) in ("be", "have", "not", "need")
    is_verb |= token.text in ("may", "march") and word_at(tokens, at - 1) in ("i", "we", "you", "they", "it")
    if token.text == "may" and not token.capitalised and word_at(tokens, at + 1).isalpha():
        is_verb |= word_at(tokens, at - 1) in words.SMALL_NUMBERS
    if token.text in words.MONTHS and not is_verb:
        yield words.MONTHS[token.text], at + 1


def weekday(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    is_verb = token.text in ("sat", "wed") and word_at(tokens, at - 1) in ("i", "we", "he", "she", "they")
    if token.text in words.WEEKDAYS and not is_verb:
        yield words.WEEKDAYS[token.text], at + 1


def weekdays(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    if (word := tokens[at].text.removesuffix("s")) in words.WEEKDAYS:
        yield words.WEEKDAYS[word], at + 1


def year(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    if token.kind == "number" and len(token.text) == 4 and 1000 <= int(token.text) < 2200:
        if not counts_something(tokens, at + 1):
            yield int(token.text), at + 1
    elif token.text in ("one", "two") and word_at(tokens, at + 1) == "thousand":
        thousands, rest = 1000 * words.SMALL_NUMBERS[token.text], at + 2 + (word_at(tokens, at + 2) == "and")
        for number, end in [
            *(count(tokens, rest) if word_at(tokens, rest) not in ("", "a", "an") else ()),
            (0, at + 2),
        ]:
            if 1500 <= thousands + number < 2200 and not counts_something(tokens, end):
                yield thousands + number, end
    elif 15 <= (century := _CENTURIES.get(token.text, 0)) <= 20:
        rest = at + 1 + (word_at(tokens, at + 1) in ("zero", "oh", "hundred"))
        is_round = word_at(tokens, at + 1) == "hundred"
        rest += word_at(tokens, rest) == "and"
        for number, end in [*_spelled(tokens, rest), *[(0, at + 2)] * is_round]:
            if (number >= 10 or rest > at + 1) and not counts_something(tokens, end):
                yield 100 * century + number, end


def short_year(tokens: Tokens, at: int) -> Iterator[tuple[int, int]]:
    """Two digits, or their words, are a year only where they can't be an hour or a count of something."""
    token, following = tokens[at], word_at(tokens, at + 1)
    if token.kind == "number" and len(token.text) == 2:
        is_hour = (following, word_at(tokens, at + 2)) in (("in", "the"), ("at", "night"))
        is_last = not following or (following in _AFTER_A_YEAR and not is_hour)
        if (is_last or int(token.text) > 31) and not counts_something(tokens, at + 1):
            yield int(token.text), at + 1
    elif token.text == "oh" and 0 < words.SMALL_NUMBERS.get(following, 0) < 10:
        yield words.SMALL_NUMBERS[following], at + 2
    elif spelled := next(_spelled(tokens, at), None):
        number, end = spelled
        if number > 31 and word_at(tokens, end) in ("", *_AFTER_A_YEAR):
            yield spelled


def packed(tokens: Tokens, at: int) -> Iterator[tuple[list[str], int]]:
    text = tokens[at].text
    if tokens[at].kind == "number" and len(text) == 8 and text.startswith(("19", "20")):
        yield [text[:4], text[4:6], text[6:]], at + 1


def length(
    tokens: Tokens, at: int, units_left: int = _MOST_UNITS_IN_A_LENGTH
) -> Iterator[tuple[Length, int]]:
    """Such as "3 days", or "a year and two months"."""
    if [word_at(tokens, at + n) for n in range(3)] == ["half", "a", "year"]:
        yield Length(6, 0, "month"), at + 3
    for number, end in count(tokens, at):
        unit = word_at(tokens, end)
        if unit not in words.UNITS:
            continue
        months, days = (number * size for size in words.UNITS[unit])
        rest = end + 1 + (word_at(tokens, end + 1) == "and")
        if (word_at(tokens, rest), word_at(tokens, rest + 1)) == ("a", "half"):
            yield Length(months, days, unit).plus_half(), rest + 2
        if rest < len(tokens) and units_left > 1:
            for more, more_end in length(tokens, rest, units_left - 1):
                smaller = min(unit, more.unit, key=words.UNITS.__getitem__)
                yield Length(months + more.months, days + more.days, smaller), more_end
        yield Length(months, days, unit), end + 1


def holiday(tokens: Tokens, at: int) -> Iterator[tuple[InYear, int]]:
    name: tuple[str, ...] = ()
    for token in tokens[at : at + _LONGEST_HOLIDAY]:
        name += (token.text,)
        if name in HOLIDAYS:
            yield HOLIDAYS[name], at + len(name)


PARTS: dict[str, Part] = {
    **{
        part.__name__.upper(): part
        for part in (count, ordinal, day, month, weekday, weekdays, year, short_year, packed, holiday)
    },
    "LENGTH": length,
    "FIGURES": _of_kind("figures"),
    "YEAR_MONTH": _of_kind("year_month"),
    "PAIR": _of_kind("pair"),
    "WHICH": _listed(words.DIRECTIONS),
    "SEASON": _listed(words.SEASONS),
    "UNIT": _listed({unit: unit for unit in ("week", "weekend", "month", "quarter", "year")}),
    "EDGE": _listed(
        {"start": 0, "beginning": 0, "early": 0, "mid": 1, "middle": 1, "end": 3, "late": 2},
    ),
    "WAY": _listed({"after": 1, "from": 1, "since": 1, "following": 1, "before": -1, "prior": -1}),
    "AGO": _listed(
        {"ago": -1, "back": -1, "earlier": -1, "prior": -1, "before": -1, "later": 1, "hence": 1, "after": 1}
    ),
}
