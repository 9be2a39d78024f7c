"""The rows that producers send, described for OpenAPI. `Intake` is what reads them, each by itself."""

from typing import Any

from pydantic import BaseModel

from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.base import Event
from errata.schemas.events.sessions import SessionEnd, SessionOutcome

Schema = dict[str, Any]

_SET_BY_ERRATA = {*Event.model_fields, "utc_offset_minutes", "extra"}
_TIMESTAMP = {
    "type": ["string", "number"],
    "description": "RFC 3339, or epoch seconds or milliseconds. By default, now.",
}


def _properties(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema()

    def inlined(node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return inlined(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if isinstance(node, dict):
            return {key: inlined(value) for key, value in node.items()}
        return [inlined(item) for item in node] if isinstance(node, list) else node

    fields = {
        name: inlined(field) for name, field in schema["properties"].items() if name not in _SET_BY_ERRATA
    }
    return fields | {"timestamp": _TIMESTAMP}


ACTION: Schema = {
    "title": "Action",
    "description": "One thing that an agent did, or is about to do. Unknown fields are kept.",
    "type": "object",
    "required": ["agent", "action_type"],
    "properties": _properties(Action),
    "examples": [{"agent": "coder", "action_type": "shell", "input": {"command": "make test"}}],
}

FEEDBACK: Schema = {
    "title": "Feedback",
    "description": Feedback.__doc__,
    "type": "object",
    "required": ["agent", "feedback_on"],
    "properties": {
        "feedback_on" if n == "action_id" else n: field for n, field in _properties(Feedback).items()
    }
    | {"feedback_id": {"type": "string", "description": "With it, feedback that is sent again counts once."}},
    "examples": [
        {"agent": "router", "feedback_on": "a-17", "correct": False, "expected": {"intent": "lost_card"}}
    ],
}

OUTCOME: Schema = {
    "title": "Outcome",
    "description": "How a session went. It may arrive before the session, and the latest stands.",
    "type": "object",
    "required": ["agent", "outcome_of", "success"],
    "properties": {
        "outcome_of" if n == "session_id" else n: field for n, field in _properties(SessionOutcome).items()
    }
    | {"success": {"enum": [True, False, "unknown"], "description": "`unknown` takes an outcome back."}},
    "examples": [{"agent": "desk", "outcome_of": "s-3", "success": False}],
}

END: Schema = {
    "title": "End",
    "description": SessionEnd.__doc__,
    "type": "object",
    "required": ["agent", "end_of"],
    "properties": {"agent": {"type": "string"}, "end_of": {"type": "string", "description": "The session."}},
    "examples": [{"agent": "desk", "end_of": "s-3"}],
}


def one_or_many(item: Schema) -> Schema:
    return {"anyOf": [{"type": "array", "items": item}, item]}


def takes(schema: Schema) -> Schema:
    """For a route's `openapi_extra`."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
