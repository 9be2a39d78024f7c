"""Connect a coding agent's hooks to the gate.

Prints the settings, or with --write merges them into the project's own. Unless --url names a server, the
hooks start one for themselves, whose data folder is ~/.errata for every project.
"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from errata.cli.output import say
from errata.hooks.agents import ADAPTERS
from errata.hooks.agents.adapter import ROUTE, Wiring
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", choices=list(ADAPTERS))
    file: dict[str, Any] = {"nargs": "?", "const": True, "type": Path, "metavar": "FILE"}
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--write", **file, help="merge the hooks into FILE (default: the project's settings)")
    change.add_argument("--remove", **file, help="take them out of it again")
    parser.add_argument(
        "--ask", action="store_true", help="ask the person at the keyboard in place of a block"
    )
    parser.add_argument("--url", help="a shared Errata server; its token is read from ERRATA_TOKEN")
    parser.add_argument("--command", action="store_true", help="run every hook as a command, none by HTTP")


def run(args: Namespace) -> int:
    from errata.hooks import settings_file
    from errata.hooks.background import user_folder

    agent, path = ADAPTERS[args.agent], args.write or args.remove
    if args.ask and not agent.can_ask:
        raise ErrataError(f"{agent.title}'s hooks can't ask a person. Leave --ask out.")
    path = agent.settings_file if path is True else path
    before = settings_file.read(path) if path else {}
    handlers, notes = ({}, []) if args.remove else agent.handlers(_wiring(args))
    if args.url:
        handlers.pop("SessionStart", None)  # there is no server to start
    after = settings_file.with_handlers(before, handlers)
    if not path:
        print(settings_file.as_text(after), end="")
        say(f"Add --write to merge these into {agent.settings_file}.")
    elif after == before:
        say(f"{path} has {'none of' if args.remove else 'all of'} Errata's hooks already.")
    elif args.remove:
        settings_file.write(path, after)
        say(f"Took Errata's hooks out of {path}. What they recorded is kept.")
    else:
        settings_file.write(path, after)
        say(f"Added Errata's hooks to {path}. They hold from {agent.title}'s next session.")
        if not args.url:
            say(f"To see what they found: errata report --home {shlex.quote(str(user_folder(args.home)))}")
    for note in notes:
        say(note)
    return 0


def _wiring(args: Namespace) -> Wiring:
    from errata.hooks.background import ERRATA, BackgroundServer, hook_settings, user_folder
    from errata.sdk.connection import Connection

    folder, given = user_folder(args.home), args.config or os.environ.get("ERRATA_CONFIG")
    config = Path(given).absolute() if given else None
    settings = hook_settings(folder, config)
    if url := args.url:
        Connection(url, None, 1)  # which refuses what is no address
    else:
        server = BackgroundServer(folder, config)
        server.move_if_taken()
        url = server.url
    options = {"--home": folder, "--config": config, "--url": args.url}
    words = [*ERRATA, "hook", args.agent, *(str(w) for pair in options.items() if pair[1] for w in pair)]
    return Wiring(
        command=shlex.join(words + ["--ask"] * args.ask),
        url=None if args.command else url.rstrip("/") + ROUTE + args.agent + "?ask=true" * args.ask,
        is_shared=bool(args.url),
        with_token=bool(args.url or settings.server.tokens),
        fails_closed=settings.sdk.gate_unreachable == "closed",
    )
