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

PROJECT_FILE = Path(".claude/settings.local.json")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", choices=["claude-code"])
    file: dict[str, Any] = {"nargs": "?", "const": PROJECT_FILE, "type": Path, "metavar": "FILE"}
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--write", **file, help=f"merge the hooks into FILE (default {PROJECT_FILE})")
    change.add_argument("--remove", **file, help="take them out of it again")
    parser.add_argument(
        "--ask", action="store_true", help="ask the person at the keyboard in place of a block"
    )
    parser.add_argument("--url", help="a shared Errata server; its token is read from ERRATA_TOKEN")
    parser.add_argument("--command", action="store_true", help="run every hook as a command, none by HTTP")


def run(args: Namespace) -> int:
    from errata.hooks import claude_settings
    from errata.hooks.background import user_folder

    path = args.write or args.remove
    before = claude_settings.read(path) if path else {}
    after = claude_settings.with_handlers(before, {} if args.remove else _handlers(args))
    if not path:
        print(claude_settings.as_text(after), end="")
        say(f"Add --write to merge these into {PROJECT_FILE}.")
    elif after == before:
        say(f"{path} has {'none of' if args.remove else 'all of'} Errata's hooks already.")
    elif args.remove:
        claude_settings.write(path, after)
        say(f"Took Errata's hooks out of {path}. What they recorded is kept.")
    else:
        claude_settings.write(path, after)
        say(f"Added Errata's hooks to {path}. They hold from Claude Code's next session.")
        if not args.url:
            say(f"To see what they found: errata report --home {shlex.quote(str(user_folder(args.home)))}")
    return 0


def _handlers(args: Namespace) -> dict[str, dict[str, Any]]:
    from errata.hooks.background import ERRATA, BackgroundServer, hook_settings, user_folder
    from errata.hooks.claude_settings import EVENTS, WAKING_EVENTS, command_handler, http_handler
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
    command = command_handler(shlex.join(words + ["--ask"] * args.ask))
    http = http_handler(url, ask=args.ask, with_token=bool(args.url or settings.server.tokens))
    by_command = EVENTS if args.command else () if args.url else WAKING_EVENTS
    handlers = {event: command if event in by_command else http for event in EVENTS}
    if args.url:
        del handlers["SessionStart"]  # there is no server to start
    if settings.sdk.gate_unreachable == "closed":
        handlers["PreToolUse"] = handlers["PreToolUse"] | {"onFailure": "block"}
    return handlers
