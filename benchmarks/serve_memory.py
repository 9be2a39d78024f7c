"""Whether the memory of `errata serve` levels off. Linux only.

python -m benchmarks.serve_memory [--actions N]

Eight agents post short classifications, with a new session every ten actions and a snapshot every 20 s.
"""

import random
import socket
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.workers import wait_until

DICE = random.Random(1)
WORDS = ["".join(DICE.choices("etaoinshr", k=6)) for _ in range(3000)]
BATCH = 250


def row(number):
    return {
        "agent": f"a{number % 8}",
        "session_id": f"s{number // 80}",
        "action_type": "categorise",
        "input": {"text": " ".join(DICE.choices(WORDS, k=20))},
        "output": {"label": DICE.choice(WORDS[:40]), "confidence": round(DICE.uniform(0.7, 1), 2)},
    }


def is_ready(http):
    with suppress(httpx.TransportError):
        return http.get("/readyz").is_success
    return False


def load(http, process_id, actions):
    wait_until(lambda: is_ready(http), "the server is ready")
    for done in range(0, actions + 1, BATCH):
        http.post("/v1/actions", json=[row(done + n) for n in range(BATCH)]).raise_for_status()
        time.sleep(0.2)  # so that the worker keeps up
        if done % 10_000 == 0:
            resident_kb = Path(f"/proc/{process_id}/status").read_text().split("VmRSS:")[1].split()[0]
            print(f"{done:>9,} actions: {int(resident_kb) / 1000:.0f} MB", flush=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=500_000)
    actions = parser.parse_args().actions
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "errata.yml").write_text("server: {snapshot_interval_s: 20}\n")
        with (
            subprocess.Popen(
                [sys.executable, "-m", "errata", "serve", f"--port={port}"], cwd=folder
            ) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
        ):
            try:
                load(http, server.pid, actions)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
