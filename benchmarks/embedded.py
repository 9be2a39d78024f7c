"""The embedded pipeline: CPU beside a bare Faust pass-through, growth with the actions, and a restart.

    python -m benchmarks.embedded [--actions N] [--kafka HOST:PORT] [--keep FOLDER]

The actions are made up: classifications of about 1 KB, ten to a session, over 30 days. Each command runs as
a process of its own, start-up included, on N actions and on a tenth of that.
"""

import os
import random
import statistics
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

PEER_ACTIONS = 20_000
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


class Run(NamedTuple):
    stages: list[Cost]
    restart: Cost
    """Of a worker started again after a few more actions."""
    peer_us: list[float]
    log_bytes: int


def measure(folder, count, a_day, peer_us):
    """The peer runs before and after each stage, since a shared machine's speed drifts."""
    home, file = folder / str(count), folder / "actions.jsonl"
    write_actions(file, range(count), a_day)
    stages, peers = [], [peer_us()]
    for command in (("ingest", file), ("worker", "--until-idle"), ("snapshot",)):
        stages.append(cost_of(home, *command))
        peers.append(peer_us())
    log_bytes = (home / "log.sqlite").stat().st_size
    write_actions(file, range(count, count + DAY_OF_ACTIONS), a_day)
    cost_of(home, "ingest", file)
    return Run(stages, cost_of(home, "worker", "--until-idle"), peers, log_bytes)


def column(count, run):
    each_us = [cost.cpu_s / count * 1e6 for cost in run.stages]
    peer_us = statistics.mean(run.peer_us)
    return {
        "Actions": f"{count:,}",
        "CPU µs an action: ingest + worker + snapshot": " + ".join(f"{us:.0f}" for us in each_us),
        "The pass-through, µs": f"{peer_us:.0f} ({min(run.peer_us):.0f} to {max(run.peer_us):.0f})",
        "Against the pass-through": f"{sum(each_us) / peer_us:.2f}",
        "CPU in all, s": f"{sum(cost.cpu_s for cost in run.stages):.1f}",
        "Peak memory of each, MB": ", ".join(f"{cost.peak_mb:.0f}" for cost in run.stages),
        "A restart, s": f"{run.restart.cpu_s:.2f}",
        "The log, bytes an action": f"{run.log_bytes / count:,.0f}",
    }


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000)
    parser.add_argument("--kafka", help="a throwaway broker for the peer; by default one is started")
    parser.add_argument("--keep", type=Path, help="leave the data folders here")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        servers = args.kafka or stack.enter_context(Cluster()).address
        backlog = classifications(PEER_ACTIONS)

        def peer_us():
            return drain(servers, backlog, "faust").cpu_us

        small, large = (
            column(count, measure(folder.absolute(), count, args.actions / 30, peer_us))
            for count in (args.actions // 10, args.actions)
        )
    rows = [f"| {name} | {small[name]} | {large[name]} |" for name in small]
    print(rows[0], "|---|---|---|", *rows[1:], sep="\n")


if __name__ == "__main__":
    main()
