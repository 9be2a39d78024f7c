"""Run the HTTP API, the console and metrics, with the worker and the night audit beside them."""

import glob
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from errata.cli.context import open_home, stop_on_signal
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default 127.0.0.1; any other needs tokens)")
    parser.add_argument("--port", type=int, help="the port to listen on (default 8742)")
    parser.add_argument(
        "--edge", action="store_true", help="only ingest and gate; run any number beside one home server"
    )
    parser.add_argument("--idle-hours", type=float, metavar="N", help="end after this long with no request")


def run(args: Namespace) -> int:
    if not 0 <= (args.port or 0) <= 65535:
        raise ErrataError("--port must be from 0 to 65535.")
    if args.idle_hours is not None and not args.idle_hours > 0:
        raise ErrataError("--idle-hours must be above 0. Leave it out to run until stopped.")
    with stop_on_signal() as stop, open_home(args) as home:
        from errata.server.logs import log_to_stderr
        from errata.server.run import serve

        given = {name: value for name in ("host", "port") if (value := getattr(args, name)) is not None}
        server = home.settings.server.model_copy(update=given)
        gate = home.settings.gate
        if config := args.config or os.environ.get("ERRATA_CONFIG"):  # the gate guards errata.yml by name
            protected = [*gate.protected, glob.escape(Path(config).absolute().as_posix())]
            gate = gate.model_copy(update={"protected": protected})
        home.settings = home.settings.model_copy(update={"server": server, "gate": gate})
        log_to_stderr()
        serve(home, stop, is_home=not args.edge, idle_s=args.idle_hours and args.idle_hours * 3600)
    return 0
