"""Runs a command for as long as stdin stays open, then ends the whole process group.

The audit holds the other end of stdin. However the audit dies, even by `kill -9`, the pipe closes
and the GPU is freed. Run as a script, in a process group of its own, with the standard library only.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_S = 30


def keep(command: list[str]) -> None:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    done = threading.Event()

    def await_server() -> None:
        server.wait()
        done.set()

    def await_owner() -> None:
        os.read(sys.stdin.fileno(), 1)
        done.set()

    signal.signal(signal.SIGTERM, lambda *_: done.set())
    for watch in (await_server, await_owner):
        threading.Thread(target=watch, daemon=True).start()
    done.wait()
    server.terminate()
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_S)
    os.killpg(os.getpid(), signal.SIGKILL)  # vLLM's engine is a child that may outlive it.


if __name__ == "__main__":
    keep(sys.argv[1:])
