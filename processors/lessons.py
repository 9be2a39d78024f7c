"""How lessons and lowered sensitivities change the gate's findings. The stream never uses them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import re2

from errata.processors.effects.reading import follow
from errata.processors.gate.review import Finding
from errata.processors.sessions.state import Session
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event
from errata.schemas.events.lessons import Lesson, Sensitivity
from errata.schemas.settings import Settings

LEARNED = "learned"
"""The rule under which a lesson's own pattern fires."""

_SURE = 0.95  # a critical finding this sure is never eased
_WARNING_RISK = 0.4  # as a share of the risk that blocks


class LessonBook:
    def __init__(self) -> None:
        self.lessons: dict[str, Lesson] = {}
        self.sensitivities: dict[str, Sensitivity] = {}
        self._blocking: dict[tuple[str | None, str, str], Lesson] = {}
        self._with_pattern: dict[str, Lesson] = {}

    def apply(self, event: Event) -> None:
        if isinstance(event, Sensitivity):
            earlier = self.sensitivities.get(event.rule, event)
            if (bool(event.restored_by), event.time) >= (bool(earlier.restored_by), earlier.time):
                self.sensitivities[event.rule] = event
        elif (
            isinstance(event, Lesson) and event.revision >= self.lessons.get(event.lesson_id, event).revision
        ):
            self._hold(event)

    def eased(self, settings: Settings) -> dict[str, Sensitivity]:
        """The rules that Errata has eased by itself, by name."""
        return {r: each for r, each in self.sensitivities.items() if each.lowered and may_ease(r, settings)}

    def adjust(
        self, action: Action, findings: list[Finding], settings: Settings, now: datetime
    ) -> list[Finding]:
        block_at = settings.gate.block_at
        eased = (self._eased(action, finding, settings, now) for finding in findings)
        adjusted = [self._hardened(action, finding, block_at, now) for finding in eased if finding]
        for lesson in self.matching(action, now):
            if lesson.status == "active" and lesson.approved_by:
                risk = block_at if lesson.auto_block else _WARNING_RISK * block_at
                message = f"It goes against lesson {lesson.lesson_id}."
                adjusted.append(
                    Finding(
                        LEARNED, "medium", lesson.confidence, message, risk, lesson.text, lesson.lesson_id
                    )
                )
        return adjusted

    def matching(self, action: Action, now: datetime) -> Iterator[Lesson]:
        """The lessons whose pattern matches a command of the action, those in shadow too."""
        lessons = [lesson for lesson in self._with_pattern.values() if applies(lesson, action.agent, now)]
        commands = _commands_of(action) if lessons else set()
        return (lesson for lesson in lessons if any(map(_compiled(lesson.pattern).search, commands)))

    def _hold(self, lesson: Lesson) -> None:
        self.lessons[lesson.lesson_id] = lesson
        cause = lesson.agent, lesson.rule, lesson.subject
        self._blocking.pop(cause, None)
        self._with_pattern.pop(lesson.lesson_id, None)
        if lesson.auto_block and lesson.status == "active":
            self._blocking[cause] = lesson
        if lesson.pattern and lesson.status in ("active", "shadow"):
            self._with_pattern[lesson.lesson_id] = lesson

    def _eased(self, action: Action, finding: Finding, settings: Settings, now: datetime) -> Finding | None:
        if finding.rule not in self.eased(settings):
            return finding
        lesson, block_at = self._blocking_lesson(action, finding, now), settings.gate.block_at
        is_own_pattern = any(finding.guidance == own.message for own in settings.gate.security_patterns)
        is_sure = finding.severity == "critical" and finding.confidence >= _SURE
        if is_sure or is_own_pattern or (lesson and lesson.has_ordered_block):
            return finding
        if finding.risk < block_at:
            return None
        note = "" if lesson else " This rule is eased, so it only warns."
        return replace(finding, risk=_WARNING_RISK * block_at, message=finding.message + note)

    def _hardened(self, action: Action, finding: Finding, block_at: float, now: datetime) -> Finding:
        if finding.risk >= block_at or not (lesson := self._blocking_lesson(action, finding, now)):
            return finding
        return replace(
            finding,
            risk=block_at,
            confidence=max(finding.confidence, lesson.confidence),
            message=f"{finding.message} This mistake has been confirmed before (lesson {lesson.lesson_id}).",
        )

    def _blocking_lesson(self, action: Action, finding: Finding, now: datetime) -> Lesson | None:
        causes = ((agent, finding.rule, finding.subject or "") for agent in (action.agent, None))
        return next((x for x in map(self._blocking.get, causes) if x and applies(x, action.agent, now)), None)


def may_ease(rule: str, settings: Settings) -> bool:
    """Never a rule whose weight a person chose."""
    is_ordered = rule in (
        LEARNED,
        "gate_tampering",
        *settings.gate.risks,
        *(p.name for p in settings.policies),
    )
    return settings.learning.lower_sensitivity and not is_ordered


def easing_notice(eased: Sensitivity) -> str:
    """For people. What undoes it differs by door, so that is left to the caller."""
    return (
        f"Errata has eased {eased.rule}: people found {eased.overturned} of its last {eased.findings} "
        "findings wrong. For every agent it now only warns where it blocked, unless the harm is certain."
    )


def has_expired(lesson: Lesson, now: datetime) -> bool:
    return lesson.expires is not None and lesson.expires <= now


def status_of(lesson: Lesson, now: datetime) -> str:
    return "expired" if has_expired(lesson, now) and lesson.status != "retired" else lesson.status


def applies(lesson: Lesson, agent: str | None, now: datetime) -> bool:
    return (agent is None or lesson.agent in (None, agent)) and not has_expired(lesson, now)


def _commands_of(action: Action) -> set[bytes]:
    """The text as typed, and each program that it runs, so that `^npm` finds `cd web && sudo npm i`."""
    typed = action.input.get("command") if isinstance(action.input, dict) else None
    commands = [typed] if isinstance(typed, str) else []
    if action.action_type in ("shell", "tool_call"):
        commands += map(str, follow(action, Session()).commands)
    return {command.encode(errors="replace") for command in commands}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode())
