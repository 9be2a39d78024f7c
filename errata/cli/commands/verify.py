"""Verify the answers and memories in files, and store nothing.

Earlier rows count as history. With the nli extra installed, an entailment model also reads each answer.
The exit status is 1 when an action failed or a row was rejected.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

from errata.cli.context import settings_of
from errata.cli.files import Rejections, add_files
from errata.cli.output import ProgressLine, add_format, print_rows, say

_COLUMNS = ("action_id", "passed", "outcome", "hallucination_score", "quality", "findings", "dates")


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    outcomes: Counter[str] = Counter()
    rejections = Rejections()
    rows = _verify(args, outcomes, rejections)
    if args.format == "table":
        print_rows(map(_for_people, rows), "table")
    else:
        print_rows(rows, args.format, (*_COLUMNS, "not_evaluated", "correction"))
    counts = f"{outcomes['passed']:,} passed, {outcomes['failed']:,} failed"
    say(f"{counts}, {outcomes['not_evaluated']:,} not evaluated, {rejections.count:,} rejected.")
    return 1 if outcomes["failed"] or rejections.count else 0


def _verify(args: Namespace, outcomes: Counter[str], reject: Rejections) -> Iterator[dict[str, Any]]:
    from errata.ingest.files.events import read_events
    from errata.schemas.events.actions import Action
    from errata.schemas.events.delivery import DeadLetter
    from errata.verification import Verifier

    settings, progress = settings_of(args), ProgressLine()
    verifier = Verifier(settings, entailment=True)
    for event in read_events(args.files, settings):
        if isinstance(event, DeadLetter):
            reject(event)
        elif isinstance(event, Action):
            verification = verifier.verify(event)
            outcomes[verification.outcome] += 1
            progress("Verified", outcomes.total(), None)
            yield verification.as_dict()


def _for_people(row: dict[str, Any]) -> dict[str, Any]:
    notes = [f"{finding['rule']}: {finding['message']}" for finding in row["findings"]]
    notes += [f"Not evaluated: {reason}." for reason in dict.fromkeys(row["not_evaluated"].values())]
    return {
        "action_id": row["action_id"],
        "outcome": row["outcome"],
        "hallucination": round(row["hallucination_score"], 2),
        "quality": row["quality"],
        "dates": "; ".join(f"{date['text']} = {date['value'] or 'no date'}" for date in row["dates"]),
        "findings": " ".join(notes),
    }
