"""What a memory system is given, and what it gives back."""

from collections.abc import Iterable
from typing import Protocol

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Message(Record):
    """Raw words. Their entities, dates, persona and quality are for the memory to work out."""

    user: str
    time: AwareDatetime
    text: str = Field(min_length=1)


class Filter(Record):
    """Which memories an answer may draw on."""

    persona: str | None = None
    high_quality: bool = False
    """Only those that are clear and unhedged."""
    verified: bool = False
    """Only those whose words carry a confirmation."""


class Query(Record):
    user: str
    time: AwareDatetime
    text: str
    filter: Filter = Filter()


class Reply(Record):
    model_config = ConfigDict(extra="ignore")

    answer: str
    confidence: float | None = Field(None, ge=0, le=1)
    context: str | None = None
    """What the memory would put in a prompt to answer. Its tokens are compared with the whole history's."""
    memory_mb: float | None = Field(None, ge=0)
    """For a system in another process: how much more memory it holds than when it started."""


class MemorySystem(Protocol):
    def reset(self) -> None:
        """Forget everything."""

    def add(self, message: Message) -> None:
        """Messages come oldest first."""

    def ask(self, query: Query) -> Reply:
        """A short answer. One that also holds a tempting wrong answer is wrong."""


def transcript(messages: Iterable[Message]) -> str:
    """The whole history, as it would be pasted into a prompt."""
    return "\n".join(f"{message.time:%Y-%m-%d} {message.user}: {message.text}" for message in messages)
