"""What a policy sees: the documented view of an action and its session."""

from collections.abc import Iterable
from typing import Any

from errata.processors.sessions.check import NotEvaluated
from errata.processors.sessions.scribe import Moment, Reading, args_of
from errata.processors.sessions.transcript import MAX_CALLS, MAX_SESSION_BYTES, Call, Transcript
from errata.schemas.events.actions import Action

OF_AN_ACTION = ("action", "args", "calls", "said", "now")
AT_THE_END = ("calls", "said", "now")

_SHOWN = {
    "action_id", "agent", "action_type", "session_id", "input", "reasoning_trace", "consent_state", "context",
    "user_id", "version", "model", "environment", "tags", "trace_id", "parent_id", "tool",
}  # fmt: skip
"""Nothing that is known only after the action has run, or the gate and the stream would differ."""


def variables_of(moment: Moment) -> dict[str, Any]:
    action = moment.action
    return {
        "action": action_variable(action),
        "args": args_of(action),
        "calls": calls_variable(moment.calls),
        "said": moment.said,
        "now": action.time,
    }


def action_variable(action: Action) -> dict[str, Any]:
    fields = {name: value for name in _SHOWN if (value := getattr(action, name)) is not None}
    if action.consent_state:
        fields["consent_state"] = action.consent_state.model_dump()
    extra = action.extra if isinstance(action.extra, dict) else {}
    return extra | dict(sorted(fields.items())) | {"timestamp": action.local_time.isoformat()}


def calls_variable(calls: Iterable[Call]) -> list[dict[str, Any]]:
    return [
        {
            "tool": c.tool,
            "type": c.type,
            "args": c.args,
            "result": c.result,
            "failed": c.failed,
            "step": c.step,
        }
        for c in calls
    ]


def require_whole(transcript: Transcript, reading: Reading) -> None:
    """Raises `NotEvaluated` if anything that could be read is missing."""
    if not (transcript.lost or transcript.said_is_cut or transcript.cut_tools or transcript.emptied_tools):
        return
    reads_calls = reading.tools != frozenset()
    if transcript.lost and (reading.said or reads_calls):
        raise NotEvaluated(transcript.lost)
    if reading.said and transcript.said_is_cut:
        raise NotEvaluated("the user's messages were too many or too long to keep")
    if any(map(reading.reads, transcript.cut_tools)):
        raise NotEvaluated(f"the session's history was cut to its last {MAX_CALLS:,} calls")
    has_contents = (reading.args, reading.result) != (frozenset(), frozenset())
    if has_contents and any(map(reading.reads, transcript.emptied_tools)):
        raise NotEvaluated(f"the session's history was cut to {MAX_SESSION_BYTES // 2**20} MiB")
