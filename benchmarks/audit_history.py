"""The CPU time of one night's `errata audit`, with 30 days of history against 3.

    python -m benchmarks.audit_history CORPUS [--actions-a-day N]

CORPUS holds actions.jsonl.gz. Its actions are dealt out over the days; when they run out they are used
again with a number added, so that every text is new to the memory. Both homes audit the same last day.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from errata.auditors.audit import run_audit
from errata.auditors.learning import learn
from errata.ingest.appending import ingest_rows
from errata.ingest.files.rows import read_rows
from errata.operations.pipeline import work
from errata.schemas.settings import Settings
from errata.streams.home import Home

LAST_DAY = datetime(2026, 1, 31, tzinfo=UTC)
REPEATS = 3


def day_of_actions(corpus: list[Any], days_ago: int, count: int) -> list[Any]:
    actions = []
    for number in range(days_ago * count, (days_ago + 1) * count):
        round_, action = number // len(corpus), corpus[number % len(corpus)]
        given = {name: f"{text} {round_}" if round_ else text for name, text in action["input"].items()}
        time = LAST_DAY - timedelta(days=days_ago) + timedelta(seconds=number % count)
        actions.append(action | {"action_id": f"a-{number}", "timestamp": time.isoformat(), "input": given})
    return actions


def prepare(folder: Path, corpus: list[Any], history_days: int, count: int) -> None:
    with Home(folder, Settings()) as home:
        # Yesterday is audited by itself, so that the last night starts from what a usual one leaves.
        for days in (range(history_days, 1, -1), [1], [0]):
            for days_ago in days:
                ingest_rows(home, day_of_actions(corpus, days_ago, count))
            work(home)
            if 0 not in days:
                run_audit(home)
                learn(home)  # as `errata audit` does


def audit_cpu_s(folder: Path) -> float:
    copy = shutil.copytree(folder, folder.with_name("copy"))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "errata", "audit", "--home", copy], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    shutil.rmtree(copy)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--actions-a-day", type=int, default=150)
    args = parser.parse_args()
    corpus = [row.value for row in read_rows([args.corpus / "actions.jsonl.gz"])]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {days: Path(scratch, str(days)) for days in (3, 30)}
        for days, folder in folders.items():
            prepare(folder, corpus, days, args.actions_a_day)
        rounds = [[audit_cpu_s(folder) for folder in folders.values()] for _ in range(REPEATS)]
    short, long = map(min, zip(*rounds, strict=True))
    print(f"3 days of history: {short:.2f} s. 30 days: {long:.2f} s. Ratio {long / short:.2f}.")


if __name__ == "__main__":
    main()
