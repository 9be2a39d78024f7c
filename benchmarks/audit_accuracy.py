"""How many labels the audit mends and breaks, living through a labelled corpus day by day.

    python -m benchmarks.audit_accuracy CORPUS [--simulate 0.5 | --simulate 0.97] [--config FILE]

CORPUS holds actions.jsonl.gz and labels.jsonl ({"action_id", "expected"}). Each day's reviews are
answered from the labels. `--simulate` adds a made-up tier 1 that peeks at the labels.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from errata.auditors import reviews
from errata.auditors.audit import run_audit
from errata.auditors.dossier import load_dossier
from errata.auditors.judge import Case, Judge, Opinion
from errata.ingest.appending import ingest_rows
from errata.ingest.files.rows import read_rows
from errata.operations.pipeline import work
from errata.schemas.jsons import merge_patch
from errata.schemas.settings import Settings, load_settings
from errata.streams.home import Home


@dataclass
class SimulatedJudge:
    """Always 99% confident, and right with a set chance if the right label is on offer."""

    expected: Mapping[str, Any]
    accuracy: float
    tempted: bool = False
    """Its wrong answer is the label of the most similar case, as a real model's would be, and not any."""
    name: str = "simulated"
    version: str = "1"

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        for case in cases:
            dice, (truth,) = random.Random(case.id), self.expected[case.id].values()
            wrong = [choice for choice in case.choices if choice != truth]
            nearest = [example.answer for example in case.similar if self.tempted and example.answer in wrong]
            is_right = dice.random() < self.accuracy and truth in case.choices
            yield Opinion(case.id, "label", 0.99, truth if is_right else dice.choice(nearest[:1] or wrong))


def live_through(home: Home, actions: list[Any], expected: Mapping[str, Any], judge: Judge | None) -> None:
    tiers = {1: judge} if judge else None
    for _, day in groupby(actions, key=lambda action: action["timestamp"][:10]):
        ingest_rows(home, day)
        work(home)
        run_audit(home, tiers=tiers)
        for item in reviews.open_reviews(home):
            reviews.resolve(home, item.review.action_id, "labels", expected=expected[item.review.action_id])
    run_audit(home, tiers=tiers)


def score(home: Home, expected: Mapping[str, Any]) -> str:
    counts: Counter[str] = Counter()
    for action_id, patch in expected.items():
        if dossier := load_dossier(home.store, action_id):
            outputs = (dossier.action.output, dossier.output)
            before, after = (merge_patch(output, patch) == output for output in outputs)
            counts.update(actions=1, before=before, after=after, reviews=dossier.is_settled)
            counts.update(fixes=after > before and not dossier.is_settled, harms=before > after)
    before, after = (100 * counts[when] / counts["actions"] for when in ("before", "after"))
    return (
        f"{before:.1f}% to {after:.1f}% ({after - before:+.1f} points): {counts['fixes']} automatic fixes,"
        f" {counts['harms']} harms, {counts['reviews']} reviews"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--simulate", type=float, metavar="ACCURACY")
    parser.add_argument("--tempted", action="store_true", help="the simulated judge errs towards look-alikes")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    actions = sorted(
        (row.value for row in read_rows([args.corpus / "actions.jsonl.gz"])), key=lambda a: a["timestamp"]
    )
    expected = {
        row.value["action_id"]: row.value["expected"] for row in read_rows([args.corpus / "labels.jsonl"])
    }
    judge = None if args.simulate is None else SimulatedJudge(expected, args.simulate, args.tempted)
    settings = load_settings(args.config, environ={}) if args.config else Settings()
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder), settings) as home:
        live_through(home, actions, expected, judge)
        print(score(home, expected))


if __name__ == "__main__":
    main()
