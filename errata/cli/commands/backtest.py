"""Show what other settings or a lesson would have changed. It stores nothing.

It replays the stored history, or the files given, through the stream's rules and the gate. With
policies, it ends with the sessions that each would have objected to, by their outcome.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from errata.auditors.learning import library
from errata.cli.context import open_home
from errata.cli.files import Rejections
from errata.cli.output import ProgressLine, add_format, print_rows, say
from errata.ingest.endings import Endings
from errata.ingest.files.events import read_events
from errata.operations.backtest import Placed, Replay, backtest, placed, stored_history
from errata.processors.lessons import LessonBook
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.printable import printable
from errata.schemas.settings import load_settings
from errata.streams.home import Home

MOST_SESSIONS = 10
"""For each policy and outcome, in a table. JSON Lines has them all."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="instead of the stored history")
    parser.add_argument("--settings", type=Path, help="a settings file to try in place of today's")
    parser.add_argument("--lesson", action="append", default=[], metavar="ID", help="as if it were approved")
    parser.add_argument("--pattern", help="as if a lesson with this RE2 expression for commands were added")
    parser.add_argument("--block", action="store_true", help="as if those lessons blocked")
    parser.add_argument(
        "--policies", action="store_true", help="only the policies' record, with its sessions"
    )
    add_format(parser)


def run(args: Namespace) -> int:
    if args.block and not (args.lesson or args.pattern):
        raise ErrataError("--block needs a lesson to try: give --lesson ID or --pattern.")
    rejections = Rejections()
    with open_home(args) as home:
        has_history = home.on_kafka or home.folder.exists()
        if not (has_history or args.files):
            raise ErrataError(
                f"There is no history in {home.folder}. Name files, or a data folder with --home."
            )
        if has_history:
            home.sync()
        books = [library.read_book(home) if has_history else LessonBook() for _ in range(2)]
        _add_candidates(home, books[1], args)
        settings = load_settings(args.settings) if args.settings else home.settings
        if args.policies and not settings.policies:
            raise ErrataError("The settings have no `policies`. Name a file that has with --settings.")
        today, candidate = (
            Replay(home.settings, books[0], home.clock()),
            Replay(settings, books[1], home.clock()),
        )
        if args.files:
            endings = Endings(home.clock())
            events = _accepted(
                read_events(args.files, home.settings, agents_of=endings.agents_in), rejections
            )
            history = placed(endings.after(events), home.settings)
        else:
            history = stored_history(home)
        store = home.store if has_history else None
        count, changes = backtest(_counted(history), today, candidate, store)
    if not args.policies and (changes or args.format != "table"):
        print_rows(map(asdict, changes), args.format)
    if args.policies and args.format != "table":
        print_rows(candidate.policies.rows(), args.format)
    elif args.format == "table" and (records := candidate.policies.rows()):
        print("\n" * bool(changes and not args.policies), end="")
        _print_records(records, with_sessions=args.policies)
    for advice in candidate.policies.advice():
        say(advice)
    counts = Counter(change.change.replace("_", " ") for change in changes)
    counts["against people's decisions"] = sum(change.people == "disagree" for change in changes)
    summary = (
        ", ".join(f"{number:,} {what}" for what, number in counts.items()) if changes else "no difference"
    )
    summary = "" if args.policies else f": {summary}"
    say(f"{count:,} actions replayed{summary}." if count else "There was no action to replay.")
    return 1 if rejections.count else 0


def _print_records(records: list[dict[str, Any]], *, with_sessions: bool) -> None:
    """Each share is of the sessions with that outcome."""

    def row(record: dict[str, Any]) -> dict[str, Any]:
        counts = {name: record[name] for name in ("policy", "asked", "objected")}
        shares = {name: f"{record[name]:,} of {record['of_' + name]:,}" for name in record["sessions"]}
        return counts | shares | {name: record[name] for name in ("not_evaluated", "why")}

    print_rows(map(row, records), "table")
    for record in records[:-1] or records if with_sessions else ():
        for outcome, sessions in record["sessions"].items():
            more = f" and {len(sessions) - MOST_SESSIONS:,} more" * (len(sessions) > MOST_SESSIONS)
            if sessions:
                print(printable(f"{record['policy']}, {outcome}: {' '.join(sessions[:MOST_SESSIONS])}{more}"))


def _add_candidates(home: Home, book: LessonBook, args: Namespace) -> None:
    lessons = [library.find(book, name) for name in args.lesson]
    if args.pattern:
        lessons.append(
            library.revised(home, None, **library.advice(home, "A candidate.", None, args.pattern))
        )
    for lesson in lessons:
        blocks = args.block or lesson.auto_block
        book.apply(
            library.revised(
                home, lesson, status="active", approved_by="backtest", auto_block=blocks, expires=None
            )
        )


def _accepted(events: Iterable[Event], rejections: Rejections) -> Iterator[Event]:
    for event in events:
        if isinstance(event, DeadLetter):
            rejections(event)
        else:
            yield event


def _counted(history: Iterable[Placed]) -> Iterator[Placed]:
    progress = ProgressLine()
    for done, item in enumerate(history, 1):
        progress("backtest", done, None)
        yield item
