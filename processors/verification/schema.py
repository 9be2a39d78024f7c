"""Level 1: is the memory well formed?"""

from collections.abc import Iterator
from typing import Any

from errata.processors.verification.memory import MAX_ENTITIES, Memory, period_of, scalar_text, text_in
from errata.processors.verification.result import Finding, Words


def check_schema(memory: Memory) -> Iterator[Finding]:
    if not isinstance(memory.action.output, dict):
        yield Finding(
            "invalid_schema", "output must be an object.", Words.whole("output", memory.action.output)
        )
        return
    for path, value, demand in _faults(memory.output, memory.settings.personas):
        yield Finding("invalid_schema", f"{path} must be {demand}.", Words.whole(f"output.{path}", value))


def _faults(output: dict[str, Any], personas: tuple[str, ...]) -> Iterator[tuple[str, Any, str]]:
    for key in ("content", "summary"):
        if not text_in(output, key):
            yield key, output.get(key), "some text"
    optional = {
        "quality_score": (_is_between(output.get("quality_score"), 1, 5), "a number from 1 to 5"),
        "confidence": (_is_between(output.get("confidence"), 0, 1), "a number from 0 to 1"),
        "persona": (output.get("persona") in personas, f"one of {', '.join(personas)}"),
        "resolved_date": (period_of(output.get("resolved_date")), "a date such as 2026-02-26"),
        "verified": (isinstance(output.get("verified"), bool), "true or false"),
    }
    for key, (is_valid, demand) in optional.items():
        if output.get(key) is not None and not is_valid:
            yield key, output[key], demand
    entities = output.get("entities")
    if isinstance(entities, list) and len(entities) <= MAX_ENTITIES:
        for index, entity in enumerate(entities):
            yield from _entity_faults(f"entities.{index}", entity)
    else:
        yield "entities", entities, f"a list of at most {MAX_ENTITIES}"


def _entity_faults(path: str, entity: Any) -> Iterator[tuple[str, Any, str]]:
    if not (isinstance(entity, dict) and text_in(entity, "type") and scalar_text(entity.get("value"))):
        yield path, entity, "an object with a type and a value"
    elif entity.get("confidence") is not None and not _is_between(entity["confidence"], 0, 1):
        yield f"{path}.confidence", entity["confidence"], "a number from 0 to 1"


def _is_between(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high
