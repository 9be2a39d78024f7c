"""The CPU time and memory of `errata audit` with ten times the classifier agents.

    python -m benchmarks.audit_agents CORPUS [--agents N] [--other OTHER_ERRATA]

CORPUS holds actions.jsonl.gz. Each agent gets ten of its actions, of three labels, with a number added so
that every text is new. The agents take turns, over five days.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks._usage import ERRATA, Usage, measure
from errata.auditors.tasks import text_of
from errata.ingest.files.rows import read_rows

ACTIONS_EACH, LABELS_EACH = 10, 3
START = datetime(2026, 1, 5, tzinfo=UTC)


def interleaved(corpus: list[Any], agents: int) -> Iterator[Any]:
    by_label = defaultdict(list)
    for action in corpus:
        by_label[text_of(action["output"])].append(action)
    dice = random.Random(0)
    labels = [dice.sample(sorted(by_label), LABELS_EACH) for _ in range(agents)]
    for turn in range(ACTIONS_EACH):
        for agent in range(agents):
            action = dice.choice(by_label[labels[agent][turn % LABELS_EACH]])
            yield action | {
                "action_id": f"a-{agent}-{turn}",
                "agent": f"agent-{agent}",
                "session_id": None,
                "timestamp": (START + timedelta(hours=12 * turn, seconds=agent % 3600)).isoformat(),
                "input": {name: f"{text} {agent}{turn}" for name, text in action["input"].items()},
            }


def audit(errata: Sequence[str], actions: Iterator[Any]) -> Usage:
    with tempfile.TemporaryDirectory() as scratch:
        file, home = Path(scratch, "actions.jsonl"), ("--home", Path(scratch, "home"))
        with file.open("w") as lines:
            lines.writelines(json.dumps(action) + "\n" for action in actions)
        measure(*errata, "ingest", file, *home)
        measure(*errata, "worker", "--until-idle", *home)
        return measure(*errata, "audit", *home)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--agents", type=int, default=500, help="the smaller number")
    parser.add_argument("--other", help="another version's `errata` command, to measure as well")
    args = parser.parse_args()
    corpus = [row.value for row in read_rows([args.corpus / "actions.jsonl.gz"])]
    for name, errata in (
        {"This version": ERRATA} | ({args.other: (args.other,)} if args.other else {})
    ).items():
        few, many = (audit(errata, interleaved(corpus, count)) for count in (args.agents, 10 * args.agents))
        print(
            f"{name}: CPU {few.cpu_s:.1f} s to {many.cpu_s:.1f} s, ratio {many.cpu_s / few.cpu_s:.1f}; "
            f"memory {few.peak_mb:.0f} MB to {many.peak_mb:.0f} MB, ratio {many.peak_mb / few.peak_mb:.2f}."
        )


if __name__ == "__main__":
    main()
