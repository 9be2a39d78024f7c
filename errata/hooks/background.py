"""The server that hooks start for themselves: one for each user, whatever the project."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

from errata.schemas.errors import ErrataError, Unavailable
from errata.schemas.jsons import digest
from errata.sdk.connection import Connection

if TYPE_CHECKING:
    from errata.schemas.settings import Settings

FIRST_CHOICE_OF_PORT = 8743  # not the default of `serve`, which a project may want for its own
START_WAIT_S = 30
STOP_WAIT_S = 15
IDLE_HOURS = 24  # long enough for the night's audit after a day's work
MAX_LOG_BYTES = 2**20
SETUP_VARIABLE = "ERRATA_HOOK_SETUP"
"""Tells a server which code and settings a hook started it with. `/healthz` repeats it."""

_SOURCE_FILE = re.compile(r"errata/.*,sha256=")

# Without -P, a folder named `errata` in the agent's project would be imported in place of this one.
ERRATA = [sys.executable, "-P", "-m", "errata"]


def user_folder(given: Path | None) -> Path:
    return Path(given or os.environ.get("ERRATA_HOME") or "~/.errata").expanduser().absolute()


def hook_settings(folder: Path, config: Path | None) -> "Settings":
    """Never the project's own errata.yml, which the agent can edit."""
    from errata.schemas.settings import DEFAULT_FILE, Settings, load_settings

    path = config or folder / DEFAULT_FILE
    return load_settings(path) if config or path.exists() else Settings()


def folder_id(folder: Path) -> str:
    """Tells one folder's server from another's, without giving away the path."""
    return digest(str(folder.resolve()))


class BackgroundServer:
    def __init__(self, folder: Path, config: Path | None) -> None:
        self._folder = folder
        self._config = config
        self._files = folder / "hooks"
        self.port = self._kept_port() or self._choose_port()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def move_if_taken(self) -> None:
        if not self.is_running() and not _bound(self.port):
            self.port = self._choose_port()

    def is_running(self) -> bool:
        return self._health() is not None

    def ensure_current(self) -> str | None:
        """Start it, or replace one whose settings or code are out of date. Returns why an old one stays."""
        setup = self._setup()
        if _serves(self._health(), setup):
            return None
        from filelock import FileLock

        with FileLock(self._files / "starting.lock", timeout=STOP_WAIT_S + START_WAIT_S):
            if _serves(health := self._health(), setup):
                return None
            if health:
                try:
                    hook_settings(self._folder, self._config)
                except ErrataError as error:  # a slip in the file must not take the gate away
                    return f"Errata goes on with its earlier settings. {error}"
                self._stop()
            self._start(setup)
        return None

    def _health(self) -> dict[str, Any] | None:
        connection = Connection(self.url, None, timeout_s=2)
        try:
            health = connection.request("/healthz").value
        except Unavailable:
            return None
        finally:
            connection.close()
        is_ours = isinstance(health, dict) and health.get("folder_id") == folder_id(self._folder)
        return health if is_ours else None

    def _setup(self) -> str:
        """The same for two installations of one build, so that their projects can share a server."""
        package = distribution("agent-errata")
        code = [line for line in (package.read_text("RECORD") or "").splitlines() if _SOURCE_FILE.match(line)]
        settings = None
        with suppress(OSError):
            settings = (self._config or self._folder / "errata.yml").read_bytes().hex()
        return digest([package.version, sorted(code), self._config and str(self._config), settings])

    def _stop(self) -> None:
        with suppress(FileNotFoundError, ValueError, ProcessLookupError):
            os.kill(int((self._files / "server.pid").read_text()), signal.SIGTERM)
        deadline = time.monotonic() + STOP_WAIT_S
        while not _bound(self.port):
            if time.monotonic() > deadline:
                raise ErrataError(f"Its outdated server at {self.url} did not end. End it by hand.")
            time.sleep(0.1)

    def _start(self, setup: str) -> None:
        if not _bound(self.port):
            raise ErrataError(f"Another program has port {self.port}. Run `errata connect` again to move.")
        log_path = self._files / "server.log"
        with suppress(FileNotFoundError):
            if log_path.stat().st_size > MAX_LOG_BYTES:
                log_path.replace(log_path.with_suffix(".old"))
        command = [*ERRATA, "serve", "--home", str(self._folder), "--idle-hours", str(IDLE_HOURS)]
        command += ["--host", "127.0.0.1", "--port", str(self.port)]
        command += ["--config", str(self._config)] if self._config else []
        environment = {name: value for name, value in os.environ.items() if name != "ERRATA_CONFIG"}
        with log_path.open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self._folder,  # so that its errata.yml is the user's, not that of the first project
                env=environment | {SETUP_VARIABLE: setup},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self._files / "server.pid").write_text(f"{process.pid}\n")
        deadline = time.monotonic() + START_WAIT_S
        while not self.is_running():
            if process.poll() is not None or time.monotonic() > deadline:
                last_words = log_path.read_text(errors="replace").strip().rpartition("\n")[2]
                raise ErrataError(f"Its server did not start: {last_words} (See {log_path}.)")
            time.sleep(0.1)

    def _kept_port(self) -> int | None:
        with suppress(FileNotFoundError, ValueError):
            return int((self._files / "port").read_text())
        return None

    def _choose_port(self) -> int:
        """It is kept, since projects' settings name it."""
        port = _bound(FIRST_CHOICE_OF_PORT) or _bound(0)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._files.mkdir(mode=0o700, exist_ok=True)
        (self._files / "port").write_text(f"{port}\n")
        return port


def _serves(health: dict[str, Any] | None, setup: str) -> bool:
    """A server that a person started names no setup, and is theirs to replace."""
    return health is not None and health.get("hook_setup") in (None, setup)


def _bound(port: int) -> int:
    """The port if it is free, or 0. Given 0, any free port."""
    with suppress(OSError), socket.create_server(("127.0.0.1", port)) as probe:
        return int(probe.getsockname()[1])
    return 0
