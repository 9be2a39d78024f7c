"""Draft policies from sessions and their outcomes, and print them as a settings file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.context import open_home
from errata.cli.output import say
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", help="by default, every agent that has outcomes")
    parser.add_argument("--rule-book", type=Path, metavar="FILE", help="also let tier 1 draft from this text")


def run(args: Namespace) -> int:
    from errata.auditors.outcomes.drafts.settings_file import Drafting

    with open_home(args) as home:
        home.sync()
        drafting = Drafting(home, _text_of(args.rule_book) if args.rule_book else None)
        if not drafting.agents:
            drafting.notes.append(
                "Too little data: no session has an outcome. Ingest a table of session_id and success."
            )
        elif args.agent and args.agent not in drafting.agents:
            raise ErrataError(f"{args.agent} has no outcomes. These have: {', '.join(drafting.agents[:20])}.")
        for agent in drafting.agents:
            if args.agent in (None, agent):
                drafting.add(agent)
    print(drafting.settings_file(), end="")
    say(f"Policies drafted: {len(drafting.drafts)}." + " The comments say why." * (not drafting.drafts))
    return 0


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ErrataError(f"Can't read {path}: {cause}.") from error
