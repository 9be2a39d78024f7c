"""A `vllm serve` that lives only as long as its tier is at work."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import httpx

from errata.auditors.llm.errors import ServerDown
from errata.schemas.settings.judges import StartSettings

HOST = "127.0.0.1"
POLL_S = 0.2
GROUP_END_S = 10
LOG_TAIL_BYTES = 16_384


@contextmanager
def started_server(model: str, start: StartSettings) -> Iterator[str]:
    """Serve `model` on a free local port, and yield the API's URL once it answers."""
    port = _free_port()
    program, *words = start.command
    command = [_find(program), *words, model, "--host", HOST, "--port", str(port), *start.args]
    watchdog = [sys.executable, "-I", str(Path(__file__).with_name("watchdog.py"))]
    with (
        ExitStack() as afterwards,
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            watchdog + command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=subprocess.STDOUT,
            env={"VLLM_NO_USAGE_STATS": "1", **os.environ, **start.env},
            process_group=0,
        ) as process,  # Leaving this closes stdin, and waits until the watchdog has ended the server.
    ):
        afterwards.callback(_await_end_of_group, process.pid)
        url = f"http://{HOST}:{port}"
        deadline = time.monotonic() + start.ready_timeout_s
        while not _is_healthy(url):
            if process.poll() is not None:
                raise ServerDown(f"The server for {model} ended while starting: {_last_words(log)}")
            if time.monotonic() > deadline:
                raise ServerDown(
                    f"The server for {model} wasn't ready in {start.ready_timeout_s:g} s. "
                    f"Raise start.ready_timeout_s if it is still loading: {_last_words(log)}"
                )
            time.sleep(POLL_S)
        yield f"{url}/v1"


def _await_end_of_group(group: int) -> None:
    """A killed engine takes a moment to give back its memory, which the next tier needs."""
    deadline = time.monotonic() + GROUP_END_S
    with suppress(ProcessLookupError, PermissionError):
        while time.monotonic() < deadline:
            os.killpg(group, 0)
            time.sleep(POLL_S)


def _find(program: str) -> str:
    """Beside this Python first: the `vllm` extra puts it there, on the PATH or not."""
    folders = os.pathsep.join((str(Path(sys.executable).parent), os.environ.get("PATH", "")))
    if found := shutil.which(Path(program).expanduser(), path=folders):
        return found
    raise ServerDown(f"{program} is not installed. Install agent-errata[vllm], or set start.command.")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _is_healthy(url: str) -> bool:
    try:
        # Plain HTTP to this machine: `verify=False` only spares loading certificates at each poll.
        return httpx.get(f"{url}/health", timeout=5, trust_env=False, verify=False).is_success
    except httpx.HTTPError:
        return False


def _last_words(log: IO[bytes]) -> str:
    """The last lines that name an error, or else just the last lines."""
    size = os.fstat(log.fileno()).st_size
    tail = os.pread(log.fileno(), LOG_TAIL_BYTES, max(size - LOG_TAIL_BYTES, 0))
    lines = [line.strip() for line in tail.decode(errors="replace").splitlines() if line.strip()]
    errors = [line for line in lines if "error:" in line.lower()]
    return " | ".join(line[:300] for line in (errors or lines)[-3:]) or "it printed nothing."
