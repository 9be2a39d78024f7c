"""Actions with their labels, from files. A label is on its action's row, or on a row with its id."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from errata.ingest.files.events import events_of
from errata.ingest.files.rows import Row, read_rows
from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.settings import Settings

Label = TypeVar("Label")

FEWEST_LABELS = 30
MAX_ROWS = 200_000

_LABEL_KEYS = ("expected", "correct", "ratings")


@dataclass(frozen=True, slots=True)
class Labelled(Generic[Label]):
    actions: list[Action]
    """All of them, with their labels taken off and without feedback: either would give the answers away."""
    labels: dict[str, Label]
    """By action id."""

    def memories(self) -> list[tuple[Action, Label]]:
        found = {
            a.action_id: a for a in self.actions if a.action_type == "memory_write" and a.phase == "completed"
        }
        return [(found[action_id], label) for action_id, label in self.labels.items() if action_id in found]


def read_labelled(
    paths: Sequence[Path],
    settings: Settings,
    label_in: Callable[[dict[str, Any]], Label | None],
    reject: Callable[[DeadLetter], None],
) -> Labelled[Label]:
    """`label_in` finds a row's label, and raises `BadMessage` for a bad one."""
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
                unlabelled = {key: value for key, value in row.value.items() if key not in _LABEL_KEYS}
                yield row._replace(value=unlabelled | {"action_id": action_id})

    actions = []
    for event in events_of(action_rows(), settings):
        if isinstance(event, DeadLetter):
            reject(event)
        elif isinstance(event, Action):
            actions.append(event)
    return Labelled(actions, labels)
