"""A reviewer's answer as it is given on the command line: accepted, set field by field, or in a file."""

from typing import Any

import orjson

from errata.auditors import reviews
from errata.auditors.dossier import compose_patches
from errata.auditors.tasks import patch_at, value_at
from errata.ingest.files.rows import Row
from errata.schemas.errors import BadMessage
from errata.schemas.events.audit import Review
from errata.streams.home import Home


def proposal(home: Home, action_id: str) -> Any:
    review = _open_review(home, action_id)
    if review is None or review.proposed is None:
        raise BadMessage(f"{action_id} has no open proposal. Use --set, --right or --wrong.")
    return review.proposed


def assigned(home: Home, action_id: str, assignments: list[str]) -> Any:
    """The merge patch that these `FIELD=VALUE` make."""
    subject = _open_review(home, action_id) or home.store.action(action_id)
    expected = None
    for assignment in assignments:
        expected = compose_patches(expected, _patch(assignment, subject.output if subject else None))
    return expected


def resolve_row(home: Home, row: Row, reviewer: str, *, replace: bool, as_typed: bool) -> reviews.Ballot:
    """The caller syncs the store."""
    if row.problem or not isinstance(row.value, dict):
        raise BadMessage(row.problem or 'Each line must be an object with "action_id" and "expected".')
    given = row.value
    for name, kind in (("action_id", str | int), ("correct", bool), ("reviewer", str), ("comment", str)):
        if not isinstance(given.get(name), kind) and (given.get(name) is not None or name == "action_id"):
            raise BadMessage(f'"{name}" must be {"true or false" if kind is bool else "given as text"}.')
    return reviews.resolve(
        home,
        str(given["action_id"]),
        given.get("reviewer") or reviewer,
        expected=given.get("expected"),
        correct=given.get("correct"),
        comment=given.get("comment"),
        sync=False,
        replace=replace,
        as_typed=as_typed,
    )


def _open_review(home: Home, action_id: str) -> Review | None:
    waiting = (item.review for item in reviews.open_reviews(home))
    return next((review for review in waiting if review.action_id == action_id), None)


def _patch(assignment: str, output: Any) -> Any:
    field, has_value, text = assignment.partition("=")
    if not isinstance(output, dict) and (output is not None or not has_value):
        return _typed(assignment, output)  # the output has no fields, so this is the whole of it
    if not has_value or not field:
        raise BadMessage(f"--set takes FIELD=VALUE, with a field from: {', '.join(output or ['text'])}.")
    return patch_at(output, field, None if text == "null" else _typed(text, value_at(output, field)))


def _typed(text: str, replaced: Any) -> Any:
    """Text replaces text as it is, so that the label "404" stays one. Anything else may be JSON."""
    try:
        return text if isinstance(replaced, str) else orjson.loads(text)
    except ValueError:
        return text
