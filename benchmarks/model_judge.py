"""What does a real model as tier 1 fix and break, under earned trust and under the bare vote?

python -m benchmarks.model_judge CORPUS --url http://127.0.0.1:8000/v1 --opinions opinions.jsonl

CORPUS holds classifications in actions.jsonl.gz, and their right labels in labels.jsonl. Each arm
lives through the days in order and answers its review queue from the labels. The model is asked once
per action: its opinion is appended to --opinions, and serves every later arm and run.
"""

import json
from argparse import ArgumentParser, RawTextHelpFormatter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.first_wrong_step import Row, read
from errata.auditors import reviews
from errata.auditors.audit import run_audit
from errata.auditors.dossier import load_dossier
from errata.auditors.judge import Case, Judge, Opinion
from errata.auditors.llm import ModelClient
from errata.auditors.llm.judge import LlmJudge
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.events.audit import JudgeRecord, Verdict
from errata.schemas.events.findings import Correction
from errata.schemas.settings import Settings
from errata.schemas.settings.judges import ModelSettings
from errata.streams.home import Home
from tests.support.builders import ManualClock

ARMS = {
    "memory alone, earned trust": (False, True),
    "with the model, earned trust": (True, True),
    "memory alone, bare vote": (False, False),
    "with the model, bare vote": (True, False),
}


class AskedOnce:
    name, version = "model", LlmJudge.version

    def __init__(self, model: Judge | None, path: Path) -> None:
        path.touch()
        self._model, self._path = model, path
        self._known = {row["case_id"]: Opinion(**row) for row in read(path)}

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        new = [case for case in cases if case.id not in self._known]
        yield from [self._known[case.id] for case in cases if case.id in self._known]
        for opinion in self._model.judge(new) if self._model else ():
            if opinion.stance != "not_evaluated":
                self._known[opinion.case_id] = opinion
                with self._path.open("a") as file:
                    print(json.dumps(asdict(opinion)), file=file)
            yield opinion


def live(home: Home, days: dict[str, list[Row]], truth: dict[str, Row], tiers: dict[int, Judge]) -> set[str]:
    """Returns the actions that a person was asked about."""
    asked = set()
    for day, actions in days.items():
        home.clock.now = datetime.fromisoformat(f"{day}T23:59:59Z")
        ingest_rows(home, actions)
        work(home)
        run_audit(home, tiers=tiers)
        for id_ in [each.review.action_id for each in reviews.open_reviews(home)]:
            reviews.resolve(home, id_, "labels", expected=truth[id_])
            asked.add(id_)
    run_audit(home, tiers={})  # Takes in the last reviews without spending another night's budget.
    return asked


def report(home: Home, actions: list[Row], truth: dict[str, Row], asked: set[str]) -> None:
    def is_right(id_: str, output: Any) -> bool:
        return truth[id_].items() <= output.items()

    before = {a["action_id"]: is_right(a["action_id"], a["output"]) for a in actions}
    after = {id_: is_right(id_, load_dossier(home.store, id_).output) for id_ in before}
    authors = {c.action_id: c.author for c in home.store.events(Correction) if c.corrected_by == "auditor"}
    print(f"  accuracy {sum(before.values()) / len(before):.1%} to {sum(after.values()) / len(after):.1%}")
    print(f"  {sum(after.values())} of {len(after)} right, with {len(asked)} reviews")
    for author in sorted(set(authors.values())):
        changes = [after[id_] - before[id_] for id_ in authors.keys() - asked if authors[id_] == author]
        print(f"  by {author}: {changes.count(1)} fixes, {changes.count(-1)} harms")
    verdicts = [verdict for verdict in home.store.events(Verdict) if verdict.label]
    labels = {tier: {v.action_id: v.label for v in verdicts if v.tier == tier} for tier in (0, 1)}
    if judged := labels[1]:
        memory, model = (
            sum(labels[tier].get(id_) in truth[id_].values() for id_ in judged) for tier in (0, 1)
        )
        agent = sum(before[id_] for id_ in judged)
        print(f"  right on the model's {len(judged)} cases: model {model}, memory {memory}, agent {agent}")
    for record in {record.judge: record for record in home.store.events(JudgeRecord)}.values():
        print(f"  {record.judge} has {'a' if record.has_say else 'no'} say: {record.reason}", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--opinions", type=Path, required=True)
    parser.add_argument("--url", help="without it, only the opinions so far are used")
    parser.add_argument("--days", type=int, default=7)
    parser.add_argument("--cases", type=int, help="tier 1's budget for a night; by default none")
    options = parser.parse_args()

    truth = {row["action_id"]: row["expected"] for row in read(options.corpus / "labels.jsonl")}
    actions = read(options.corpus / "actions.jsonl.gz")
    dates = sorted({action["timestamp"][:10] for action in actions})[: options.days]
    days = {day: [action for action in actions if action["timestamp"].startswith(day)] for day in dates}
    with closing(ModelClient(options.url or "", ModelSettings(concurrency=8, timeout_s=3600))) as client:
        model = AskedOnce(LlmJudge(client) if options.url else None, options.opinions)
        for name, (has_model, trust) in ARMS.items():
            audit = {"trust": {"enabled": trust}, "tier1_budget": {"cases": options.cases}}
            settings = Settings.model_validate({"audit": audit})
            with TemporaryDirectory() as folder, Home(Path(folder), settings, ManualClock()) as home:
                asked = live(home, days, truth, {1: model} if has_model else {})
                print(name)
                report(home, [action for day in dates for action in days[day]], truth, asked)


if __name__ == "__main__":
    main()
