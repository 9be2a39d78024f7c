"""Programs that a test runs beside itself."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest


def program(*names):
    """The path of the first of these that is installed. Without any, the test is skipped."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def started(command, log_path, **options):
    with log_path.open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(f"{log_path.name}: {log_path.read_text()[-2000:]}")  # pytest shows it if the test failed
