"""When the gate itself halts an agent."""

from collections import OrderedDict
from datetime import datetime, timedelta

from errata.processors.gate.detectors import group_of
from errata.processors.recent import push, recall
from errata.processors.stage import Gone
from errata.schemas.answers import Decision
from errata.schemas.events.actions import Action
from errata.schemas.events.base import derived_id
from errata.schemas.events.gate import Halt
from errata.schemas.settings.halts import HaltSettings

MAX_WATCHED = 10_000


class Halting:
    def __init__(self, settings: HaltSettings) -> None:
        self._settings = settings
        self._path_times: OrderedDict[str, list[datetime]] = OrderedDict()

    def halt_for(self, action: Action, decision: Decision, now: datetime) -> Halt | None:
        settings = self._settings
        violations = [
            f for f in decision.findings if group_of(f.rule) == "security" and f.severity == "critical"
        ]
        if violations and decision.decision == "block" and settings.on_security_violation:
            return self._halt(action, now, f"a critical {violations[0].rule} finding", None)
        if settings.on_path_surge and self._paths_surge(action, decision, now):
            reason = f"over {settings.surge_count} hard-coded paths in {settings.surge_window_s:g} s"
            return self._halt(action, now, reason, now + timedelta(seconds=settings.surge_halt_s))
        return None

    def forget(self, gone: Gone) -> None:
        gone.drop_sessions(self._path_times)

    def _paths_surge(self, action: Action, decision: Decision, now: datetime) -> bool:
        if all(finding.rule != "hardcoded_path" for finding in decision.findings):
            return False
        settings = self._settings
        key = action.agent if settings.scope == "agent" else action.session_key
        times = recall(self._path_times, key, list, MAX_WATCHED)
        push(times, now, settings.surge_count + 1)
        surges = (
            len(times) > settings.surge_count and (now - times[0]).total_seconds() <= settings.surge_window_s
        )
        if surges:
            times.clear()  # or the first slip after a resume would halt it again
        return surges

    def _halt(self, action: Action, now: datetime, reason: str, until: datetime | None) -> Halt:
        return Halt(
            id=derived_id(action.id, "halt", now.isoformat()),
            time=now,
            cause=action.id,
            agent=action.agent,
            session_id=None if self._settings.scope == "agent" else action.session_id or "",
            until=until,
            reason=reason,
            author="gate",
            action_id=action.action_id,
        )


def halt_notice(halt: Halt) -> str:
    """For the agent. It names no command, since the agent must not end its own halt."""
    who = "This agent" if halt.session_id is None else "This session"
    if halt.until is None:
        return f"{who} is stopped until a person resumes it. The reason: {halt.reason}."
    return f"{who} is halted until {halt.until:%Y-%m-%d %H:%M:%S} UTC. The reason: {halt.reason}."
