"""A date phrase, and where it stands in its text."""

from dataclasses import dataclass

from errata.processors.verification.dates.days import Reading, Tense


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
