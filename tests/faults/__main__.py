"""Inject faults into real commands on both logs, and check each final snapshot.

A seed fixes the traffic and the faults' kinds, order and CPU moments, but not how processes interleave.
"""

import shutil
import sys
import tempfile
import time
import traceback
from argparse import ArgumentParser
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from tests.faults import auditors, cluster, crashes, inputs, storage
from tests.faults.trial import Trial
from tests.support.kafka_broker import Cluster

ON_BOTH_LOGS = [
    crashes.killed_commands,
    crashes.killed_audit_with_memory,
    crashes.killed_prune,
    crashes.killed_forget,
    crashes.killed_server,
    crashes.commands_at_once,
    storage.full_disk,
    storage.damaged_files,
    storage.damaged_checkpoints,
    inputs.odd_events,
    inputs.bad_judge,
]


def plan(brokers):
    """Each scenario by name, with its number of brokers. `brokers(n)` gives a cluster of that size."""
    for log, size in (("embedded", 0), ("kafka", 1)):
        for scenario in ON_BOTH_LOGS:
            yield f"{log}/{scenario.__name__}", size, scenario
    yield "kafka/changing_workers", 1, cluster.changing_workers
    yield "kafka/changing_auditors", 1, auditors.changing_auditors
    for name, size in (("kafka/restarted_broker", 1), ("kafka/three_brokers", 3)):
        yield name, size, partial(lambda size, trial: cluster.killed_brokers(trial, brokers(size)), size)


def run_trial(name, scenario, trial):
    """Whether it passed. A failed trial's folder is kept."""
    began = time.monotonic()
    try:
        with trial:
            scenario(trial)
    except Exception:
        print(
            f"FAILED {name}, seed {trial.seed}; see {trial.folder}\n{traceback.format_exc()}", file=sys.stderr
        )
        return False
    shutil.rmtree(trial.folder)
    took_s = time.monotonic() - began
    print(f"passed {name}, seed {trial.seed}: {trial.faults.total()} faults, {took_s:.0f} s", file=sys.stderr)
    return True


def report(faults, outcomes):
    print("| Fault | Embedded | Kafka |\n|---|---|---|")
    for fault, counts in sorted(faults.items()):
        print(f"| {fault} | {counts['embedded'] or ''} | {counts['kafka'] or ''} |")
    total = sum(counts.total() for counts in faults.values())
    print(f"\n{total} faults in {len(outcomes)} trials, of which {outcomes.count(False)} failed.")


def main():
    parser = ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--actions", type=int, default=200, help="in each trial")
    parser.add_argument("--only", nargs="+", default=[""], help="scenarios whose name holds one of these")
    args = parser.parse_args()
    folder, faults, outcomes = Path(tempfile.mkdtemp(prefix="errata-faults-")), defaultdict(Counter), []
    with ExitStack() as stack:
        brokers = cache(lambda size: stack.enter_context(Cluster(size)))
        chosen = [each for each in plan(brokers) if any(word in each[0] for word in args.only)]
        if not chosen:
            parser.error(f"choose from {', '.join(name for name, *_ in plan(brokers))}")
        for name, size, scenario in chosen:
            for seed in args.seeds:
                kafka = brokers(size).address if size else None
                trial = Trial(folder / f"{name.replace('/', '-')}-{seed}", seed, args.actions, kafka)
                outcomes.append(run_trial(name, scenario, trial))
                for fault, count in trial.faults.items():
                    faults[fault][name.partition("/")[0]] += count
    report(faults, outcomes)
    if all(outcomes):
        shutil.rmtree(folder)
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
