"""From the JSON that producers write to events. Every door into Errata goes through here."""

import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from pydantic import ValidationError

from errata.schemas.errors import BadMessage, describe
from errata.schemas.events.actions import (
    Action,
    ConsentState,
    Feedback,
    ResourceUsage,
    Usage,
    action_event_id,
)
from errata.schemas.events.base import Event, Origin, derived_id
from errata.schemas.events.sessions import SessionEnd, SessionOutcome
from errata.schemas.jsons import dump_json
from errata.schemas.limits import cut_texts, plain_json
from errata.schemas.parsing import read_share, read_time
from errata.schemas.redaction import Redactor
from errata.schemas.settings import Settings
from errata.schemas.usage import with_own_usage

_SET_BY_ERRATA = {*Event.model_fields, "utc_offset_minutes", "extra"}
_ACTION_FIELDS = Action.model_fields.keys() - _SET_BY_ERRATA
_FEEDBACK_FIELDS = Feedback.model_fields.keys() - _SET_BY_ERRATA - {"action_id"}
_NESTED_FIELDS = {
    "resource_usage": ResourceUsage.model_fields.keys(),
    "consent_state": ConsentState.model_fields.keys(),
    "usage": Usage.model_fields.keys(),
}
_NAMES = (
    "action_id",
    "session_id",
    "user_id",
    "version",
    "trace_id",
    "parent_id",
    "agent",
    "outcome_of",
    "end_of",
)
NEVER_REDACTED = (
    "action_id",
    "feedback_on",
    "feedback_id",
    "outcome_of",
    "end_of",
    "agent",
    "session_id",
    "action_type",
    "timestamp",
    "phase",
)
_KNOWN_TYPES = frozenset(
    (
        "shell",
        "file_write",
        "file_edit",
        "file_read",
        "tool_call",
        "message",
        "user_message",
        "llm_call",
        "answer",
        "memory_write",
    )
)
_MINUTE = timedelta(minutes=1)
_SUCCESS = {
    **dict.fromkeys(
        ("true", "yes", "y", "1", "1.0", "pass", "passed", "success", "ok", "wahr", "vrai"), True
    ),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "fail", "failed", "failure", "falsch", "faux"), False),
    "unknown": None,
}

Reported = Action | Feedback | SessionOutcome | SessionEnd


class Intake:
    """`now` and `new_id` stand in for a missing timestamp and id. A bad row raises `BadMessage`."""

    def __init__(self, settings: Settings) -> None:
        self._limits, self._zone = settings.limits, settings.timezone
        self.redactor = Redactor(settings.redaction)

    def event(
        self, row: Any, *, origin: Origin, now: datetime, new_id: Callable[[], str], redact: bool = True
    ) -> Reported:
        """Only the gate passes `redact=False`, for an action that it reviews and never stores."""
        given = {name: value for name, value in self.clean(row, redact=redact).items() if value is not None}
        time = read_time(given.pop("timestamp", now), self._zone)
        _respell(given)
        given = with_own_usage(given)
        try:
            return _reader_of(given)(given, origin, time, new_id)
        except ValidationError as error:
            raise BadMessage(describe(error)) from error

    def clean(self, row: Any, *, redact: bool = True) -> dict[str, Any]:
        """The row as it may be stored or spooled: plain JSON, redacted, and within the limits."""
        if not isinstance(row, Mapping):
            raise BadMessage(f"expected a JSON object, got {type(row).__name__}")
        limits = self._limits
        row, data = plain_json(row, limits.nesting)
        if redact and self.redactor.may_change(data):  # before the cut, which could leave half a secret
            row = self.redactor.value(row) | {name: row[name] for name in NEVER_REDACTED if name in row}
        if len(data) > limits.output_chars:
            row = row | {n: cut_texts(row[n], limits.output_chars) for n in ("output", "error") if n in row}
        if len(data) > limits.action_bytes and (size := len(dump_json(row).encode())) > limits.action_bytes:
            raise BadMessage(f"it has {size:,} bytes, and limits.action_bytes is {limits.action_bytes:,}")
        return cast(dict[str, Any], row)


def is_outcome(row: Mapping[str, Any]) -> bool:
    """A table of sessions with a `success` column holds outcomes too."""
    if "action_type" in row:
        return False
    return "outcome_of" in row or ("session_id" in row and "success" in map(str.lower, row))


def with_plain_success(outcome: dict[str, Any]) -> dict[str, Any]:
    """A table's `FALSE` or `no` is JSON's `false`."""
    return {
        name: _SUCCESS.get(str(value).strip().lower(), value) if name.lower() == "success" else value
        for name, value in outcome.items()
    }


def _reader_of(given: dict[str, Any]) -> Callable[..., Reported]:
    if "feedback_on" in given:
        return _feedback
    if is_outcome(given):
        return _outcome
    return _end if "end_of" in given and "action_type" not in given else _action


def _action(given: dict[str, Any], origin: Origin, time: datetime, new_id: Callable[[], str]) -> Action:
    fields, extra = _split(given, _ACTION_FIELDS)
    for name, known in _NESTED_FIELDS.items():
        if isinstance(nested := fields.get(name), dict):
            fields[name], unknown = _split(nested, known)
            if unknown:
                extra[name] = unknown
    for name in ("reasoning_trace", "tags"):
        if name in fields:
            items = fields[name] if isinstance(fields[name], list | tuple) else [fields[name]]
            fields[name] = [_text(item) for item in items]
    if "error" in fields:
        fields["error"] = None if fields["error"] in ("", False) else _text(fields["error"])
    if fields.get("action_type") == "tool_call" and isinstance(fields.get("input"), dict):
        tool = fields["input"].get("tool")
        fields.setdefault("tool", tool if isinstance(tool, str) else None)
    fields["action_id"] = fields.get("action_id") or new_id()
    return Action(
        id=action_event_id(fields["action_id"], fields.get("phase", "completed")),
        time=time.astimezone(UTC),
        utc_offset_minutes=(time.utcoffset() or timedelta()) // _MINUTE,
        origin=origin,
        extra=extra or None,
        **fields,
    )


def _feedback(given: dict[str, Any], origin: Origin, time: datetime, new_id: Callable[[], str]) -> Feedback:
    action_id = _text(given.pop("feedback_on"))
    feedback_id = given.pop("feedback_id", None) or new_id()
    fields, extra = _split(given, _FEEDBACK_FIELDS)
    return Feedback(
        id=derived_id(action_id, "feedback", feedback_id),
        time=time.astimezone(UTC),
        origin=origin,
        action_id=action_id,
        extra=extra or None,
        **fields,
    )


def _outcome(
    given: dict[str, Any], origin: Origin, time: datetime, new_id: Callable[[], str]
) -> SessionOutcome:
    given = {name.lower(): value for name, value in given.items()}
    session_id, success = given.pop("outcome_of", None) or given.get("session_id"), given.pop("success", None)
    if (word := str(success).strip().lower()) not in _SUCCESS:
        raise BadMessage("success: expected true or false, or unknown to take an outcome back")
    outcome_id = given.pop("outcome_id", None) or new_id()
    given.pop("session_id", None)
    fields, extra = _split(given, ("agent", "comment", "author"))
    return SessionOutcome(
        id=derived_id(str(session_id), "outcome", outcome_id),
        time=time.astimezone(UTC),
        origin=origin,
        session_id=session_id,
        success=_SUCCESS[word],
        extra=extra or None,
        **fields,
    )


def _end(given: dict[str, Any], origin: Origin, time: datetime, new_id: Callable[[], str]) -> SessionEnd:
    fields = {"session_id": given["end_of"], **_split(given, ("agent",))[0]}
    return SessionEnd(id=derived_id("end", new_id()), time=time.astimezone(UTC), origin=origin, **fields)


def _split(given: dict[str, Any], known: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The known fields, and the others. A null is as good as no field."""
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for name, value in given.items():
        if value is not None:
            (fields if name in known else extra)[name] = value
    return fields, extra


def _text(value: Any) -> str:
    return value if isinstance(value, str) else dump_json(value)


def _respell(given: dict[str, Any]) -> None:
    """Names and a confidence as a person or a spreadsheet wrote them."""
    for name in _NAMES:
        if type(given.get(name)) in (int, float):
            given[name] = str(given[name])
    for name in ("agent", "action_type", "action_id", "feedback_on", "session_id", "outcome_of", "end_of"):
        if isinstance(value := given.get(name), str):
            given[name] = value.strip() if value.isascii() else unicodedata.normalize("NFC", value.strip())
    if isinstance(kind := given.get("action_type"), str) and kind.lower() in _KNOWN_TYPES:
        given["action_type"] = kind.lower()  # or "Shell" would slip past the gate
    output = given.get("output")
    if isinstance(output, dict) and isinstance(output.get("confidence"), str):
        with suppress(BadMessage):  # such as "high": an output is free
            given["output"] = output | {"confidence": read_share(output["confidence"])}
