"""Answer one hook event, read from stdin. `errata connect` sets this up.

It starts the user's server if none is running, and replaces one whose settings or code are out of date.
The exit status is 0 even when that fails, since an agent takes 2 as an order to block.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from errata.hooks import answers
from errata.hooks.agents import ADAPTERS
from errata.hooks.agents.adapter import ROUTE
from errata.hooks.background import BackgroundServer, hook_settings, user_folder
from errata.schemas.errors import ErrataError
from errata.sdk.connection import Connection


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", choices=list(ADAPTERS))
    parser.add_argument(
        "--ask", action="store_true", help="ask the person at the keyboard in place of a block"
    )
    parser.add_argument("--url", help="a shared Errata server; its token is read from ERRATA_TOKEN")


def run(args: Namespace) -> int:
    event = sys.stdin.buffer.read()
    try:
        answer = _forward(event, args)
    except Exception as error:
        answer = _unreviewed(event, args, f"Errata is not watching this session. {error}")
    print(json.dumps(answer))
    return 0


def _forward(event: bytes, args: Namespace) -> Any:

    trouble = None
    if not (url := args.url):
        server = BackgroundServer(user_folder(args.home), args.config and args.config.absolute())
        trouble = server.ensure_current()
        url = server.url
    connection = Connection(url, os.environ.get("ERRATA_TOKEN"), timeout_s=10)
    answer = connection.request(ROUTE + args.agent + "?ask=true" * args.ask, event)
    connection.close()
    if answer.status != 200 or not isinstance(answer.value, dict):
        raise ErrataError(f"{url} answered {answer.detail}")
    return answers.notice(trouble or "") | answer.value


def _unreviewed(payload: bytes, args: Namespace, reason: str) -> answers.Answer:
    with suppress(Exception):
        agent = ADAPTERS[args.agent]
        event = agent.read(json.loads(payload))
        is_closed = hook_settings(user_folder(args.home), args.config).sdk.gate_unreachable == "closed"
        if is_closed and (name := event["hook_event_name"]) in answers.GATED_EVENTS:
            denial = answers.deny(name, "The gate could not review this call, so it must wait.")
            return agent.write(denial | answers.notice(reason), event)
    return answers.notice(reason)
