"""The processor that both hosts run: every stage in turn, then the action confidence."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from errata.processors.answers import answer_digest
from errata.processors.confidence import action_confidence
from errata.processors.feedback import UserDisagreement
from errata.processors.gate.detector import Detector
from errata.processors.gate.stage import GateStage
from errata.processors.recent import remember
from errata.processors.reviewers import reviewer_for, session_judge_for
from errata.processors.stage import Gone, Stage
from errata.processors.timeouts import Timeouts
from errata.processors.triggers import Triggers
from errata.processors.verification.stage import VerificationStage
from errata.schemas.events.actions import Action, action_event_id
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.delivery import Forget
from errata.schemas.events.findings import Assessment, Flag
from errata.schemas.settings import Settings

MAX_APPLIED_IDS = 20_000
"""An older duplicate is applied again. Its outputs have the same ids, so only the statistics notice."""
MAX_ANSWERS = 5_000


@dataclass(slots=True)
class Seen:
    applied: OrderedDict[str, None] = field(default_factory=OrderedDict)
    answer_counts: OrderedDict[str, int] = field(default_factory=OrderedDict)


@dataclass(slots=True)
class StreamState:
    seen: Seen
    stages: list[Any]


class StreamProcessor:
    """`step` updates the state that it is given and returns it: a copy for each event would cost too much."""

    def __init__(self, settings: Settings, extra_detectors: Sequence[Detector] = ()) -> None:
        self._stages: list[Stage[Any]] = [
            Triggers(settings.triggers),
            Timeouts(settings.triggers),
            UserDisagreement(settings.triggers),
            GateStage(reviewer_for(settings, extra_detectors, replays=True), session_judge_for(settings)),
            VerificationStage(settings.verification),
        ]
        self._state_types = [Seen, *(stage.state_type for stage in self._stages)]
        self.version = " ".join(["stream/2", *(stage.version for stage in self._stages)])

    def start(self) -> StreamState:
        return StreamState(Seen(), [stage.state_type() for stage in self._stages])

    def step(self, state: StreamState, event: Event) -> tuple[StreamState, list[Event]]:
        if _is_stale(event, state.seen):
            return state, []
        remember(state.seen.applied, event.id, None, MAX_APPLIED_IDS)
        outputs: list[Event] = []
        gone = Gone(event.actions, event.sessions) if type(event) is Forget else None
        for stage, stage_state in zip(self._stages, state.stages, strict=True):
            if gone:
                stage.forget(stage_state, gone)
            outputs += stage.step(stage_state, event)
        if type(event) is Action and event.phase == "completed":
            outputs.append(_assess(event, outputs, state.seen))
        return state, outputs

    def dump(self, state: StreamState) -> bytes:
        parts = zip(self._state_types, [state.seen, *state.stages], strict=True)
        return b"\n".join(_adapter(kind).dump_json(part) for kind, part in parts)

    def load(self, data: bytes) -> StreamState:
        parts = zip(self._state_types, data.split(b"\n"), strict=True)
        seen, *stages = (_adapter(kind).validate_json(part) for kind, part in parts)
        return StreamState(seen, stages)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _is_stale(event: Event, seen: Seen) -> bool:
    """A duplicate, or a proposal that its own completion overtook."""
    if type(event) is Action and event.phase == "proposed":
        return event.id in seen.applied or action_event_id(event.action_id, "completed") in seen.applied
    return event.id in seen.applied


def _assess(action: Action, outputs: list[Event], seen: Seen) -> Assessment:
    answer = f"{action.agent}\x1f{action.action_type}\x1f{answer_digest(action)}"
    similar_cases = seen.answer_counts.get(answer, 0)
    remember(seen.answer_counts, answer, similar_cases + 1, MAX_ANSWERS)
    fired = [event.rule for event in outputs if type(event) is Flag and event.action_id == action.action_id]
    return Assessment(
        id=derived_id(action.action_id, "assessment"),
        time=action.time,
        origin=action.origin,
        cause=action.id,
        made_by="confidence/1",
        action_id=action.action_id,
        agent=action.agent,
        action_confidence=action_confidence(action, fired, similar_cases),
    )
