"""The library of lessons: reading it, and what a person can do to it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from errata.auditors.learning.cues import words_of
from errata.auditors.learning.wording import is_of_sessions, teaching_rules
from errata.processors.lessons import LEARNED, LessonBook
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import derived_id
from errata.schemas.events.gate import Rating
from errata.schemas.events.lessons import Lesson, Sensitivity
from errata.schemas.redaction import Redactor
from errata.schemas.settings.base import checked_expression
from errata.streams.home import Home

MAX_EVIDENCE = 20
MAX_TEXT_CHARS = 500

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
    """Put a lesson to use, with its pattern and any drafted wording. It then holds until it is retired."""
    learning = home.settings.learning
    with editing(home) as book:
        earlier = find(book, name)
        if block and not earlier.pattern and is_of_sessions(teaching_rules(home.settings).get(earlier.rule)):
            raise ErrataError(f"{earlier.rule} is found when a session stops, so it has no action to block.")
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
            learned_block=earlier.auto_block and not (block or earlier.has_ordered_block),
            overturned=[],
            approved_by=author,
            active_since=earlier.active_since or home.clock(),
            expires=None,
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
    """A person's own advice. It holds until it is retired, and replaces only the very same advice."""
    if block and not pattern:
        raise ErrataError(_NO_PATTERN)
    with editing(home) as book:
        fields = advice(home, text, agent, pattern)
        earlier = twin_of(book, fields["text"], agent, pattern)
        fields |= {"lesson_id": earlier.lesson_id, "subject": earlier.subject} if earlier else {}
        if earlier and earlier.status == "active":  # saying it again must not lift a block
            fields["pattern"], block = pattern or earlier.pattern, block or earlier.auto_block
        lesson = revised(
            home, earlier, **fields, auto_block=block, approved_by=author, active_since=home.clock()
        )
        return home.append([lesson])[0]


def note_on_adding(before: dict[str, Lesson], added: Lesson) -> str | None:
    """What a person must know beyond that their lesson is in use. `before` is the library as it was."""
    if earlier := before.get(added.lesson_id):
        return f"It replaces the same advice{', and still blocks' * earlier.auto_block}: {earlier.text}"
    same = [x for x in before.values() if (x.text, x.agent, x.status) == (added.text, added.agent, "active")]
    return f"Lesson {same[0].lesson_id} says the same with another pattern, and holds too." if same else None


def notes_on_overturning(home: Home, ratings: list[Rating]) -> list[str]:
    """A finding that is called wrong does not lift the order behind it."""
    lessons = read_book(home).lessons
    names = [r.subject if r.rule == LEARNED else lesson_id(r.agent, r.rule, r.subject or "") for r in ratings]
    behind = [lessons.get(name or "") for name, r in zip(names, ratings, strict=True) if r.right is False]
    return [
        f"Lesson {x.lesson_id} is {x.approved_by}'s order, and blocks until a person retires it."
        for x in behind
        if x and x.has_ordered_block
    ]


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
    subject = derived_id(text, *filter(None, [pattern]))[:10]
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


def twin_of(book: LessonBook, text: str, agent: str | None, pattern: str | None) -> Lesson | None:
    """The same words, but for letter case and punctuation. One word or another pattern makes other advice."""

    def words(text: str) -> list[str]:
        return re.sub(r"[.,;:!`'\"]+(?!\S)|(?<!\S)[`'\"]+", "", text.lower()).split()

    same = [x for x in book.lessons.values() if (x.kind, x.agent) == ("advice", agent)]
    same = [
        x for x in same if words(x.text) == words(text) and not (pattern and x.pattern not in (None, pattern))
    ]
    return max(same, key=lambda x: (x.pattern == pattern, x.status == "active"), default=None)
