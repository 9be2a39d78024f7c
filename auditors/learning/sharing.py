"""Taking lessons to another project, or into an AGENTS.md."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from errata.auditors.learning.commands import pattern_of
from errata.auditors.learning.library import advice, editing, revised, twin_of
from errata.processors.catalogue import BUILT_IN
from errata.schemas.errors import ErrataError, describe
from errata.schemas.events.base import Part
from errata.schemas.events.lessons import Lesson
from errata.streams.home import Home

FORMAT_VERSION = 1

_PRIVATE = re.compile(
    r"(?i)(?:/home/|/Users/|[a-z]:\\+Users\\+)[^\s`/\\]+|[\w.+-]{1,64}@[\w-]+\.[\w.]+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\w+://\S+"
    r"|(?<![\w.-])(?:[\w-]+\.)+(?:internal|intranet|corp|lan|local|[\w-]+\.(?:com|net|org|io|dev|cloud))(?!\.?\w)"
)


class SharedLesson(Part):
    errata_lesson: int
    """The format's version."""
    text: str
    pattern: str | None = None


def exported(lessons: Iterable[Lesson]) -> list[dict[str, Any]]:
    """Words and patterns only: no agents, actions, cues, home folders, addresses or links."""
    shared: dict[str, SharedLesson] = {}
    for lesson in lessons:
        rule = BUILT_IN.get(lesson.rule) if lesson.kind == "mistake" else None
        text = (rule and rule.advice) or _PRIVATE.sub("…", lesson.text)
        pattern = pattern_of(lesson.subject) if lesson.kind == "repair" else lesson.pattern
        is_private = pattern and _PRIVATE.search(pattern.replace("\\.", "."))
        shared[text] = SharedLesson(
            errata_lesson=FORMAT_VERSION, text=text, pattern=None if is_private else pattern
        )
    return [lesson.model_dump() for lesson in shared.values()]


def import_lesson(home: Home, row: Any) -> Lesson | None:
    """It starts in shadow: no agent reads it until a person approves. None if the library has it already."""
    try:
        shared = SharedLesson.model_validate(row)
    except ValidationError as error:
        raise ErrataError(f"not a lesson from `errata lessons export`: {describe(error)}") from None
    if shared.errata_lesson > FORMAT_VERSION:
        raise ErrataError("the lesson was written by a newer Errata; upgrade to read it")
    fields = advice(home, shared.text, None, shared.pattern)
    with editing(home) as book:
        known = fields["lesson_id"] in book.lessons
        if known or twin_of(book, fields["text"], None, fields["pattern"]):
            return None
        fields |= {"origin": "import", "status": "shadow", "confidence": home.settings.learning.use_from}
        return home.append([revised(home, None, **fields)])[0]


def as_markdown(lessons: Iterable[Lesson]) -> str:
    """The comments mark the block, so that a script can replace it."""
    lines = [f"- {lesson['text'].replace('<', '&lt;')}" for lesson in exported(lessons)]
    return "\n".join(["<!-- errata:lessons -->", "## Lessons", "", *lines, "<!-- /errata:lessons -->"])
