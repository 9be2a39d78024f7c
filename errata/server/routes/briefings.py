"""What an agent should know before it starts."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from errata.auditors.learning.briefing import Example, brief
from errata.server.dependencies import Reader, Served

NEEDS_HOME = True

router = APIRouter(prefix="/v1", tags=["read"])


class Task(BaseModel):
    task: str
    agent: str | None = None
    tokens: int | None = Field(None, ge=0, le=100_000)
    user_id: str | None = Field(None, description="The end user served. No other user's case is quoted.")


class Briefing(BaseModel):
    text: str
    lesson_ids: list[str]
    examples: list[Example]


@router.post("/briefing")
def get_briefing(_: Reader, asked: Task, services: Served) -> Briefing:
    """The lessons and corrected cases that bear on a task, as text for the agent's prompt."""
    briefing = brief(services.home, asked.task, asked.agent, asked.tokens, asked.user_id)
    lesson_ids = [lesson.lesson_id for lesson in briefing.lessons]
    return Briefing(text=briefing.text, lesson_ids=lesson_ids, examples=list(briefing.examples))
