"""Judge actions by the gate's rules, and store nothing.

Each action is judged before its own output or error is looked at; those then join its session's
history. There are no halts. The exit status is 1 if an action is blocked or a row is rejected.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from errata.cli.context import settings_of
from errata.cli.files import Rejections, add_files
from errata.cli.output import Row, add_format, print_rows, say
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.redaction import Redactor
from errata.schemas.settings import Settings

if TYPE_CHECKING:
    from errata.processors.gate.review import Review

_BATCH = 100
_FINDING = ("rule", "severity", "confidence", "message", "risk", "subject")
_EFFECTS = ("reads", "writes", "deletes", "contacts")


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    settings, rejections = settings_of(args), Rejections()
    decisions: Counter[str] = Counter()
    redactor = Redactor(settings.redaction.model_copy(update={"credentials": True}))

    def rows() -> Iterator[Row]:
        for action, review in _reviews(args, settings, rejections):
            decisions[review.decision] += 1
            yield {"action_id": action.action_id, **_row(review, redactor, whole=args.format == "jsonl")}

    shown = "rules" if args.format == "table" else "findings"
    print_rows(rows(), args.format, ["action_id", "decision", shown, "guidance"])
    counts = ", ".join(f"{count:,} {decision}" for decision, count in sorted(decisions.items()))
    say(f"Checked {decisions.total():,}: {counts}." if decisions else "There was no action to check.")
    stopped = decisions["block"] + decisions["not_evaluated"] * settings.gate.stop_not_evaluated
    if stopped and settings.gate.mode == "observe":
        say("gate.mode is observe, so nothing counts as blocked.")
    return 1 if rejections.count or (stopped and settings.gate.mode == "enforce") else 0


def _reviews(args: Namespace, settings: Settings, reject: Rejections) -> Iterator[tuple[Action, "Review"]]:
    from errata.detectors import installed_detectors
    from errata.ingest.files.events import read_events
    from errata.processors.gate.reviewer import GateState
    from errata.processors.reviewers import reviewer_for

    reviewer, state = reviewer_for(settings, installed_detectors()), GateState()
    events = read_events(args.files, settings, redact=False)
    # Reading, judging and printing each run faster for a stretch than in turns. A pipe is answered at once.
    size = _BATCH if all(Path(path).is_file() for path in args.files) else 1
    while batch := list(islice(events, size)):
        reviews = []
        for event in batch:
            if isinstance(event, DeadLetter):
                reject(event)
            elif isinstance(event, Action):
                reviews.append((event, review := reviewer.review(state, event)))
                reviewer.record(state, event, review)
        yield from reviews


def _row(review: "Review", redactor: Redactor, *, whole: bool) -> dict[str, Any]:
    """Only JSON Lines shows more than the decision and its reasons."""
    findings = [{name: getattr(finding, name) for name in _FINDING} for finding in review.findings]
    fix = review.fixed_input
    row = {
        "decision": review.decision,
        "rules": ", ".join(dict.fromkeys(finding.rule for finding in review.findings)),
        "findings": redactor.value(findings),
        "guidance": redactor.value(review.guidance),
    }
    if not whole:
        return row
    return row | {
        "risk": review.risk,
        "rationality": review.rationality,
        **{name: redactor.value(getattr(review, name)) for name in _EFFECTS},
        # A fix that would have to be redacted is no longer the action, mended.
        "fixed_input": fix if redactor.value(fix) == fix else None,
    }
