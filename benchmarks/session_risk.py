"""Does a risk learned from outcomes rank failed sessions better than their length does?

    python -m benchmarks.session_risk CORPUS

CORPUS holds actions.jsonl.gz, and labels.jsonl with each session's `success` and `task`.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from errata.auditors.outcomes.labelled import Labelled, names_of, requests_of
from errata.auditors.outcomes.risk import traits_of, trial
from errata.ingest.files.events import read_events
from errata.schemas.settings import Settings


def read_corpus(corpus):
    """Its sessions, and the task of each."""
    by_session = defaultdict(list)
    for action in read_events([corpus / "actions.jsonl.gz"], Settings()):
        by_session[action.session_id].append(action)
    labels = [json.loads(line) for line in (corpus / "labels.jsonl").read_text().splitlines()]
    sessions = [
        Labelled(row["session_id"], by_session[row["session_id"]], not row["success"]) for row in labels
    ]
    return sessions, [str(row["task"]) for row in labels]


def main(corpus):
    labelled, tasks = read_corpus(corpus)
    sessions, failed = [each.actions for each in labelled], [each.failed for each in labelled]
    splits = {"task": tasks, "request": requests_of(list(map(names_of, sessions)))}
    parts = {
        "whole": lambda actions: actions,
        "first half": lambda actions: actions[: len(actions) // 2],
        "first 12 actions": lambda actions: actions[:12],
    }
    for split, groups in splits.items():
        for name, part in parts.items():
            tried = trial([traits_of(part(actions)) for actions in sessions], failed, groups)
            print(
                f"by {split} ({len(set(groups))}), {name}: AUROC {tried.auroc:.3f}, "
                f"length {tried.auroc_of_length:.3f}, least gain {tried.least_gain:+.3f}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
