"""Memories with their labels, from files. A label is on its action's row, or on a row with its id."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from errata.files.events import events_of
from errata.files.rows import Row, read_rows
from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.settings import Settings

Label = TypeVar("Label")

FEWEST_LABELS = 30
MAX_ROWS = 50_000


def read_labelled(
    paths: Sequence[Path],
    settings: Settings,
    label_in: Callable[[dict[str, Any]], Label | None],
    reject: Callable[[DeadLetter], None],
) -> tuple[list[tuple[Action, Label]], int]:
    """Also counts the labels that name no memory. `label_in` raises `BadMessage` for a bad label."""
    labels: dict[str, Label] = {}

    def action_rows() -> Iterator[Row]:
        for count, row in enumerate(read_rows(paths, settings.limits), 1):
            if count > MAX_ROWS:
                raise ErrataError(f"There are more than {MAX_ROWS:,} rows. Score a sample of them.")
            if row.problem or not isinstance(row.value, dict) or "feedback_on" in row.value:
                yield row
                continue
            action_id = str(row.value.get("action_id") or f"{row.source}:{row.line}")
            try:
                label = label_in(row.value)
            except BadMessage as error:
                yield row._replace(problem=str(error))
                continue
            if label is not None:
                labels[action_id] = label
            if label is None or "action_type" in row.value or "action_id" not in row.value:
                yield row._replace(value=row.value | {"action_id": action_id})

    memories = {}
    for event in events_of(action_rows(), settings):
        if isinstance(event, DeadLetter):
            reject(event)
        elif isinstance(event, Action) and event.action_type == "memory_write" and event.phase == "completed":
            memories[event.action_id] = event
    pairs = [(memories[action_id], label) for action_id, label in labels.items() if action_id in memories]
    return pairs, len(labels) - len(pairs)
