"""Each user's recent memories, found by what they mention, and the rules that look at them."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from errata.processors.recent import push
from errata.processors.verification.attributes import changed_attributes
from errata.processors.verification.memory import Memory, text_in
from errata.processors.verification.result import Finding, Words, quoted
from errata.processors.verification.statements import Statement, announces_change, find_statements
from errata.processors.verification.words import content_stems, find_sentences, fold

MAX_KEYS = 48
MAX_MEMORIES_A_KEY = 8
"""With `MAX_KEYS`, this bounds the work of a look-up, however long the history is."""
_CHANGES = "*"
"""The key of every memory that announces a change."""
_FEWEST_BORROWED_WORDS = 2
_FEWEST_FOREIGN_WORDS = 3


@dataclass(frozen=True, slots=True)
class Remembered:
    action_id: str
    user: str
    session: str
    time: datetime
    keys: tuple[str, ...]
    """The stems of its words, and the attributes that it gives."""
    statements: tuple[Statement, ...]
    announces_change: bool


def digest_of(memory: Memory) -> Remembered:
    statements = []
    if memory.is_english:
        statements = find_statements(memory.text, memory.user, memory.dates)
        if memory.content != memory.text:
            statements += find_statements(memory.content, memory.user, memory.dates_in(memory.content))
    is_change = announces_change(memory.text)
    keys = [
        *([_CHANGES, *changed_attributes(memory.text)] if is_change else []),
        *(f"{s.subject} {s.attribute}" for s in statements if s.attribute),
        *sorted(content_stems(" ".join(entity.value for entity in memory.entities))),
        *(term for statement in statements for term in statement.terms),
        *sorted(content_stems(memory.text)),
    ]
    return Remembered(
        memory.action.action_id,
        memory.user or "",
        memory.action.session_key,
        memory.action.time,
        tuple(key[:60] for key in dict.fromkeys(keys))[:MAX_KEYS],
        tuple(statements),
        is_change,
    )


@dataclass(slots=True)
class History:
    memories: OrderedDict[int, Remembered] = field(default_factory=OrderedDict)
    index: dict[str, list[int]] = field(default_factory=dict)
    """By user and key, the numbers of the latest memories."""

    def add(self, memory: Remembered, limit: int) -> None:
        if not memory.user:
            return
        number = next(reversed(self.memories), 0) + 1
        self.memories[number] = memory
        for key in memory.keys:
            push(self.index.setdefault(f"{memory.user}\x1f{key}", []), number, MAX_MEMORIES_A_KEY)
        while len(self.memories) > limit:
            self.forget(next(iter(self.memories)))

    def forget(self, number: int) -> None:
        memory = self.memories.pop(number)
        for key in {f"{memory.user}\x1f{key}" for key in memory.keys}:
            self.index[key] = [kept for kept in self.index.get(key, ()) if kept != number]
            if not self.index[key]:
                del self.index[key]

    def related(self, memory: Remembered, days: float, more_keys: set[str]) -> list[Remembered]:
        """The same user's earlier memories that share a key, newest first."""
        keys = [_CHANGES, *memory.keys, *sorted(more_keys)[:MAX_KEYS]]
        numbers = {number for key in keys for number in self.index.get(f"{memory.user}\x1f{key}", ())}
        since = memory.time - timedelta(days)
        found = [self.memories[number] for number in sorted(numbers, reverse=True)]
        recent = [m for m in found if since <= m.time <= memory.time and m.action_id != memory.action_id]
        return sorted(recent, key=lambda earlier: earlier.time, reverse=True)


def check_history(memory: Memory, digest: Remembered, related: list[Remembered]) -> Iterator[Finding]:
    if digest.announces_change:
        return
    for statement in digest.statements:
        if statement.is_lasting and (conflict := _conflict(statement, related)):
            earlier, said = conflict
            start = memory.text.replace("’", "'").find(statement.text)
            words = Words.whole("output.content", statement.text)
            yield Finding(
                "contradicts_history",
                f"{quoted(statement.text)} conflicts with {quoted(said.text)} "
                f"({earlier.action_id}, {earlier.time:%Y-%m-%d}).",
                memory.said(start, start + len(statement.text)) if start >= 0 else words,
                0.8,
            )
            return


def _conflict(statement: Statement, related: list[Remembered]) -> tuple[Remembered, Statement] | None:
    """The latest word on the matter holds, and a change announced since voids it."""
    changed: set[str] = set()
    for earlier in related:
        if said := next((s for s in earlier.statements if s.is_lasting and statement.is_about(s)), None):
            is_void = not changed.isdisjoint([*said.terms, *said.attribute.split()])
            return (earlier, said) if statement.conflicts_with(said) and not is_void else None
        if earlier.announces_change:
            changed.update(earlier.keys)
        changed.update(term for s in earlier.statements if s.is_a_gain for term in s.terms if term != "have")
    return None


def check_mixing(memory: Memory, digest: Remembered, related: list[Remembered]) -> Iterator[Finding]:
    persona = text_in(memory.output, "persona")
    if persona and memory.session_persona and fold(persona) != fold(memory.session_persona):
        message = f"The persona is {quoted(persona)} in a session that is {quoted(memory.session_persona)}."
        yield Finding("context_mixing", message, Words.whole("output.persona", persona), 0.9)
    if not memory.is_english or memory.content == memory.text:
        return
    said = content_stems(memory.text) | session_stems(digest, related)
    for start, end in find_sentences(memory.content):
        stems = content_stems(memory.content[start:end]) - content_stems(f"user {digest.user}")
        added, words = stems - said, Words.within("output.content", memory.content, start, end)
        source = max(related, key=lambda earlier: len(added.intersection(earlier.keys)), default=None)
        if source and len(added.intersection(source.keys)) >= max(_FEWEST_BORROWED_WORDS, len(added) * 0.6):
            message = f"{quoted(words.quote)} draws on {source.action_id}, which is of another session."
            yield Finding("context_mixing", message, words, 0.85)
        elif added == stems and len(added) >= _FEWEST_FOREIGN_WORDS:
            message = f"{quoted(words.quote)} has nothing in common with the input."
            yield Finding("context_mixing", message, words, 0.7)


def session_stems(digest: Remembered, related: list[Remembered]) -> set[str]:
    return {key for earlier in related if earlier.session == digest.session for key in earlier.keys}
