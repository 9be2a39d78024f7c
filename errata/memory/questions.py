"""The benchmark's questions, and how a reply is marked."""

import re
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AwareDatetime, BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from errata.memory.protocol import Filter, Message, Query, Record
from errata.processors.verification.dates import find_dates
from errata.processors.verification.memory import MAX_TEXT_CHARS
from errata.processors.verification.words import stem, words_of
from errata.schemas.errors import ErrataError, describe

Category = Literal["dates", "entities", "context", "quality_filter", "persona", "reasoning"]
Difficulty = Literal["easy", "medium", "hard"]

Expected = Annotated[date | str, BeforeValidator(lambda value: _day_or_words(str(value)))]


def _day_or_words(text: str) -> date | str:
    return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text


class Question(Record):
    ask: str = Field(min_length=1)
    category: Category
    difficulty: Difficulty
    right: list[Expected] = Field(min_length=1)
    """A reply must hold every one. `a|b` is either."""
    wrong: list[Expected] = Field(min_length=1)
    """The tempting answers. A reply must hold none."""
    filter: Filter = Filter()

    @model_validator(mode="after")
    def _has_words(self) -> "Question":
        if not all(words_of(one) for answer in self.right + self.wrong for one in str(answer).split("|")):
            raise ValueError("an answer in right or wrong has no words")
        return self

    def accepts(self, reply: str, query: Query) -> bool:
        """Words match whole, whatever their case or ending, and a day may be written in any way."""
        words = _stems(reply)
        phrases = find_dates(reply[:MAX_TEXT_CHARS], query.time)
        days = {phrase.reading.value for phrase in phrases if phrase.names_a_day}

        def is_there(answer: date | str) -> bool:
            if isinstance(answer, date):
                return answer in days
            return any(_stems(wording) in words for wording in answer.split("|"))

        return all(map(is_there, self.right)) and not any(map(is_there, self.wrong))


def _stems(text: str) -> str:
    return f" {' '.join(map(stem, words_of(text)))} "


class Scenario(Record):
    """A few dated messages, and what `user` asks about them at `asked_at`."""

    user: str
    asked_at: AwareDatetime
    messages: list[Message] = Field(min_length=1)
    questions: list[Question] = Field(min_length=1)

    def query(self, question: Question) -> Query:
        return Query(user=self.user, time=self.asked_at, text=question.ask, filter=question.filter)


def load_scenarios(path: Path | None = None) -> list[Scenario]:
    """From a YAML or JSON file; by default the bundled ones."""
    source = path or files("errata.memory") / "questions.yml"
    try:
        scenarios = TypeAdapter(list[Scenario]).validate_python(yaml.safe_load(source.read_bytes()))
    except OSError as error:
        raise ErrataError(f"Can't read the questions in {source}: {error.strerror}.") from error
    except ValidationError as error:
        raise ErrataError(f"{source} must be a list of scenarios. {describe(error)[:600]}") from error
    except (yaml.YAMLError, ValueError) as error:  # YAML raises the second for 30 February
        raise ErrataError(f"{source} is not valid YAML or JSON: {' '.join(str(error).split())}") from error
    if not scenarios:
        raise ErrataError(f"{source} has no scenarios.")
    return scenarios
