"""Tell one action's whole story."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from errata.cli.context import open_home
from errata.cli.output import add_format, print_rows, printable, to_json
from errata.schemas.events.actions import Feedback
from errata.schemas.events.audit import Resolution, Review, Verdict
from errata.schemas.events.base import Event
from errata.schemas.events.findings import Assessment, Correction, Flag
from errata.story import Story, story_of

MAX_VALUE_CHARS = 800
_LABEL_WIDTH = 15
_SAID_ALREADY = {*Event.model_fields, "action_id", "agent", "session_id"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action_id", metavar="ACTION_ID")
    add_format(parser)


def run(args: Namespace) -> int:
    with open_home(args) as home:
        home.sync()
        story = story_of(home, args.action_id)
    if args.format == "table":
        for label, text in _lines(story):
            body = textwrap.indent(printable(text), " " * _LABEL_WIDTH).lstrip()
            print(f"{label:<{_LABEL_WIDTH - 1}} {body}")
    else:
        rows = (
            {"kind": type(e).__name__, "time": e.time, "event": e.model_dump()}
            for e in [story.action, *story.events]
        )
        print_rows(rows, args.format)
    return 0


def _lines(story: Story) -> Iterator[tuple[str, str]]:
    action = story.action
    session = f" in session {action.session_id}" if action.session_id else ""
    unfinished = " (proposed, not completed)" * (action.phase == "proposed")
    yield "Action", f"{action.action_id}{unfinished}"
    yield "", f"{action.action_type} by {action.agent}{session}, {action.local_time:%Y-%m-%d %H:%M:%S %Z}"
    for label, value in (("Input", action.input), ("Output", action.output), ("Error", action.error)):
        if value is not None:
            yield label, _short(value)
    for event in story.events:
        yield type(event).__name__, _tell(event)
    if story.correction:
        yield "Now", f"{_short(story.current_output)}\ncorrected by {story.correction.corrected_by}"
    else:
        yield "Now", "as reported"


def _tell(event: Event) -> str:
    match event:
        case Flag():
            return "\n".join(
                filter(None, [f"{event.rule} ({event.severity}): {event.message}", event.guidance])
            )
        case Assessment():
            return f"action confidence {event.action_confidence:g}"
        case Verdict():
            sureness = "" if event.confidence is None else f" ({event.confidence:.2f})"
            heading = f"{event.judge}, tier {event.tier}: {event.outcome}{sureness}"
            evidence = ", ".join(event.evidence)
            return "\n".join(
                filter(None, [heading, event.reason, event.advice, evidence and f"like {evidence}"])
            )
        case Correction() if event.undoes:
            return f"withdraws {event.undoes}: {event.reason}"
        case Correction():
            return f"{_short(event.output)} by {event.corrected_by} ({event.confidence:.2f})\n{event.reason}"
        case Review():
            return f"{event.reason}, {event.priority} priority: {event.detail}"
        case Feedback(correct=None, expected=None):
            return event.comment or "no comment"
        case Feedback() | Resolution():
            expected = "" if event.expected is None else f"; expected {_short(event.expected)}"
            return (
                ("right" if event.correct else "wrong")
                + expected
                + (f": {event.comment}" if event.comment else "")
            )
    return _short(event.model_dump(exclude=_SAID_ALREADY, exclude_defaults=True))


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else to_json(value)
    return text if len(text) <= MAX_VALUE_CHARS else f"{text[:MAX_VALUE_CHARS]}… (whole with --format jsonl)"
