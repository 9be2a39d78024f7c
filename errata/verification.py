"""Verify a memory before storing it, or an answer before giving it."""

import threading
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from errata.processors.verification.grounding import Entailment, verify_answer
from errata.processors.verification.history import History
from errata.processors.verification.memories import verify_memory
from errata.processors.verification.memory import Memory
from errata.processors.verification.result import Finding, Verification
from errata.processors.verification.stage import why_unverifiable
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.intake import Intake
from errata.schemas.settings import Settings, load_settings

__all__ = ["Finding", "Verification", "Verifier"]


class Verifier:
    """Stores nothing, but keeps what it has seen as each user's history. Threads may share one.

    `config` is the settings file, if not the usual one. With `entailment=True`, the model of the
    `nli` extra also reads each answer, if it is installed and enabled. A function stands in for that model.
    """

    def __init__(
        self, config: str | Path | Settings | None = None, *, entailment: bool | Entailment = False
    ) -> None:
        self._settings = (
            config if isinstance(config, Settings) else load_settings(Path(config) if config else None)
        )
        self._intake = Intake(self._settings)
        self._entailment = _installed_model(self._settings) if entailment is True else entailment or None
        self._history = History()
        self._lock = threading.Lock()

    def verify_memory(
        self,
        text: str,
        memory: Mapping[str, Any],
        *,
        user: str,
        persona: str | None = None,
        time: datetime | None = None,
    ) -> Verification:
        """Check `memory` against the `text` that `user` said at `time`, which gives the time zone too."""
        said = {"text": text, "user": user, "persona": persona}
        timestamp = time.isoformat() if time else None
        return self.verify(
            {
                "agent": "-",
                "action_type": "memory_write",
                "timestamp": timestamp,
                "input": said,
                "output": memory,
            }
        )

    def verify_answer(self, text: str, context: Any, *, query: str | None = None) -> Verification:
        """Check `text` against the `context` that it must rest on: a string, or a list of them."""
        given = {"context": context, "user_query": query}
        return self.verify({"agent": "-", "action_type": "answer", "input": given, "output": {"text": text}})

    def verify(self, action: Mapping[str, Any] | Action) -> Verification:
        """Check a `memory_write` or an `answer`. Any other action comes back not evaluated."""
        action, settings = self._parsed(action), self._settings.verification
        if reason := why_unverifiable(action):
            return Verification(action.action_id, not_evaluated={"all": reason}, evaluated=False)
        if action.action_type == "answer":
            return verify_answer(action, settings, self._entailment)
        with self._lock:
            return verify_memory(Memory(action, settings), self._history, settings.history_memories)

    def _parsed(self, action: Mapping[str, Any] | Action) -> Action:
        if isinstance(action, Action):
            return action
        now = datetime.now(self._settings.timezone)
        event = self._intake.event(action, origin="live", now=now, new_id=lambda: uuid4().hex)
        if not isinstance(event, Action):
            raise BadMessage("it is feedback, and only an action can be verified")
        return event


def _installed_model(settings: Settings) -> Entailment | None:
    from errata.auditors.verification.entailment import load_entailment

    return load_entailment(settings.verification.entailment)
