"""A plain memory, as the worked example: extract, verify, store what passes, and recall by shared words."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any

from errata.memory.extract import extract
from errata.memory.protocol import Filter, Message, Query, Reply
from errata.processors.verification.dates import find_dates
from errata.processors.verification.words import PLURAL_SELF, SINGULAR_SELF, content_stems, fold
from errata.schemas.settings import Settings
from errata.verification import Verifier

MAX_NOTES_A_USER = 10_000
HIGH_QUALITY_STARS = 4

_DONT_KNOW = "I don't know."
_ASKING_WORDS = content_stems("first last mention")


@dataclass(frozen=True, slots=True)
class Note:
    message: Message
    fields: dict[str, Any]
    stars: int

    def passes(self, wanted: Filter) -> bool:
        is_good = self.stars >= HIGH_QUALITY_STARS and self.fields["confidence"] > 0.5
        return (
            wanted.persona in (None, self.fields["persona"])
            and (is_good or not wanted.high_quality)
            and (self.fields["verified"] or not wanted.verified)
        )

    def resolved(self, kind: str) -> dict[str, str]:
        return {fold(e["value"]): e["resolved_value"] for e in self.fields["entities"] if e["type"] == kind}


class ReferenceMemory:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._verifier = Verifier(Settings())
        self._notes: dict[str, deque[Note]] = defaultdict(lambda: deque(maxlen=MAX_NOTES_A_USER))

    def add(self, message: Message) -> None:
        fields = extract(message)
        result = self._verifier.verify_memory(message.text, fields, user=message.user, time=message.time)
        if result.passed:
            self._notes[message.user].append(Note(message, fields, result.quality or 1))

    def ask(self, query: Query) -> Reply:
        question = query.text.lower()
        notes = [note for note in self._notes[query.user] if note.passes(query.filter)]
        for phrase in (phrase for phrase in find_dates(query.text, query.time) if phrase.names_a_day):
            notes = [note for note in notes if note.fields["resolved_date"] == str(phrase.reading.value)]
            question = question.replace(phrase.text.lower(), "")
        wanted = content_stems(question) - _ASKING_WORDS
        # Of equal matches the latest wins, unless the question asks for the first.
        ordered = notes if "first" in question else notes[::-1]
        best = max(ordered, key=lambda note: len(wanted & content_stems(note.message.text)), default=None)
        shared = wanted & content_stems(best.message.text) if best else set()
        if best is None or not shared:
            return Reply(answer=_DONT_KNOW, confidence=0.1, context="")
        return Reply(
            answer=_answer(question, best),
            confidence=0.5 + 0.45 * len(shared) / len(wanted),
            context=f"{best.message.time:%Y-%m-%d} {best.message.text}",
        )


def _answer(question: str, note: Note) -> str:
    if question.startswith("when"):
        day = note.message.time.date() if "mention" in question else note.fields["resolved_date"]
        return str(day or _DONT_KNOW)
    if question.startswith("where") and (places := note.resolved("location")):
        return ", ".join(places.values())
    if question.startswith("who") and (people := note.resolved("person")):
        groups = [name for word, name in people.items() if word in PLURAL_SELF]
        others = [name for word, name in people.items() if word not in SINGULAR_SELF]
        return ", ".join(groups or others or people.values())
    return note.message.text
