"""Remove a user or a session, with all that was made from their text.

Without --yes it only says what would go. With neither a user nor a session, it finishes a forget that
was killed, and lists those on record. It can't be undone.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, add_format, print_rows, say
from errata.schemas.person import person
from errata.schemas.printable import printable

if TYPE_CHECKING:
    from errata.forgetting.receipt import Receipt
    from errata.forgetting.subject import Subject
    from errata.streams.home import Home


def configure(parser: ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--user", metavar="ID", help="a user_id, in its exact letter case")
    who.add_argument("--session", metavar="ID", help="a session_id; its subagents go with it")
    parser.add_argument("--agent", metavar="NAME", help="with --session, only this agent's session")
    parser.add_argument("--yes", action="store_true", help="remove it, and print a receipt")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.forgetting.erasing import forget, is_unfinished, preview
    from errata.forgetting.subject import Subject

    with open_home(args) as home:
        if args.user is None and args.session is None and args.agent is None:
            return _list(home, args)
        subject = Subject.of(user=args.user, session=args.session, agent=args.agent)
        if args.yes:
            receipt = forget(home, subject, author=person(), progress=ProgressLine())
        else:
            receipt = preview(home, subject, ProgressLine())
        _print(receipt, subject, args.format)
        if receipt.state == "preview":
            say("Nothing was changed. Add --yes to remove it, which can't be undone.")
        elif is_unfinished(home):
            say("A forget has not finished, so files may still hold its text. Run `errata forget`.")
    return 0


def _list(home: "Home", args: Namespace) -> int:
    from errata.forgetting.erasing import erasures, finish

    if finish(home, ProgressLine()):
        say("Finished a forget that had been cut short.")
    columns = {"id", "time", "author", "target", "actions", "events"}
    if rows := [erasure.model_dump(include=columns) for erasure in erasures(home)]:
        print_rows(rows, args.format)
    else:
        say("Nobody has been forgotten. Name someone with --user or --session.")
    return 0


def _print(receipt: "Receipt", subject: "Subject", form: str) -> None:
    if form != "table":
        print_rows([receipt.model_dump(mode="json")], form)
        return
    lines = [receipt.headline(subject)]
    lines += [f"  {count:>7,}  {what}" for what, count in receipt.counts().items()]
    lines += [f"  the file {name}" for name in receipt.files]
    lines += [*receipt.notes, "Out of Errata's reach:", *(f"  - {each}" for each in receipt.out_of_reach)]
    print("\n".join(map(printable, lines)))
