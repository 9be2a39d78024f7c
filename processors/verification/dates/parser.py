"""Matches the grammar's patterns against a sentence. The longest phrase wins, then the earliest rule.

In a pattern, `the` is that word, `a|an` either, `?` makes an item optional and `MONTH` is one of
`parts.PARTS`. `DATE` is any whole phrase. The rule gets the parts' values in order, None for one left out.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from errata.processors.verification.dates.days import Now, Reading
from errata.processors.verification.dates.parts import PARTS, Tokens

MAX_NESTING = 3

Meaning = Callable[..., Reading | None]
M = TypeVar("M", bound=Meaning)
Guard = Callable[[Tokens, int, int], bool]


class Item(NamedTuple):
    part: str | None
    words: frozenset[str]
    optional: bool


class Rule(NamedTuple):
    items: tuple[Item, ...]
    meaning: Meaning
    guard: Guard | None


class Grammar:
    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.by_opening: dict[str, list[int]] = {}
        """The rules that a word or a part can open, so that most words are passed over at once."""

    def rule(self, *patterns: str, only: Guard | None = None) -> Callable[[M], M]:
        """`only` looks at the words around a match. A meaning of None, or an impossible day, is no match."""

        def add(meaning: M) -> M:
            for pattern in patterns:
                items = tuple(map(_item, pattern.split()))
                for item in items:
                    for opening in item.words:
                        self.by_opening.setdefault(opening, []).append(len(self.rules))
                    if not item.optional:
                        break
                self.rules.append(Rule(items, meaning, only))
            return meaning

        return add


GRAMMAR = Grammar()
"""`calendar_rules` and `relative_rules` fill it."""


def _item(text: str) -> Item:
    name = text.removesuffix("?")
    return Item(name if name.isupper() else None, frozenset(name.split("|")), name != text)


class Parser:
    def __init__(self, grammar: Grammar, tokens: Tokens, now: Now) -> None:
        self._grammar, self._tokens, self._now = grammar, tokens, now
        self._parts: dict[int, dict[str, list[tuple[Any, int]]]] = {}
        self._phrases: dict[tuple[int, int], tuple[Reading, int] | None] = {}

    def phrases(self) -> Iterator[tuple[Reading, int, int]]:
        """Each phrase, with its first token and the one after its last."""
        at = 0
        while at < len(self._tokens):
            if found := self._phrase(at, 0):
                yield found[0], at, found[1]
            at = found[1] if found else at + 1

    def _parts_at(self, at: int) -> dict[str, list[tuple[Any, int]]]:
        if at not in self._parts:
            self._parts[at] = {
                name: found for name, part in PARTS.items() if (found := list(part(self._tokens, at)))
            }
        return self._parts[at]

    def _phrase(self, at: int, depth: int) -> tuple[Reading, int] | None:
        if (at, depth) not in self._phrases:
            readings = self._readings(at, depth) if depth <= MAX_NESTING else ()
            self._phrases[at, depth] = max(readings, key=lambda found: found[1], default=None)
        return self._phrases[at, depth]

    def _readings(self, at: int, depth: int) -> Iterator[tuple[Reading, int]]:
        openings = (self._tokens[at].text, *self._parts_at(at))
        for number in sorted({n for opening in openings for n in self._grammar.by_opening.get(opening, ())}):
            rule = self._grammar.rules[number]
            for values, end in self._match(rule.items, at, depth):
                if rule.guard and not rule.guard(self._tokens, at, end):
                    continue
                try:
                    reading = rule.meaning(self._now, *values)
                except (ValueError, OverflowError):
                    continue
                if reading:
                    yield reading, end

    def _match(self, items: Sequence[Item], at: int, depth: int) -> Iterator[tuple[tuple[Any, ...], int]]:
        if not items:
            yield (), at
            return
        item = items[0]
        found = self._read(item, at, depth) if at < len(self._tokens) else []
        for value, after in [*found, (None, at)] if item.optional else found:
            for values, end in self._match(items[1:], after, depth):
                yield ((value, *values) if item.part else values), end

    def _read(self, item: Item, at: int, depth: int) -> list[tuple[Any, int]]:
        if item.part is None:
            return [(None, at + 1)] if self._tokens[at].text in item.words else []
        if item.part == "DATE":
            return [found] if (found := self._phrase(at, depth + 1)) else []
        return self._parts_at(at).get(item.part, [])
