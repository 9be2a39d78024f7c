"""The entry point. Exit status: 1 when something was blocked, failed or rejected; 2 when it could not run."""

import gc
import os
import sys
import traceback
from argparse import Action, ArgumentParser
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Any

from errata.cli.output import say
from errata.cli.subcommands import Parser, add_subcommands, list_subcommands, module_names
from errata.schemas.errors import ErrataError

COMMANDS = "errata.cli.commands"


class _PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"errata {version('agent-errata')}")
        parser.exit()


def build_parser(words: list[str] | None = None) -> ArgumentParser:
    """With `words`, only as much of it as they need."""
    parser = Parser(
        prog="errata",
        description="The audit trail and correction loop for AI agents.",
        epilog="Start with `errata demo`, then `errata run FILE` on your own agent's log.",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    parser.set_defaults(home=None, config=None)
    if words and set(words).isdisjoint(module_names(COMMANDS)):
        list_subcommands(parser, COMMANDS, "COMMAND")
    else:
        add_subcommands(parser, COMMANDS, "COMMAND", _command_in(words) if words else None)
    return parser


def _command_in(words: list[str]) -> str | None:
    """Loading only the command that is named keeps the quick ones quick."""
    while words[2:] and words[0] in ("--home", "--config"):
        words = words[2:]
    return words[0] if words[0] in module_names(COMMANDS) else None


def _prepare_process() -> None:
    # By default each batch of events sets off collections that find nothing: a fifth of a worker's time.
    gc.set_threshold(100_000)
    # numpy's threads spin while they wait for each other: on a busy machine, two thirds of an audit's CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        # Files and pipes get UTF-8 whatever the locale, and a terminal never fails on a character.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_process()
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    args = build_parser(words).parse_args(words)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ErrataError, OSError) as error:
        say(f"errata: {error}")
        return 2
    except KeyboardInterrupt:
        say("errata: interrupted. Run the same command to go on from here.")
        return 130
    except Exception:  # Python's own status would be 1, which a script takes for "blocked"
        traceback.print_exc()
        say("errata: this is a fault in Errata itself. Please report it, with the lines above.")
        return 2
    return status
