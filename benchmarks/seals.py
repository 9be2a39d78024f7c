"""What seals cost: sealing beside the pipeline that it seals, and the check.

    python -m benchmarks.seals [--actions N]

The actions are those of `benchmarks.embedded`. Each command is a process of its own, start-up included,
but for the last figure, which is a round of a server that is already running.
"""

import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.embedded import cost_of, write_actions
from errata.operations.pipeline import work
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.seals.sealing import seal

ROUND_ACTIONS = 100


def timed(home, *command):
    started = time.monotonic()
    cost = cost_of(home, *command)
    return cost, time.monotonic() - started


def small_round_ms(home, file, count):
    write_actions(file, range(count, count + ROUND_ACTIONS), count / 30)
    cost_of(home, "ingest", file)
    with Home(home, Settings()) as opened:
        work(opened)
        started = time.process_time()
        seal(opened)
        return (time.process_time() - started) * 1000


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000)
    count = parser.parse_args().actions
    with tempfile.TemporaryDirectory() as folder:
        home, file = Path(folder, "home"), Path(folder, "actions.jsonl")
        write_actions(file, range(count), count / 30)
        stages = (("ingest", file), ("worker", "--until-idle"), ("snapshot",))
        pipeline_s = sum(cost_of(home, *command).cpu_s for command in stages)
        unsealed_bytes = (home / "log.sqlite").stat().st_size
        sealing, idle = cost_of(home, "seal"), cost_of(home, "seal")
        grown_bytes = (home / "log.sqlite").stat().st_size - unsealed_bytes
        check, check_s = timed(home, "seal", "--check")
        rows = {
            "Actions": f"{count:,}",
            "Ingest, worker and snapshot, CPU s": f"{pipeline_s:.1f}",
            "`errata seal`, CPU s": f"{sealing.cpu_s:.2f}, of which {idle.cpu_s:.2f} to start",
            "Its share of the pipeline": f"{sealing.cpu_s / pipeline_s:.1%}",
            "Seals, bytes an action": f"{grown_bytes / count:.0f}",
            "`errata seal --check`, s": f"{check_s:.1f}, with {check.cpu_s:.1f} of CPU",
            "Peak memory of sealing and checking, MB": f"{sealing.peak_mb:.0f}, {check.peak_mb:.0f}",
            f"Sealing {ROUND_ACTIONS} more in a server, CPU ms": f"{small_round_ms(home, file, count):.0f}",
        }
    first, *rest = (f"| {name} | {value} |" for name, value in rows.items())
    print(first, "|---|---|", *rest, sep="\n")


if __name__ == "__main__":
    main()
