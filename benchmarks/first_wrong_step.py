"""How often does a model name the step at which a failed session went wrong?

    python -m benchmarks.first_wrong_step CORPUS --url http://127.0.0.1:8000/v1 --answers answers.jsonl

CORPUS holds actions.jsonl.gz, and labels.jsonl with the faulty steps of failed sessions. As in the
published baselines, the model is told that the session failed. Sessions go in a seeded random order
and answers are appended to --answers, so a run can be stopped, resumed and scored at any point.
"""

import argparse
import gzip
import json
import random
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from errata.analytics.statistics import proportion
from errata.auditors.judge import Case, Step
from errata.auditors.llm import ModelClient
from errata.auditors.llm.judge import LlmJudge
from errata.auditors.llm.parallel import map_unordered
from errata.schemas.settings.judges import ModelSettings

Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def grouped(rows: list[Row]) -> dict[str, list[Row]]:
    by_session = defaultdict(list)
    for row in rows:
        by_session[row["session_id"]].append(row)
    return by_session


def case_of(session_id: str, actions: list[Row]) -> Case:
    """A system message is the agent's policy, not one of its steps."""
    policy = "\n".join(action["input"]["text"] for action in actions if action["agent"] == "system")
    steps = tuple(
        Step(a["action_id"], a["action_type"], a.get("input"), a.get("output"), a.get("error"), a["agent"])
        for a in actions
        if a["agent"] != "system"
    )
    return Case(session_id, "session", steps[-1].agent, steps[-1], policy=policy, session=steps)


def score(case: Case, labels: list[Row], named: str | None) -> dict[str, float]:
    ids = [step.action_id for step in case.session]
    faults = [label for label in labels if label.get("action_id") in ids]
    first = min(ids.index(label["action_id"]) for label in faults)
    causes = [label for label in faults if label["root_cause"]]
    speaker = case.session[ids.index(named)].agent.lower() if named else ""
    return {
        "first wrong step": named == ids[first],
        "within one step of it": named is not None and abs(ids.index(named) - first) <= 1,
        "root cause": named in [label["action_id"] for label in causes],
        "agent at fault": any(speaker.startswith(label["failed_agent"].lower()) for label in causes),
        "not evaluated": named is None,
        "baseline: a random step": 1 / len(ids),
        "baseline: always the first step": first == 0,
        "baseline: always the second step": first == 1,
    }


def report(cases: list[Case], labels: dict[str, list[Row]], answers: dict[str, Row]) -> None:
    subsets = defaultdict(list)
    for case in cases:
        if case.id in answers:
            scores = score(case, labels[case.id], answers[case.id]["first_wrong_step"])
            subsets[labels[case.id][0].get("subset", "all")].append(scores)
    print(f"{len(answers)} of {len(cases)} failed sessions")
    for subset, rows in sorted(subsets.items()):
        print(f"{subset} ({len(rows)})")
        for measure in rows[0]:
            hits = sum(row[measure] for row in rows)
            share = proportion(round(hits), len(rows))
            print(
                f"  {measure:34}{hits:5.1f}  {hits / len(rows):4.0%}  ({share.low:.0%} to {share.high:.0%})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--answers", type=Path, required=True)
    parser.add_argument("--url", help="without it, only score the answers so far")
    parser.add_argument("--runs", type=int, help="stop after this many sessions")
    parser.add_argument("--window-tokens", type=int, default=4096)
    options = parser.parse_args()

    labels = grouped(read(options.corpus / "labels.jsonl"))
    sessions = grouped(read(options.corpus / "actions.jsonl.gz"))
    cases = [case_of(id_, sessions[id_]) for id_ in sorted(labels) if not labels[id_][0]["success"]]
    random.Random(0).shuffle(cases)
    options.answers.touch()
    answers = {row["case_id"]: row for row in read(options.answers)}
    if options.url:
        settings = ModelSettings(
            concurrency=6, timeout_s=3600, window_tokens=options.window_tokens, reply_tokens=256
        )
        remaining = [case for case in cases[: options.runs] if case.id not in answers]
        with closing(ModelClient(options.url, settings)) as client, options.answers.open("a") as file:
            for opinion in map_unordered(LlmJudge(client).locate, remaining, settings.concurrency):
                answers[opinion.case_id] = asdict(opinion)
                print(json.dumps(answers[opinion.case_id]), file=file, flush=True)
    report(cases, labels, answers)


if __name__ == "__main__":
    main()
