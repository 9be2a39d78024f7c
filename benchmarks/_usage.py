"""What a command costs."""

import os
import subprocess
import sys
from typing import NamedTuple

ERRATA = (sys.executable, "-m", "errata")


class Usage(NamedTuple):
    cpu_s: float
    peak_mb: float


def measure(*command: object) -> Usage:
    """With default settings: no variable sets the number of threads."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
