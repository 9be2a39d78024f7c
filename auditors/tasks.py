"""Telling which actions are classifications, and finding their text and label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from errata.schemas.events.actions import Action
from errata.schemas.jsons import dump_json
from errata.schemas.settings.audit import TaskSettings

FIXED_TYPES = frozenset(
    {"shell", "file_write", "file_edit", "file_read", "tool_call", "message", "llm_call", "answer"}
    | {"memory_write"}
)
MAX_LABEL_CHARS = 80
MAX_TEXT_CHARS = 2000
ENOUGH_TO_TELL = 50
"""Fewer outputs than this may not yet show which values recur."""

_MIN_REPEATED_SHARE = 0.2
_USUAL_LABELS = 500  # a field with more is the label only if no other is as likely
_MAX_RIVAL_WORDS = 3
_LABEL_WORDS = re.compile("label|intent|categor|class|topic|route|sentiment|predict", re.IGNORECASE)
_NEVER_LABELS = re.compile(r"(^|[._])(id|status|error|model|version|unit|currency)$", re.IGNORECASE)
_NEVER_TEXT = re.compile(r"(^|[._])(id|ids|uuid|at|time|timestamp|date|context|choices|labels|options)(\.|$)")


class Task(NamedTuple):
    """What memory and trust are kept for."""

    agent: str
    action_type: str

    @classmethod
    def of(cls, action: Action) -> "Task":
        return cls(action.agent, action.action_type)


@dataclass(frozen=True)
class Classification:
    """Where a task's text and label are."""

    label_field: str
    """Empty when the whole output is the label."""
    text_fields: Sequence[str] = ()
    choices: Sequence[str] = ()
    """Only those declared; the memory knows those that it has seen."""

    def label_in(self, output: Any) -> str | None:
        value = value_at(output, self.label_field)
        if isinstance(value, int):
            return dump_json(value)
        return value if isinstance(value, str) and 0 < len(value) <= MAX_LABEL_CHARS else None

    def patch(self, label: str, output: Any) -> Any:
        """The merge patch that puts `label` into `output`, as the type that was there."""
        value: Any = label
        if isinstance(value_at(output, self.label_field), int) and re.fullmatch(
            r"true|false|0|-?[1-9][0-9]{0,17}", label
        ):
            value = label == "true" if label.isalpha() else int(label)
        return patch_at(output, self.label_field, value)

    def text_in(self, given: Any) -> str:
        return text_of([value_at(given, field) for field in self.text_fields] if self.text_fields else given)


def text_of(value: Any) -> str:
    """The words in a JSON value, without ids and times, which would make equal cases differ."""
    words = [leaf for path, leaf in _leaves(value) if isinstance(leaf, str) and not _NEVER_TEXT.search(path)]
    return (" | ".join(words) or dump_json(value))[:MAX_TEXT_CHARS]


def infer(outputs: Sequence[Any], action_type: str, declared: TaskSettings | None) -> Classification | None:
    """The classification that these outputs are answers to, if they have a short field whose values recur."""
    field = declared_field(outputs, declared) if declared else None
    if field is None:
        field = _label_field(outputs, promised=bool(declared or _LABEL_WORDS.search(action_type)))
    if field is None:
        return None
    return (
        Classification(field, declared.text_fields, declared.choices) if declared else Classification(field)
    )


def declared_field(outputs: Sequence[Any], declared: TaskSettings) -> str | None:
    """The field that the settings name, or else the one that holds their choices."""
    if declared.label_field is not None:
        return declared.label_field
    paths = Counter(path for output in outputs for path, leaf in _leaves(output) if leaf in declared.choices)
    return max((path for path in paths if "[" not in path), key=paths.__getitem__, default=None)


def _label_field(outputs: Sequence[Any], *, promised: bool) -> str | None:
    outputs = [output for output in outputs if output is not None]
    paths = {path for output in outputs for path, _ in _leaves(output) if "[" not in path}
    too_early_to_tell = len(outputs) < ENOUGH_TO_TELL
    ranked = []
    has_rival = False
    for path in paths:
        if _NEVER_LABELS.search(path) and not _LABEL_WORDS.search(path):
            continue
        labels = Counter(filter(None, map(Classification(path).label_in, outputs)))
        named = bool(_LABEL_WORDS.search(path))
        is_number = any(type(value_at(output, path)) in (int, float) for output in outputs)
        if labels.total() < 0.8 * len(outputs) or (is_number and not named):
            continue
        repeated_share = 1 - len(labels) / labels.total()
        recurs = len(labels) > 1 and repeated_share >= _MIN_REPEATED_SHARE / (4 if named else 1)
        if recurs or (too_early_to_tell and (named or promised)):
            ranked.append((named, recurs, len(labels) <= _USUAL_LABELS, len(labels), path))
        elif len(labels) > 1:
            has_rival |= all(len(label.split()) <= _MAX_RIVAL_WORDS for label in labels)
    if not ranked:
        return None
    named, *_, path = max(ranked)
    # A yes-or-no field recurs at once, long before the label beside it does, and the choice is for good.
    return None if too_early_to_tell and has_rival and not named else path


def _names(path: str) -> list[str]:
    return path.split(".") if path else []


def value_at(value: Any, path: str) -> Any:
    """Dots reach into nested objects, unless a field has them in its name."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for name in _names(path):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def patch_at(output: Any, path: str, value: Any) -> Any:
    """The merge patch that puts `value` where `value_at` looks."""
    for name in [path] if isinstance(output, dict) and path in output else reversed(_names(path)):
        value = {name: value}
    return value


def _leaves(value: Any, path: str = "", depth: int = 4) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
    elif depth:
        items = sorted(value.items()) if isinstance(value, dict) else (("[]", item) for item in value)
        for name, item in items:
            yield from _leaves(item, f"{path}.{name}" if path else name, depth - 1)
