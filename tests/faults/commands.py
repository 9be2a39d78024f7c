"""Runs `errata` in processes that can be killed.

They are forked from a server that has done the imports, so that a kill lands in the work and not in the
start-up. Their batches are small, so that a short run still passes many commit points.
"""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from datetime import timedelta
from functools import partial
from unittest.mock import patch

from errata.cli.main import main
from errata.schemas.clock import system_clock
from errata.streams.home import Home

LONGEST_COMMAND_S = 300
BATCH = 50
BATCH_SIZES = (
    "errata.ingest.appending.BATCH_EVENTS",
    "errata.streams.embedded_host.BATCH_RECORDS",
    "errata.streams.home._MIRROR_BATCH",
    "errata.streams.kafka.faust_app.BATCH_RECORDS",
    "errata.streams.retention._PAGE_ROWS",
)

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        "errata.cli.main",
        "errata.forgetting.erasing",
        "errata.server.run",
        "errata.streams.kafka.faust_host",
        "errata.streams.kafka.log",
    ]
)


class Command:
    def __init__(self, words, output, **conditions):
        self.words, self._output = [str(word) for word in words], output
        self._process = _processes.Process(target=_run, args=(self.words, output), kwargs=conditions)
        self._process.start()

    @property
    def output(self):
        return self._output.read_text(errors="replace")

    @property
    def is_running(self):
        return self._process.is_alive()

    def send(self, number):
        if self.is_running:
            os.kill(self._process.pid, number)

    def wait(self):
        """Its exit status, or minus the signal that ended it."""
        self._process.join(LONGEST_COMMAND_S)
        if self.is_running:
            self.kill()
            raise AssertionError(f"`{self.words[0]}` waited without end:\n{self.output}")
        assert "Traceback" not in self.output, f"`{self.words[0]}` crashed:\n{self.output[:3000]}"
        return self._process.exitcode

    def kill(self):
        self.send(signal.SIGKILL)
        self._process.join()


def _run(words, output, *, kill_after_cpu_s=None, largest_file_bytes=None, days_ahead=0):
    descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    for name in [name for name in os.environ if name.startswith("ERRATA_")]:
        del os.environ[name]
    for name in BATCH_SIZES:
        patch(name, BATCH).start()
    patch("errata.streams.seals.sealing._EVENTS_A_RANGE", 7).start()
    patch("errata.streams.seals.sealing._RANGES_A_LINK", 1).start()
    later = partial(Home, clock=lambda: system_clock() + timedelta(days=days_ahead))
    patch("errata.cli.context.Home", later).start()
    if largest_file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file_bytes, largest_file_bytes))
    if kill_after_cpu_s:
        threading.Thread(
            target=_kill_self, args=[time.process_time() + kill_after_cpu_s], daemon=True
        ).start()
    sys.exit(main(words))


def _kill_self(at_cpu_s):
    """By CPU time, so that a seed strikes about the same place on a busy machine as on an idle one."""
    while (left_s := at_cpu_s - time.process_time()) > 0:
        time.sleep(max(left_s / 2, 0.001))
    os.kill(os.getpid(), signal.SIGKILL)
