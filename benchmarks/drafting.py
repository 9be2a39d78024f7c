"""How do policies drafted from some tasks' outcomes do on the other tasks, and how often is one pure chance?

    python -m benchmarks.drafting [CORPUS]

CORPUS holds actions.jsonl.gz, and labels.jsonl with each session's `success` and `task`.
Without it, the sessions are those of a made-up library desk.
"""

import gzip
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.session_risk import read_corpus
from errata.auditors.outcomes.drafts.backtesting import as_policy, tried_on
from errata.auditors.outcomes.drafts.choosing import Evidence
from tests.support.library import visits

SPLITS, SHUFFLES = 10, 50


def write_library(corpus):
    sessions = visits(150, seed=3)
    actions = "\n".join(json.dumps(row) for rows, _ in sessions for row in rows)
    (corpus / "actions.jsonl.gz").write_bytes(gzip.compress(actions.encode()))
    labels = (
        {"session_id": s[0]["session_id"], "task": n, "success": ok} for n, (s, ok) in enumerate(sessions)
    )
    (corpus / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    return corpus


def main(corpus):
    sessions, tasks = read_corpus(corpus)
    failed = sum(session.failed for session in sessions)
    for draft in Evidence(sessions).drafts():
        print(draft.message)
    for seed in range(SPLITS):
        order = random.Random(seed).sample(sorted(set(tasks)), len(set(tasks)))
        caught, alarms = set(), set()
        for fold in range(5):
            sides = [order.index(task) % 5 == fold for task in tasks]
            taught, aside = (
                [s for s, side in zip(sessions, sides, strict=True) if side is a] for a in (False, True)
            )
            for draft in Evidence(taught).drafts():
                tried = tried_on(as_policy(draft, sessions[0].actions[0].agent, ()), aside)
                caught.update(tried.stops_failed)
                alarms.update(tried.stops_successful)
        shares = len(caught) / failed, len(alarms) / (len(sessions) - failed)
        print(f"split {seed}: {shares[0]:.1%} of failed sessions, {shares[1]:.1%} of successful ones")
    any_rule = learned_rule = 0
    for seed in range(SHUFFLES):
        outcomes = random.Random(seed).sample([session.failed for session in sessions], len(sessions))
        drafts = Evidence([s._replace(failed=o) for s, o in zip(sessions, outcomes, strict=True)]).drafts()
        any_rule += bool(drafts)
        learned_rule += any(not draft.is_common_sense for draft in drafts)
    print(
        f"Of {SHUFFLES} shuffles, {any_rule} gave any rule, and {learned_rule} a bound or a rule on values."
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if sys.argv[1:] else write_library(Path(scratch)))
