"""The library of lessons: reading it, and what a person can do to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from errata.auditors.learning.cues import words_of
from errata.processors.lessons import LEARNED, LessonBook
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import derived_id
from errata.schemas.events.lessons import Lesson, Sensitivity
from errata.schemas.redaction import Redactor
from errata.schemas.settings.base import checked_expression
from errata.streams.home import Home

MAX_EVIDENCE = 20
MAX_TEXT_CHARS = 500
SAME_ADVICE_FROM = 0.8
"""The share of words that makes two pieces of advice one."""

_NO_PATTERN = "To block, a lesson needs a pattern that matches the commands to stop."


def lesson_id(agent: str | None, rule: str, subject: str) -> str:
    return derived_id(agent or "", rule, subject)[:10]


def confidence_from(confirmed: int, overturned: int) -> float:
    """0.6, 0.84, 0.94…: the second occurrence makes a lesson usable, and the third makes it block."""
    return round(min(1 - 0.4 ** max(0, confirmed - overturned), 0.99), 3)


def read_book(home: Home) -> LessonBook:
    book = LessonBook()
    for event in home.store.events(Lesson, Sensitivity):
        book.apply(event)
    return book


@contextmanager
def editing(home: Home) -> Iterator[LessonBook]:
    """Revisions are numbered, so only one writer may work at a time."""
    with home.lock("learning"):
        home.sync()
        yield read_book(home)


def find(book: LessonBook, name: str) -> Lesson:
    if name not in book.lessons:
        raise ErrataError(f"There is no lesson {name}. `errata lessons --all` lists them.")
    return book.lessons[name]


def revised(home: Home, earlier: Lesson | None, **fields: Any) -> Lesson:
    revision = earlier.revision + 1 if earlier else 1
    fields = (earlier.model_dump() if earlier else {}) | fields | {"revision": revision, "time": home.clock()}
    return Lesson(**fields | {"id": derived_id("lesson", fields["lesson_id"], revision)})


def approve(home: Home, name: str, *, author: str, block: bool = False) -> Lesson:
    """Put a lesson to use, with its pattern and any drafted wording."""
    learning = home.settings.learning
    with editing(home) as book:
        earlier = find(book, name)
        if block and not (earlier.pattern or earlier.kind == "mistake"):
            raise ErrataError(_NO_PATTERN)
        lesson = revised(
            home,
            earlier,
            origin="live",
            status="active",
            text=earlier.draft_text or earlier.text,
            draft_text=None,
            confidence=max(earlier.confidence, learning.use_from),
            auto_block=block or earlier.auto_block,
            overturned=[],
            approved_by=author,
            active_since=earlier.active_since or home.clock(),
            expires=earlier.expires and home.clock() + timedelta(days=learning.expire_days),
        )
        return home.append([lesson])[0]


def retire(home: Home, name: str, *, author: str) -> Lesson:
    with editing(home) as book:
        earlier = find(book, name)
        lesson = revised(home, earlier, origin="live", status="retired", auto_block=False, retired_by=author)
        return home.append([lesson])[0]


def add(
    home: Home,
    text: str,
    *,
    author: str,
    agent: str | None = None,
    pattern: str | None = None,
    block: bool = False,
) -> Lesson:
    """A person's own advice. It holds until it is retired, and replaces advice that says nearly the same."""
    if block and not pattern:
        raise ErrataError(_NO_PATTERN)
    with editing(home) as book:
        fields = advice(home, text, agent, pattern)
        earlier = twin_of(book, fields["text"], agent) or book.lessons.get(fields["lesson_id"])
        fields |= {"lesson_id": earlier.lesson_id, "subject": earlier.subject} if earlier else {}
        if earlier and earlier.status == "active" and pattern is None:  # new words must not lift a block
            fields["pattern"], block = earlier.pattern, earlier.auto_block
        lesson = revised(
            home, earlier, **fields, auto_block=block, approved_by=author, active_since=home.clock()
        )
        return home.append([lesson])[0]


def visible_text(home: Home, text: str) -> str:
    """Redacted, and without invisible characters, which an agent would read and its approver would not."""
    return Redactor(home.settings.redaction).text("".join(filter(str.isprintable, " ".join(text.split()))))


def advice(home: Home, text: str, agent: str | None, pattern: str | None) -> dict[str, Any]:
    text = visible_text(home, text)
    if not 0 < len(text) <= MAX_TEXT_CHARS:
        raise ErrataError(f"A lesson is a sentence or two: from 1 to {MAX_TEXT_CHARS} characters.")
    try:
        pattern = pattern and checked_expression(pattern)
    except ValueError as error:
        raise ErrataError(f"The pattern is {error}") from None
    subject = derived_id(text)[:10]
    return {
        "lesson_id": lesson_id(agent, LEARNED, subject),
        "origin": "live",
        "kind": "advice",
        "rule": LEARNED,
        "agent": agent,
        "subject": subject,
        "text": text,
        "pattern": pattern,
        "status": "active",
        "confidence": 0.99,
        "overturned": [],
        "cues": words_of(text),
    }


def twin_of(book: LessonBook, text: str, agent: str | None) -> Lesson | None:
    def words(text: str) -> set[str]:
        return {word.strip(".,;:!`'\"") for word in text.lower().split()}

    for lesson in book.lessons.values():
        ours, theirs = words(text), words(lesson.text)
        differ_in_sense = any(word in ("no", "not", "never", "don't") for word in ours ^ theirs)
        is_alike = len(ours & theirs) >= SAME_ADVICE_FROM * len(ours | theirs) and not differ_in_sense
        if lesson.kind == "advice" and lesson.agent == agent and is_alike:
            return lesson
    return None
