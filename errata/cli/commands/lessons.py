"""List, approve and share what has been learned, and brief an agent with it."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from errata.auditors.learning import learn, library, sharing
from errata.auditors.learning.briefing import brief
from errata.cli.context import open_home
from errata.cli.files import add_files
from errata.cli.output import add_format, print_rows, say, to_json
from errata.gate import orders
from errata.ingest.files.rows import read_rows
from errata.processors.lessons import easing_notice, status_of
from errata.schemas.errors import ErrataError
from errata.schemas.events.lessons import Lesson
from errata.schemas.person import person
from errata.schemas.printable import printable
from errata.streams.home import Home

Verb = Callable[[Home, Namespace], int | None]

_ALL = "also those that are retired or expired"
_COLUMNS = ["id", "rule", "agent", "confidence", "auto_block", "status", "text"]


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(metavar="VERB", help="leave out to list the lessons")
    parser.set_defaults(verb=_list)

    def verb(name: str, function: Verb, *operands: str, prints_rows: bool = True) -> ArgumentParser:
        subparser = verbs.add_parser(name, help=function.__doc__, description=function.__doc__)
        subparser.set_defaults(verb=function)
        if prints_rows:  # with no default of its own, which would hide a --format before the verb
            subparser.add_argument("--format", choices=("table", "jsonl", "csv"), default=SUPPRESS)
        for operand in operands:
            subparser.add_argument(operand, metavar=operand.upper())
        return subparser

    add_format(parser)
    parser.add_argument("--all", action="store_true", help=_ALL)
    verb("list", _list).add_argument("--all", action="store_true", default=SUPPRESS, help=_ALL)
    verb("show", _show, "id")
    approving = verb("approve", _approve, "id")
    approving.add_argument("--block", action="store_true", help="block, and not only warn")
    verb("retire", _retire, "id")
    adding = verb("add", _add, "text")
    adding.add_argument("--agent", help="only for this agent")
    adding.add_argument("--pattern", help="an RE2 expression; the gate warns of commands that match it")
    adding.add_argument("--block", action="store_true", help="block those commands")
    briefing = verb("brief", _brief, "task")
    briefing.add_argument("--agent", help="the agent's name, which also brings its corrected cases")
    briefing.add_argument("--user", help="the end user served, whose own corrected cases may be quoted")
    briefing.add_argument("--tokens", type=int, help="the size of the briefing")
    for name, function in (("confirm", _confirm), ("overturn", _overturn)):
        verb(name, function, "action_id").add_argument("--rule", help="only this rule's finding")
    verb("draft", _draft)
    exporting = verb("export", _export, prints_rows=False)
    exporting.add_argument("--markdown", action="store_true", help="as a block for an AGENTS.md")
    add_files(verb("import", _import, prints_rows=False))


def run(args: Namespace) -> int:
    with open_home(args) as home:
        if not home.is_read_only:
            learn(home)
        return args.verb(home, args) or 0


def _list(home: Home, args: Namespace) -> None:
    """List the lessons, strongest first."""
    rows = [_row(home, lesson) for lesson in library.read_book(home).lessons.values()]
    rows = [row for row in rows if args.all or row["status"] not in ("retired", "expired")]
    print_rows(sorted(rows, key=lambda row: (-row["confidence"], row["id"])), args.format, _COLUMNS)
    if not rows and args.format == "table":
        say("A mistake becomes a lesson once a worker has flagged it and it has been confirmed twice.")
    _tell_of_easing(home)


def _show(home: Home, args: Namespace) -> None:
    """Show one lesson with its evidence."""
    lesson = library.find(library.read_book(home), args.id)
    row = _row(home, lesson) | lesson.model_dump(exclude={"id", "lesson_id", "status", "cause", "origin"})
    if args.format != "table":
        print_rows([row], args.format)
        return
    for name, value in row.items():
        if value not in (None, [], ""):
            print(f"{name:<15}{printable(', '.join(value) if isinstance(value, list) else str(value))}")


def _approve(home: Home, args: Namespace) -> None:
    """Put a lesson to use, with its pattern and any drafted wording."""
    _print(home, args, library.approve(home, args.id, author=person(), block=args.block))


def _retire(home: Home, args: Namespace) -> None:
    """Stop using a lesson, whatever happens again."""
    _print(home, args, library.retire(home, args.id, author=person()))


def _add(home: Home, args: Namespace) -> None:
    """Add your own advice, such as "use pnpm here"."""
    before = library.read_book(home).lessons
    lesson = library.add(
        home, args.text, author=person(), agent=args.agent, pattern=args.pattern, block=args.block
    )
    if note := library.note_on_adding(before, lesson):
        say(printable(note))
    _print(home, args, lesson)


def _brief(home: Home, args: Namespace) -> None:
    """Print the few lessons that matter for a task, ready for a prompt."""
    briefing = brief(home, args.task, args.agent, args.tokens, args.user)
    if args.format != "table":
        lessons, examples = [_row(home, x) for x in briefing.lessons], list(map(asdict, briefing.examples))
        print_rows([{"text": briefing.text, "lessons": lessons, "examples": examples}], args.format)
    elif briefing.text:
        print(printable(briefing.text))
    else:
        fitting = "" if args.tokens is None else f" and fits {args.tokens} tokens"
        say(f"No lesson applies to this task{fitting}.")


def _confirm(home: Home, args: Namespace) -> None:
    """Say that the findings on an action were right."""
    _rate(home, args, right=True)


def _overturn(home: Home, args: Namespace) -> None:
    """Say that the findings on an action were wrong."""
    _rate(home, args, right=False)


def _draft(home: Home, args: Namespace) -> None:
    """Ask tier 1 for better wordings and patterns, which wait for approval."""
    from errata.auditors.learning.drafting import draft_lessons

    drafts = draft_lessons(home)
    print_rows(
        ({"id": x.lesson_id, "draft_text": x.draft_text, "pattern": x.pattern} for x in drafts), args.format
    )


def _export(home: Home, args: Namespace) -> None:
    """Print the active lessons without private text, for another project."""
    lessons = [x for x in library.read_book(home).lessons.values() if status_of(x, home.clock()) == "active"]
    if args.markdown:
        print(printable(sharing.as_markdown(lessons)))
    else:
        for shared in sharing.exported(lessons):
            print(to_json(shared))


def _import(home: Home, args: Namespace) -> int:
    """Take in another project's lessons. They start in shadow."""
    added = rejected = 0
    for row in read_rows(args.files, home.settings.limits, keys=["errata_lesson"]):
        try:
            if row.problem:
                raise ErrataError(row.problem)
            added += sharing.import_lesson(home, row.value) is not None
        except ErrataError as error:
            rejected += 1
            say(f"{row.source}:{row.line}: {error}")
    say(f"New lessons: {added}.{' Each waits for `errata lessons approve ID`.' if added else ''}")
    return 1 if rejected else 0


def _rate(home: Home, args: Namespace, *, right: bool) -> None:
    ratings = orders.rate(home, args.action_id, author=person(), rule=args.rule, right=right)
    say(f"{'Confirmed' if right else 'Overturned'}: {', '.join(rating.rule for rating in ratings)}.")
    if changed := [event for event in learn(home) if isinstance(event, Lesson)]:
        _print(home, args, *changed)
    for note in library.notes_on_overturning(home, ratings):
        say(note)
    _tell_of_easing(home)


def _tell_of_easing(home: Home) -> None:
    for eased in library.read_book(home).eased(home.settings).values():
        say(f"{easing_notice(eased)} Undo: errata rules {eased.rule} --restore")


def _print(home: Home, args: Namespace, *lessons: Lesson) -> None:
    print_rows((_row(home, lesson) for lesson in lessons), args.format)


def _row(home: Home, lesson: Lesson) -> dict[str, Any]:
    own = {"id": lesson.lesson_id, "status": status_of(lesson, home.clock())}
    return {name: own.get(name) or getattr(lesson, name) for name in _COLUMNS}
