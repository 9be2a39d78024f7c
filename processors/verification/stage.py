"""Verification in the stream: flags, the corrections that are certain, and a record of each outcome."""

from collections.abc import Iterator
from typing import Any

from errata.processors.rule import version_of
from errata.processors.stage import Gone, flag
from errata.processors.verification.grounding import verify_answer
from errata.processors.verification.history import History
from errata.processors.verification.memories import verify_memory
from errata.processors.verification.memory import Memory
from errata.processors.verification.result import Verification
from errata.processors.verification.rules import RULES
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction
from errata.schemas.events.verification import Verified
from errata.schemas.settings.verification import VerificationSettings

CORRECTION_CONFIDENCE = 0.95
"""The most that any correction claims."""


def why_unverifiable(action: Action) -> str | None:
    if action.action_type not in ("memory_write", "answer"):
        return "only memory_write and answer are verified"
    has_no_result = action.output is None and (action.error or action.phase == "proposed")
    return "it failed or is unfinished, and has no output" if has_no_result else None


class VerificationStage:
    version = version_of("verification/2", RULES)
    state_type = History

    def __init__(self, settings: VerificationSettings) -> None:
        self._settings = settings

    def step(self, state: History, event: Event) -> Iterator[Event]:
        if type(event) is not Action or why_unverifiable(event) or event.phase != "completed":
            return
        if event.action_type == "answer":
            verification = verify_answer(event, self._settings)
        else:
            memory = Memory(event, self._settings)
            verification = verify_memory(memory, state, self._settings.history_memories)
        yield from self._events(event, verification)

    def forget(self, state: History, gone: Gone) -> None:
        for number in [number for number, memory in state.memories.items() if gone.has(memory.action_id)]:
            state.forget(number)

    def _events(self, action: Action, verification: Verification) -> Iterator[Event]:
        about: dict[str, Any] = {
            "time": action.time,
            "origin": action.origin,
            "cause": action.id,
            "made_by": self.version,
            "action_id": action.action_id,
            "agent": action.agent,
        }
        rules = list(dict.fromkeys(finding.rule for finding in verification.findings))
        for rule in rules:
            first, *more = (finding for finding in verification.findings if finding.rule == rule)
            message = " ".join(finding.message for finding in [first, *more[:2]])
            yield flag(
                action, rule, first.severity, message, made_by=self.version, confidence=first.confidence
            )
        stars = verification.quality or 1
        if action.action_type == "memory_write" and stars < self._settings.review_below_stars:
            yield flag(action, "low_quality", "low", f"Its quality is {stars} of 5.", made_by=self.version)
        if verification.correction:
            mended = (
                f for f in verification.findings if f.rule in ("inconsistent_date", "unresolved_entity")
            )
            yield Correction(
                id=derived_id(action.action_id, "correction", "verification"),
                corrected_by="stream",
                output=verification.correction,
                confidence=CORRECTION_CONFIDENCE,
                reason=" ".join(finding.message for finding in mended),
                author="verification",
                **about,
            )
        yield Verified(
            id=derived_id(action.action_id, "verified"),
            session_id=action.session_id,
            action_type=action.action_type,
            outcome=verification.outcome,
            rules=list(rules),
            not_evaluated=list(verification.not_evaluated),
            hallucination_score=verification.hallucination_score,
            quality=stars,
            quality_score=verification.quality_score or 0,
            **about,
        )
