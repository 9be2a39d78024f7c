"""A grammar of English date phrases. It would rather give no date than a wrong one."""

from datetime import datetime

from errata.processors.verification.dates import calendar_rules, relative_rules  # noqa: F401
from errata.processors.verification.dates.days import Now
from errata.processors.verification.dates.parser import GRAMMAR, Parser
from errata.processors.verification.dates.phrase import DatePhrase
from errata.processors.verification.dates.tense import tense_of
from errata.processors.verification.dates.tokens import sentences_of_tokens
from errata.processors.verification.dates.weeks import join_weeks

__all__ = ["DatePhrase", "find_dates"]


def find_dates(text: str, said_at: datetime, *, day_first: bool = False) -> list[DatePhrase]:
    """Every phrase that speaks of a day, counted from `said_at` in its own time zone."""
    phrases = []
    for tokens in sentences_of_tokens(text, said_at.date()):
        tense = tense_of([token.text for token in tokens])
        now = Now(said_at.date(), tense, day_first, said_at.hour * 60 + said_at.minute)
        for reading, first, after in Parser(GRAMMAR, tokens, now).phrases():
            start, end = tokens[first].start, tokens[after - 1].end
            phrases.append(DatePhrase(text[start:end], start, end, reading, tense))
    return join_weeks(text, phrases, said_at.date())
