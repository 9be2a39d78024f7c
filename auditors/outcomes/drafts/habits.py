"""An agent's calls, whatever their outcome: which tool looks up what, and which fields are choices."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from errata.processors.sessions.errands import only_looks
from errata.processors.sessions.scribe import args_of, is_call, result_of
from errata.schemas.events.actions import Action

MAX_CHOICES = 4
"""A field with more values is no choice, and may well hold something personal."""
MAX_CHOICE_CHARS = 40
MAX_FIELDS = 30

_USUALLY = 0.75


class Call(NamedTuple):
    """As a policy sees it."""

    tool: str
    args: dict[str, Any]
    result: Any
    failed: bool


class Lookup(NamedTuple):
    """A tool that reads the record which another's argument names."""

    tool: str
    own_key: str
    key: str

    def finds(self, earlier: Call, call: Call) -> bool:
        return (
            not earlier.failed
            and self.key in call.args
            and earlier.args.get(self.own_key) == call.args[self.key]
        )


def calls_of(actions: Sequence[Action]) -> list[Call]:
    calls = (
        (action, args_of(action))
        for action in actions
        if action.action_type == "tool_call" and is_call(action)
    )
    return [
        Call(action.tool, args, result_of(action), action.error is not None)
        for action, args in calls
        if action.tool and isinstance(args, dict)
    ]


class Habits:
    def __init__(self, sessions: Sequence[Sequence[Call]]) -> None:
        self._values: dict[tuple[str, str, str], Counter[Any]] = defaultdict(Counter)
        self._shapes: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)
        self._made: Counter[str] = Counter()
        self._looked_up: dict[str, Counter[Lookup]] = defaultdict(Counter)
        for calls in sessions:
            for place, call in enumerate(calls):
                self._note(call, calls[:place])

    def choices(self, tool: str, part: str, field: str) -> list[Any]:
        """The few values that a field of a tool's `args` or `result` takes again and again, if it does."""
        values = self._values.get((tool, part, field), Counter())
        is_choice = 2 <= len(values) <= MAX_CHOICES and values.total() >= 3 * len(values)
        return (
            sorted(values, key=str)
            if is_choice and all(len(str(v)) <= MAX_CHOICE_CHARS for v in values)
            else []
        )

    def share(self, tool: str, part: str, field: str, choice: Any) -> float:
        values = self._values[tool, part, field]
        return values[choice] / values.total()

    def lookups(self, tool: str) -> list[Lookup]:
        return sorted(self._looked_up.get(tool, ()))

    def usually_after(self, lookup: Lookup) -> tuple[str, ...]:
        """The tools that are seldom called without it."""
        return tuple(
            sorted(t for t, seen in self._looked_up.items() if seen[lookup] >= _USUALLY * self._made[t])
        )

    def changers(self) -> tuple[str, ...]:
        return tuple(sorted(self._made))

    def sources(self, lookup: Lookup) -> tuple[str, ...]:
        """The tools that return the record, since one that changes it gives its newer state."""
        changers = (
            t for t, seen in self._looked_up.items() if lookup in seen and lookup.key == lookup.own_key
        )
        return lookup.tool, *sorted(
            tool for tool in changers if self._shape(tool) == self._shape(lookup.tool)
        )

    def _shape(self, tool: str) -> frozenset[str] | None:
        return next((shape for shape, _ in self._shapes[tool].most_common(1)), None)

    def _note(self, call: Call, earlier: Sequence[Call]) -> None:
        result = call.result if isinstance(call.result, dict) and not call.failed else {}
        if result:
            self._shapes[call.tool][frozenset(result)] += 1
        for part, fields in ("args", call.args), ("result", result):
            for field, value in list(fields.items())[:MAX_FIELDS]:
                values = self._values[call.tool, part, field]
                if isinstance(value, str | bool) and (value in values or len(values) <= MAX_CHOICES):
                    values[value] += 1
        if not only_looks(call.tool):
            self._made[call.tool] += 1
            self._looked_up[call.tool].update(
                {
                    Lookup(read.tool, own_key, key)
                    for read in earlier
                    if len(read.args) == 1 and only_looks(read.tool)
                    for own_key, name in read.args.items()
                    for key, value in call.args.items()
                    if value == name and (isinstance(value, str) or key == own_key)
                }
            )
