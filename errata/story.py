"""Everything that the log knows about one action."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from errata.schemas.errors import UnknownAction
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.events.findings import Correction, standing_correction
from errata.schemas.jsons import merge_patch
from errata.streams.home import Home


@dataclass(frozen=True)
class Story:
    action: Action
    events: Sequence[Event]
    """All the others that name the action, in the order in which they were stored."""
    correction: Correction | None
    """The one that holds."""

    @property
    def current_output(self) -> Any:
        return (
            merge_patch(self.action.output, self.correction.output) if self.correction else self.action.output
        )


def story_of(home: Home, action_id: str) -> Story:
    action = home.store.action(action_id)
    if action is None:
        raise UnknownAction(
            f"There is no action {action_id} in {home.folder}. It may have been pruned; "
            'errata query "SELECT action_id FROM actions" lists the ids.'
        )
    named: list[Event] = home.store.events(action_id=action_id)
    events = [event for event in named if not isinstance(event, Action)]
    return Story(action, events, standing_correction([e for e in events if isinstance(e, Correction)]))
