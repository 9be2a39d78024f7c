"""What a column's name means, however it is spelled."""

import re
import unicodedata
from functools import lru_cache

from errata.schemas.events.actions import Action, ConsentState, Feedback, ResourceUsage, Usage
from errata.schemas.events.base import Event, Part

Place = tuple[str, ...]
"""Where a column's value goes in the row, such as ("output", "confidence")."""

FREE = ("input", "output", "context", "expected")
_PARTS: dict[str, type[Part]] = {
    "resource_usage": ResourceUsage,
    "consent_state": ConsentState,
    "usage": Usage,
}
_FIELDS = {*Action.model_fields, *Feedback.model_fields} - {*Event.model_fields, "extra"}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


_KNOWN: dict[str, Place] = {
    **{_letters(name): (name,) for name in (*_FIELDS, "timestamp", "feedback_on", "feedback_id", "reviewer")},
    **{_letters(name): (name,) for name in ("outcome_of", "end_of")},
    **{_letters(part + name): (part, name) for part, model in _PARTS.items() for name in model.model_fields},
    # The flat names that the snapshot uses, so that a query's result can be read back.
    **{_letters(name): ("usage", name) for name in Usage.model_fields},
    **{_letters(name): ("resource_usage", name) for name in ResourceUsage.model_fields},
    "durationms": ("resource_usage", "processing_time_ms"),
    "confidence": ("output", "confidence"),
    "outputconfidence": ("output", "confidence"),
}
_INSIDE = re.compile(rf"({'|'.join([*FREE, *_PARTS])})(\s*\.\s*|\s+)(.+)", re.IGNORECASE | re.DOTALL)


@lru_cache(maxsize=4096)
def place_of(name: str) -> Place:
    name = name.strip()
    if known := _KNOWN.get(_letters(name)):
        return known
    found = _INSIDE.fullmatch(name)
    if not found:
        return (name,)
    field, joint, rest = found.groups()
    if not field.islower() or joint != ".":  # the whole name was restyled: "Input User Query"
        rest = re.sub(r"\s+", "_", rest.lower())
    return (field.lower(), *rest.split(".", 16))


def is_known(place: Place) -> bool:
    return place[0] in _FIELDS or _KNOWN.get(_letters(place[0])) == place[:1]


def put(row: dict[str, object], place: Place, value: object) -> bool:
    """False if the place is taken by something else."""
    for name in place[:-1]:
        inner = row.setdefault(name, {})
        if not isinstance(inner, dict):
            return False
        row = inner
    there = row.setdefault(place[-1], value)
    if there is not value and isinstance(there, dict) and isinstance(value, dict):
        return all(put(there, (name,), item) for name, item in value.items())
    return there == value
