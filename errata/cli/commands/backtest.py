"""Show what other settings or a lesson would have changed. It stores nothing.

It replays the stored history, or the files given, through the stream's rules and the gate.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from errata.auditors.learning import library
from errata.cli.context import open_home
from errata.cli.files import Rejections
from errata.cli.output import ProgressLine, add_format, print_rows, say
from errata.ingest.files.events import read_events
from errata.operations.backtest import Placed, Replay, backtest, placed, stored_history
from errata.processors.lessons import LessonBook
from errata.schemas.errors import ErrataError
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.settings import load_settings
from errata.streams.home import Home


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="instead of the stored history")
    parser.add_argument("--settings", type=Path, help="a settings file to try in place of today's")
    parser.add_argument("--lesson", action="append", default=[], metavar="ID", help="as if it were approved")
    parser.add_argument("--pattern", help="as if a lesson with this RE2 expression for commands were added")
    parser.add_argument("--block", action="store_true", help="as if those lessons blocked")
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
        today, candidate = (
            Replay(home.settings, books[0], home.clock()),
            Replay(settings, books[1], home.clock()),
        )
        if args.files:
            history = placed(_accepted(read_events(args.files, home.settings), rejections), home.settings)
        else:
            history = stored_history(home)
        store = home.store if has_history else None
        count, changes = backtest(_counted(history), today, candidate, store)
    if changes or args.format != "table":
        print_rows(map(asdict, changes), args.format)
    counts = Counter(change.change.replace("_", " ") for change in changes)
    counts["against people's decisions"] = sum(change.people == "disagree" for change in changes)
    summary = (
        ", ".join(f"{number:,} {what}" for what, number in counts.items()) if changes else "no difference"
    )
    say(f"{count:,} actions replayed: {summary}." if count else "There was no action to replay.")
    return 1 if rejections.count else 0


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
