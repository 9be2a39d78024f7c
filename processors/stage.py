"""A stage is one family of rules in the stream, with a state of its own."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, Severity, derived_id
from errata.schemas.events.delivery import Forget
from errata.schemas.events.findings import Flag

S = TypeVar("S")
MAX_MARKED = 2_000


class Gone:
    """What a `Forget` names."""

    def __init__(self, actions: Iterable[str], sessions: Iterable[str]) -> None:
        self._actions, self._sessions = set(actions), set(sessions)

    @classmethod
    def of_sessions(cls, keys: Iterable[str]) -> "Gone":
        return cls((), map(Forget.hashed, keys))

    def has(self, action_id: str) -> bool:
        return Forget.hashed(action_id) in self._actions

    def has_session(self, key: str) -> bool:
        return Forget.hashed(key) in self._sessions

    def drop_sessions(self, by_session_key: dict[str, Any]) -> None:
        for key in list(filter(self.has_session, by_session_key)):
            del by_session_key[key]

    def mark_sessions(self, forgotten: OrderedDict[str, None]) -> None:
        """Also those that a replay never met, and only a few: a prune must not fill every checkpoint."""
        for hashed in sorted(self._sessions):
            if hashed in forgotten or len(forgotten) < MAX_MARKED:
                forgotten[hashed] = None
                forgotten.move_to_end(hashed)


class Stage(Protocol[S]):
    version: str
    """Such as `triggers/1`. Raise it when the state's shape changes, and checkpoints are rebuilt."""

    @property
    def state_type(self) -> type[S]:
        """A dataclass that needs no arguments, that pydantic can write as JSON, and that is bounded."""

    def step(self, state: S, event: Event) -> Iterable[Event]:
        """Update `state` in place and yield what follows. Sees each event of `actions` once."""

    def forget(self, state: S, gone: Gone) -> None:
        """Drop all that quotes or names these actions. Their sessions may go on."""


def flag_id(action_id: str, rule: str, discriminator: str = "") -> str:
    """Made from the action's id and not the event's, so that proposed and completed give one flag."""
    return derived_id(action_id, "flag", rule, discriminator)


def flag(
    action: Action,
    rule: str,
    severity: Severity,
    message: str,
    *,
    made_by: str,
    confidence: float = 1.0,
    subject: str | None = None,
    guidance: str | None = None,
) -> Flag:
    return Flag(
        id=flag_id(action.action_id, rule, subject or ""),
        time=action.time,
        origin=action.origin,
        cause=action.id,
        made_by=made_by,
        action_id=action.action_id,
        agent=action.agent,
        session_id=action.session_id,
        rule=rule,
        severity=severity,
        message=message,
        confidence=confidence,
        subject=subject,
        guidance=guidance,
    )
