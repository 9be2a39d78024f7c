"""Corrections as examples, lessons and training data."""

import pytest

from errata.auditors.audit import run_audit
from errata.auditors.learning.briefing import brief
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.operations.pruning import prune
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock

CASES = [
    ("My parcel never arrived", "billing", "shipping"),
    ("The parcel is late", "billing", "shipping"),
    ("I forgot my password", "shipping", "account"),
]


@pytest.fixture(autouse=True)
def _corrected(home):
    for n, (query, wrong, right) in enumerate(CASES):
        action = {
            "action_type": "route",
            "input": {"query": query},
            "output": {"team": wrong, "confidence": 0.9},
        }
        feedback = {"feedback_on": str(n), "expected": {"team": right}}
        ingest_rows(
            home, [{"agent": "router", "action_id": str(n), **action}, {"agent": "router", **feedback}]
        )
    work(home)


def test_a_classifier_is_briefed_with_the_most_similar_corrected_cases(cli, home):
    (row,) = cli("lessons", "brief", "Password reset, please", "--agent", "router", "--format", "jsonl").rows
    assert [(example["wrong"], example["right"]) for example in row["examples"]] == [
        ({"team": "shipping"}, {"team": "account"})
    ]
    assert row["lessons"] == []
    assert "`billing` have been corrected to `shipping`" in brief(home, "Where is my parcel?", "router").text
    assert brief(home, "Password reset, please", "another").examples == ()


def test_training_data_has_trls_shapes(cli):
    question = {"role": "user", "content": "My parcel never arrived"}
    right, wrong = ({"role": "assistant", "content": label} for label in ("shipping", "billing"))
    assert cli("export", "chat").rows[0] == {"messages": [question, right]}
    assert cli("export", "preference").rows[0] == {
        "prompt": [question],
        "chosen": [right],
        "rejected": [wrong],
    }
    assert cli("export", "chat", "--agent", "another").rows == []


def test_a_regression_set_holds_actions_with_what_was_expected(cli, jsonl):
    rows = cli("export", "regression").rows
    assert [(row["output"]["team"], row["expected"]["team"]) for row in rows] == [case[1:] for case in CASES]
    assert cli("ingest", jsonl(rows), "--home", "elsewhere").status == 0


def test_a_pruned_case_is_quoted_no_more(home):
    clock = ManualClock(home.clock())
    with Home(home.folder, Settings.model_validate({"audit": {"memory": {"enabled": False}}}), clock) as home:
        run_audit(home)
        assert brief(home, "Password reset, please", "router").examples
        clock.advance(days=45)
        prune(home)
        assert brief(home, "Password reset, please", "router").examples == ()
