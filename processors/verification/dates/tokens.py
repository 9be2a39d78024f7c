"""Text as the date grammar sees it: words, numbers, and dates written in figures."""

import re
from datetime import date
from typing import Literal, NamedTuple

from errata.processors.verification.dates.days import full_year
from errata.processors.verification.dates.vocabulary import MONTHS, SPELLINGS, WEEKDAYS

_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
_PART = rf"(?:\d{{1,4}}|{_MONTH})"
_TOKEN = re.compile(
    rf"""
      (?P<figures>
          (?<![\d$€£])(?<!\d[./])(?<!\bv)
          (?: {_PART} \s? (?P<mark>[-/.\\_]) \s? {_PART} \s? (?P=mark) \s? (?:\d{{1,4}}|(?:{_MONTH})\b)
            | \d\d? / \d\d? ,\s? (?:\d{{4}}|\d\d(?!\s*[a-z:]))
            | (?:19|20)\d\d [ ] \d\d? [ ] \d\d?
            | \d\d? [ ] \d\d? [ ] (?:19|20)\d\d )
          (?!\d|[./:]\d))
    | (?P<year_month> (?<![\d/.-])
          (?: (?:19|20)\d\d - (?:0[1-9]|1[0-2]) | (?:0?[1-9]|1[0-2]) / (?:19|20)\d\d ) (?![\d/-]) )
    | (?<!\w) ['’] (?P<clipped_year> \d\d ) (?![\w'’])
    | (?P<pair> (?<![\d/]) \d\d? / \d\d? (?![\d/]) )
    | (?P<other>
          [$€£#]\s?\d[\d,.]*(?<=\d) | \d\d?(?::\d\d?){{1,2}}(?:\s?[ap]\.?m\b)?
        | \d\d?(?:\.\d\d)?\s?(?:[ap]\.?m\b|o'?clock) | \d+(?:\.\d+)+%? | \d{{1,3}}(?:,\d{{3}})+(?!\d) | \d+%
        | \d{{9,}} | \d{{4}}s\b )
    | (?P<ordinal> \d\d? )\s?(?:st|nd|rd|th)\b
    | (?P<number> \d+ )
    | (?P<word> [a-z\xc0-\u1fff]+ (?:['’][a-z]+)? )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_BREAK = re.compile(r"[;!?\n]|\.\s")
_DAY_NUMBER = re.compile(r"[0-9]{1,2}")
_ABBREVIATIONS = {word for word in (*MONTHS, *WEEKDAYS, "st") if len(word) <= 4} - {"may", "june", "july"}


class Token(NamedTuple):
    kind: Literal["figures", "year_month", "pair", "other", "ordinal", "number", "word"]
    text: str
    start: int
    end: int
    capitalised: bool


def sentences_of_tokens(text: str, today: date) -> list[list[Token]]:
    """No phrase runs over the end of a sentence. "3-5" is read as "3 to 5", and "'24" as its year."""
    sentences: list[list[Token]] = [[]]
    end, previous = 0, ""
    for match in _TOKEN.finditer(text):
        gap = text[end : match.start()]
        if _BREAK.search(gap.removeprefix(".") if previous in _ABBREVIATIONS else gap):
            sentences.append([])
        kind = match.lastgroup or ""
        word = match[kind].lower().replace("’", "'").removesuffix("'s").removesuffix("'d")
        if kind == "clipped_year":
            kind, word = "number", str(full_year(int(word), today))
        if gap in ("-", "–") and _DAY_NUMBER.fullmatch(previous) and _DAY_NUMBER.fullmatch(word):
            sentences[-1].append(Token("word", "to", end, match.start(), capitalised=False))
        previous, end = SPELLINGS.get(word, word), match.end()
        sentences[-1].append(Token(kind, previous, match.start(), end, match[0][0].isupper()))  # type: ignore[arg-type]
    return sentences
