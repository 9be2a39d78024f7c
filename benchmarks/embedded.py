"""The embedded pipeline: CPU beside a bare Faust pass-through, growth with the actions, and a restart.

    python -m benchmarks.embedded [--actions N] [--kafka HOST:PORT] [--keep FOLDER]

The actions are made up: classifications of about 1 KB, ten to a session, over 30 days. Each command runs as
a process of its own, start-up included, on N actions and on a tenth of that.
"""

import os
import random
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import orjson

from benchmarks.kafka_worker import WORDS, classifications, drain
from tests.support.builders import NOON
from tests.support.kafka_broker import Cluster

PEER_ACTIONS = 30_000
DAY_OF_ACTIONS = 1000


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def write_actions(path, numbers, a_day):
    dice = random.Random(1)

    def sentence(words):
        return " ".join(dice.choices(WORDS, k=words))

    with path.open("wb") as file:
        for n in numbers:
            row = {
                "action_id": f"{dice.getrandbits(64):x}-{n}",
                "timestamp": NOON + timedelta(days=n / a_day),
                "agent": f"router-{n // 10 % 8}",
                "session_id": f"s-{n // 10}",
                "action_type": "intent_classification",
                "input": {"user_query": sentence(30), "context": [sentence(75)]},
                "output": {
                    "classified_intent": dice.choice(WORDS),
                    "confidence": round(dice.uniform(0.667, 1), 3),
                },
                "reasoning_trace": [sentence(10), sentence(10)],
                "resource_usage": {"processing_time_ms": dice.gauss(120, 10)},
            }
            file.write(orjson.dumps(row) + b"\n")


def cost_of(home, *command):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ERRATA_")}
    words = [sys.executable, "-m", "errata", *command, "--home", home]
    process = subprocess.Popen(
        words, cwd=home.parent, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"errata {command[0]} failed"
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(folder, count, a_day):
    """Each stage's cost, and that of a worker started again after a few more actions."""
    home, file = folder / str(count), folder / "actions.jsonl"
    write_actions(file, range(count), a_day)
    costs = {"ingest": cost_of(home, "ingest", file)}
    costs |= {"worker": cost_of(home, "worker", "--until-idle"), "snapshot": cost_of(home, "snapshot")}
    write_actions(file, range(count, count + DAY_OF_ACTIONS), a_day)
    cost_of(home, "ingest", file)
    return costs, cost_of(home, "worker", "--until-idle")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000)
    parser.add_argument("--kafka", help="a throwaway broker for the peer; by default one is started")
    parser.add_argument("--keep", type=Path, help="leave the data folders here")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        runs = {
            n: measure(folder.absolute(), n, args.actions / 30) for n in (args.actions // 10, args.actions)
        }
        sizes = {n: (folder / str(n) / "log.sqlite").stat().st_size / n for n in runs}
        peer = drain(
            args.kafka or stack.enter_context(Cluster()).address, classifications(PEER_ACTIONS), "faust"
        )
    print(f"A bare Faust pass-through: {peer.cpu_us:.0f} µs an action\n")
    print("| Actions | ingest, µs | worker | snapshot | all | to the peer | peak MB | restart, s | bytes |")
    print("|---" * 9 + "|")
    for n, (costs, restart) in runs.items():
        each_us = [cost.cpu_s / n * 1e6 for cost in costs.values()]
        peaks = "/".join(f"{cost.peak_mb:.0f}" for cost in costs.values())
        cells = [
            f"{n:,}",
            *(f"{us:.0f}" for us in (*each_us, sum(each_us))),
            f"{sum(each_us) / peer.cpu_us:.2f}",
        ]
        print("| " + " | ".join([*cells, peaks, f"{restart.cpu_s:.2f}", f"{sizes[n]:,.0f}"]) + " |")


if __name__ == "__main__":
    main()
