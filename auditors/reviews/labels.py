"""Keeping a slip of the hand from becoming a new label."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from typing import Any

from errata.auditors.dossier import Dossier, compose_patches
from errata.auditors.tasks import FIXED_TYPES, Classification, declared_field, infer, patch_at, value_at
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Review
from errata.schemas.events.findings import Correction, standing_corrections
from errata.streams.home import Home
from errata.streams.lookups import newest_of_agent

RECENT_EVENTS = 2000
"""Of an agent's actions, and of its corrections: the labels in them are the known ones."""

_SHORTEST_MISTYPED = 5
_MOST_LETTERS_APART = 2


def spelled_as_known(
    home: Home, dossier: Dossier, expected: Any, *, as_typed: bool
) -> tuple[Any, str | None]:
    """`expected` with its label in the known spelling, and that label if it is a new one."""
    action, review = dossier.action, dossier.last(Review)
    agent = home.settings.audit.agents.get(action.agent)
    declared = agent.classifications.get(action.action_type) if agent else None
    if declared and declared.choices and (field := declared_field([action.output], declared)) is not None:
        label = Classification(field).label_in(expected)
        if label is None or label in declared.choices:
            return expected, None
        if known := _respelled(label, declared.choices):
            return _with_label(expected, field, known), None
        raise BadMessage(f"{label} is not among the choices declared for {action.agent}.")
    if as_typed or (action.action_type in FIXED_TYPES and not declared):
        return expected, None

    field = review.label_field if review else None
    if review and field is not None and value_at(expected, field) in review.choices:
        return expected, None
    outputs = [action.output]
    for other in newest_of_agent(home.store, Action, action.agent, RECENT_EVENTS):
        if other.action_type == action.action_type and other.id != action.id:
            outputs.append(other.output)
            if _has_all_of(other.output, expected):
                return expected, None
    if field is None and (task := infer(outputs, action.action_type, declared)):
        field = task.label_field
    if field is None or not isinstance(label := value_at(expected, field), str):
        return expected, None

    corrections = list(newest_of_agent(home.store, Correction, action.agent, RECENT_EVENTS))
    outputs += [correction.output for correction in standing_corrections(corrections)]
    labels = {
        *filter(None, map(Classification(field).label_in, outputs)),
        *(review.choices if review else ()),
    }
    if label in labels:
        return expected, None
    if known := _respelled(label, labels):
        return _with_label(expected, field, known), None
    if near := next((known for known in sorted(labels) if _is_slip(_plain(label), _plain(known))), None):
        raise BadMessage(
            f"{label} would be a new label. Did you mean {near}? If not, give it as typed: "
            "--as-typed, `as_typed`, or the box in the console."
        )
    return expected, label


def _has_all_of(output: Any, expected: Any) -> bool:
    if isinstance(expected, dict) and isinstance(output, dict):
        return all(_has_all_of(output.get(name), value) for name, value in expected.items())
    return bool(output == expected)


def _with_label(expected: Any, field: str, label: str) -> Any:
    return compose_patches(expected, patch_at(expected, field, label))


def _plain(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label).strip().casefold()


def _respelled(label: str, labels: Collection[str]) -> str | None:
    return next((known for known in sorted(labels) if _plain(known) == _plain(label)), None)


def _is_slip(typed: str, known: str) -> bool:
    """A letter added, dropped, changed or swapped. Another number is another label."""
    if len(known) < _SHORTEST_MISTYPED or re.findall(r"\d", typed) != re.findall(r"\d", known):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, typed, known).get_matching_blocks())
    return len(typed) + len(known) - 2 * shared <= _MOST_LETTERS_APART
