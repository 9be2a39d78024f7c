"""What a command works on: the settings and the data folder that its arguments name."""

import os
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from errata.schemas.settings import Settings, load_settings
from errata.streams.home import Home


def settings_of(args: Namespace) -> Settings:
    return load_settings(args.config)


def open_home(args: Namespace) -> Home:
    folder = args.home or Path(os.environ.get("ERRATA_HOME") or ".errata")
    return Home(folder.expanduser(), settings_of(args))


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Set by SIGTERM or Ctrl-C, so that the work in hand is finished and saved."""
    stop = threading.Event()
    earlier = {n: signal.signal(n, lambda *_: stop.set()) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
