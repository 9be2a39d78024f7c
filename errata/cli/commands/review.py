"""The questions that the audit puts to people: list, claim and answer them."""

import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from errata.auditors import reviews
from errata.auditors.tasks import Classification, text_of
from errata.cli.context import open_home
from errata.cli.files import MAX_REJECTIONS_SHOWN, add_files
from errata.cli.output import ProgressLine, add_format, print_rows, say, to_json
from errata.cli.review_answers import assigned, proposal, resolve_row
from errata.ingest.files.rows import read_rows
from errata.schemas.errors import BadMessage
from errata.schemas.events.audit import SESSION
from errata.schemas.events.findings import AUTHOR_WORDS
from errata.schemas.person import person
from errata.schemas.printable import printable
from errata.streams.home import Home

_TABLE = ("action_id", "priority", "reason", "value", "about", "answer", "proposal", "claimed_by")
_UNRESOLVED = ("action_id", "agent", "day", "priority", "reason", "value")
_CELL_CHARS = 100
_SYNC_INTERVAL_S = 1


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(metavar="VERB", required=True)

    def add(name: str, run: Any, *, signed: bool = True) -> ArgumentParser:
        verb = verbs.add_parser(name, help=run.__doc__.partition("\n")[0], description=run.__doc__)
        verb.set_defaults(run=run)
        if signed:
            verb.add_argument("--reviewer", metavar="NAME", help="who you are (default: your login)")
        return verb

    listing = add("list", _list, signed=False)
    listing.add_argument("--unresolved", action="store_true", help="those that didn't fit in the budget")
    add_format(listing)

    add_format(add("sessions", _sessions, signed=False))

    claiming = add("claim", _claim)
    claiming.add_argument("action_id", nargs="?", help="by default, the most valuable that is free")
    add_format(claiming)

    resolving = add("resolve", _resolve)
    resolving.add_argument("action_id")
    answer = resolving.add_mutually_exclusive_group(required=True)
    answer.add_argument("--right", action="store_true", help="the agent's original answer was right")
    answer.add_argument("--wrong", action="store_true", help="it was wrong, and there is no value to put in")
    answer.add_argument("--accept", action="store_true", help="take the judges' proposal")
    answer.add_argument(
        "--set",
        action="append",
        metavar="FIELD=VALUE",
        help="the right value, or null to remove the field; repeatable",
    )
    answer.add_argument("--veto", action="store_true", help="keep the agent's answer against all other votes")
    resolving.add_argument("--comment", help="why")

    importing = add("import", _import)
    add_files(importing)
    for answering in (resolving, importing):
        answering.add_argument("--replace", action="store_true", help="overrule another reviewer's decision")
        answering.add_argument(
            "--as-typed", action="store_true", help="keep a label that is much like a known one"
        )

    undoing = add("undo", _undo)
    undoing.add_argument("id", help="a correction, or an action for the correction that now holds")
    undoing.add_argument("--comment", help="why")


def _list(args: Namespace) -> int:
    """Show the open reviews, most valuable first."""
    with open_home(args) as home:
        if args.unresolved:
            cases = reviews.unresolved(home)
            print_rows(
                (case.model_dump(include=set(_UNRESOLVED)) for case in cases), args.format, _UNRESOLVED
            )
        else:
            _print(reviews.open_reviews(home), args.format)
    return 0


def _sessions(args: Namespace) -> int:
    """Show the sessions that have no outcome, likeliest failures first, and the running ones before them."""
    from errata.auditors.outcomes.ordering import Ordering

    with open_home(args) as home:
        home.sync()
        placed = Ordering(home.store).all_unlabelled(home.clock())
    rows = [
        {
            "session_id": session.session_id,
            "agent": session.agent,
            "running": session.is_running,
            "findings": [finding.rule for finding in session.judgement.findings] if session.judgement else [],
            "score": score,
            "ordered": ordered,
        }
        for session, score, ordered in placed
    ]
    if args.format == "table":
        for agent, running, how in dict.fromkeys((r["agent"], r["running"], r.pop("ordered")) for r in rows):
            say(f"The {'running' if running else 'stopped'} sessions of {agent} go {how}.")
    print_rows(rows, args.format)
    return 0


def _claim(args: Namespace) -> int:
    """Reserve a review, so that nobody else is handed it."""
    with open_home(args) as home:
        claimed = reviews.claim(home, args.reviewer or person(), args.action_id)
    _print([claimed] if claimed else [], args.format)
    return 0


def _resolve(args: Namespace) -> int:
    """Answer one review, or decide any other action."""
    with open_home(args) as home:
        expected = None
        if args.accept:
            expected = proposal(home, args.action_id)
        elif args.set:
            expected = assigned(home, args.action_id, args.set)
        ballot = reviews.resolve(
            home,
            args.action_id,
            args.reviewer or person(),
            expected=expected,
            correct=True if args.right else False if args.wrong else None,
            veto=args.veto,
            comment=args.comment,
            replace=args.replace,
            as_typed=args.as_typed or args.accept,
        )
        _notify(home)
    if ballot.resolution is None:
        outcome = f"vote {ballot.votes} is in; it stays open until {ballot.quorum} or more give a majority"
    elif ballot.resolution.expected is not None:
        outcome = f"corrected to {to_json(ballot.resolution.expected)}"
    else:
        outcome = f"the agent was {'right' if ballot.resolution.correct else 'wrong'}"
    print(printable(f"{args.action_id}: {outcome}."))
    if ballot.new_label:
        say(f"{ballot.new_label} is a new label.")
    if ballot.remaining:
        by = AUTHOR_WORDS[ballot.remaining.corrected_by]
        say(f"The correction {by} stands. `errata review undo {args.action_id}` withdraws it.")
    return 0


def _import(args: Namespace) -> int:
    """Answer many at once.

    Each line is {"action_id": …, "expected": {field: right value}}, or has "correct": true or false
    in place of "expected". "reviewer" and "comment" are optional.
    """
    counts: Counter[str] = Counter()
    progress, reviewer = ProgressLine(), args.reviewer or person()
    consent = {"replace": args.replace, "as_typed": args.as_typed}
    with open_home(args) as home:
        sync_due = 0.0
        for row in read_rows(args.files, home.settings.limits):
            if time.monotonic() >= sync_due:  # more than once, as a pipe may bring answers on new actions
                home.sync()
                sync_due = time.monotonic() + _SYNC_INTERVAL_S
            try:
                counts[_kind_of(resolve_row(home, row, reviewer, **consent))] += 1
            except BadMessage as error:
                counts["rejected"] += 1
                if counts["rejected"] <= MAX_REJECTIONS_SHOWN:
                    say(f"{row.source}:{row.line}: {error}")
            progress("import", counts.total(), None)
        _notify(home)
    details = ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items()))
    print(f"Read {counts.total():,} answers" + (f": {details}." if details else "."))
    return 1 if counts["rejected"] else 0


def _undo(args: Namespace) -> int:
    """Withdraw a correction. No judge changes that action again."""
    with open_home(args) as home:
        withdrawal = reviews.undo(home, args.id, args.reviewer or person(), args.comment)
        _notify(home)
    print(printable(f"{withdrawal.action_id}: correction {withdrawal.undoes} is undone."))
    return 0


def _print(items: list[reviews.OpenReview], form: str) -> None:
    if form == "table":
        print_rows(map(_in_brief, items), form, _TABLE)
    else:
        print_rows((item.row() for item in items), form)


def _in_brief(item: reviews.OpenReview) -> dict[str, Any]:
    review = item.review

    def answer(output: Any) -> str | None:
        if review.label_field is not None:
            return Classification(review.label_field).label_in(output)
        date = output.get("resolved_date") if isinstance(output, dict) else None  # often what is in question
        return None if output is None else (f"{date}: " * bool(date) + text_of(output))[:_CELL_CHARS]

    return item.row() | {
        "value": round(review.value, 2),
        "about": (review.detail if review.reason == SESSION else text_of(review.input))[:_CELL_CHARS],
        "answer": answer(review.output),
        "proposal": answer(review.proposed),
    }


def _kind_of(ballot: reviews.Ballot) -> str:
    if ballot.is_repeat:
        return "already known"
    if ballot.resolution is None:
        return "waiting for more reviewers"
    if ballot.resolution.correct:
        return "confirmed"
    return "corrected" if ballot.correction else "marked wrong"


def _notify(home: Home) -> None:
    from errata.auditors.notifications import notify

    notify(home)
