"""A week and its weekday that stand apart: "next week suits, Thursday if you can"."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from errata.processors.verification.dates.days import ANY_DAY, in_week_of, one_of
from errata.processors.verification.dates.phrase import DatePhrase
from errata.processors.verification.dates.tense import tense_of
from errata.processors.verification.dates.vocabulary import WEEKDAYS
from errata.processors.verification.words import NEGATIONS, word_set, words_of

MAX_GAP_CHARS = 70

_WEEK = re.compile(
    r"(?:(?:some ?time|early|earlier|late|later|the|this|in) )*"
    r"(?:(?:last|this|next|coming) week|week (?:after next|before last))"
    r"|in \w+ weeks?(?: time)?|\w+ weeks? (?:ago|from now)"
)
_ASIDE = word_set(
    "a the on of in for but so then only though say maybe perhaps probably ideally preferably possibly "
    "sometime how what about is was it that i we mean think believe guess make would could can shall do "
    "let try if possible"
)
"""Words that lead up to the other half without saying anything of their own."""
_NEW_CLAUSE = re.compile(r"[.!?;\n]|\b(?:and|but|so|because|while|then|although)\b", re.IGNORECASE)
_RULES_OUT = NEGATIONS | word_set(
    "away busy full off out bad impossible unavailable holiday vacation instead before until till by since "
    "from starting after except every or"
)


def join_weeks(text: str, phrases: Sequence[DatePhrase], today: date) -> list[DatePhrase]:
    """Both halves then mean the one day. They stay two phrases, as other words lie between them."""
    joined, taken = list(phrases), -1
    for at in range(len(phrases) - 1):
        first, second = joined[at : at + 2]
        is_free = at != taken and second.start - first.end <= MAX_GAP_CHARS
        if is_free and (day := _day_of(text, first, second, today)):
            joined[at : at + 2] = (replace(each, reading=one_of(day)) for each in (first, second))
            taken = at + 1
    return joined


def _day_of(text: str, first: DatePhrase, second: DatePhrase, today: date) -> date | None:
    week, named = (first, second) if _is_a_week(first) else (second, first)
    weekday, *time_of_day = words_of(named.text) or [""]
    is_bare = weekday in WEEKDAYS and set(time_of_day) <= {"morning", "afternoon", "evening", "night"}
    if not (is_bare and _is_a_week(week) and week.reading.value):
        return None
    gap = text[first.end : second.start]
    clauses = _NEW_CLAUSE.split(gap)
    lead_in = words_of(clauses[-1].rpartition(",")[2])
    # A week that opens a clause covers all of it. Otherwise the second half must be a mere afterthought.
    if (len(clauses) > 1 or named is first) and not _ASIDE.issuperset(lead_in):
        return None
    before = _NEW_CLAUSE.split(text[max(0, first.start - MAX_GAP_CHARS) : first.start])[-1]
    if not _RULES_OUT.isdisjoint([*words_of(before)[-2:], *words_of(gap)]):
        return None
    day = in_week_of(week.reading.value, WEEKDAYS[weekday])
    after = _NEW_CLAUSE.split(text[second.end : second.end + MAX_GAP_CHARS])[0]
    around = words_of(before) if named is first else lead_in + words_of(after)
    is_at_odds = tense_of(around) in (("future", "present") if day < today else ("past",))
    return None if is_at_odds and day != today else day


def _is_a_week(phrase: DatePhrase) -> bool:
    return phrase.reading.periods != ANY_DAY and _WEEK.fullmatch(" ".join(words_of(phrase.text))) is not None
