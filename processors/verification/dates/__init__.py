"""A grammar of English date phrases. It would rather give no date than a wrong one."""

from dataclasses import dataclass
from datetime import datetime

from errata.processors.verification.dates import calendar_rules, relative_rules  # noqa: F401
from errata.processors.verification.dates.days import Now, Reading, Tense
from errata.processors.verification.dates.parser import GRAMMAR, Parser
from errata.processors.verification.dates.tense import tense_of
from errata.processors.verification.dates.tokens import sentences_of_tokens


@dataclass(frozen=True, slots=True)
class DatePhrase:
    text: str
    start: int
    end: int
    reading: Reading
    tense: Tense
    """That of its sentence."""

    @property
    def names_a_day(self) -> bool:
        """As against a period, or vague words."""
        return self.reading.value is not None and all(first == last for first, last in self.reading.periods)


def find_dates(text: str, said_at: datetime, *, day_first: bool = False) -> list[DatePhrase]:
    """Every phrase that speaks of a day, counted from `said_at` in its own time zone."""
    phrases = []
    for tokens in sentences_of_tokens(text, said_at.date()):
        tense = tense_of([token.text for token in tokens])
        now = Now(said_at.date(), tense, day_first, said_at.hour * 60 + said_at.minute)
        for reading, first, after in Parser(GRAMMAR, tokens, now).phrases():
            start, end = tokens[first].start, tokens[after - 1].end
            phrases.append(DatePhrase(text[start:end], start, end, reading, tense))
    return phrases
