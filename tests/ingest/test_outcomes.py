from pathlib import Path

import pytest

from tests.ingest.agents_logs import log_records
from tests.ingest.logs import span
from tests.support.sessions import call, rows, says, user

TALKS = [
    row
    for name in "ab"
    for row in rows(user("Cancel it."), call("cancel"), says("Bye."), session_id=name, agent="desk")
]


def outcomes(cli):
    cli("snapshot")
    return {
        row["session_id"]: row["success"] for row in cli("query", "FROM sessions", "--format", "jsonl").rows
    }


def outcome(success, **more):
    return {"outcome_of": "a", "agent": "desk", "success": success, **more}


def test_an_outcome_may_come_first_and_the_latest_stands(cli, jsonl):
    cli("ingest", jsonl([outcome(True), *TALKS]))
    assert outcomes(cli) == {"a": True, "b": None}
    cli("ingest", jsonl([outcome(False), outcome(True, timestamp="2020-01-01")]))
    assert outcomes(cli) == {"a": False, "b": None}
    cli("ingest", jsonl([outcome("unknown")]))
    assert outcomes(cli) == {"a": None, "b": None}


@pytest.mark.parametrize(
    "table",
    [
        "outcome_of,agent,success\na,desk,true\nb,desk,false\n",
        "Outcomes of May\n\nSession ID;Success;Comment\na;Yes;\nb;FAILED;Called back\n",
    ],
)
def test_outcomes_load_from_a_table(cli, jsonl, table):
    Path("outcomes.csv").write_text(table)
    assert cli("ingest", jsonl(TALKS), "outcomes.csv").status == 0
    assert outcomes(cli) == {"a": True, "b": False}


def test_a_table_with_no_agent_may_be_read_before_its_sessions(cli, jsonl):
    Path("outcomes.csv").write_text("session_id,success\na,no\nb,no\n")
    assert cli("ingest", "outcomes.csv", jsonl([*TALKS, outcome(True)])).status == 0
    assert outcomes(cli) == {"a": True, "b": False}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (outcome("perhaps"), "success: expected true or false"),
        ({"outcome_of": "z", "success": True}, "there is no session z"),
    ],
)
def test_a_bad_outcome_names_its_cause(cli, jsonl, row, cause):
    assert cause in cli("ingest", jsonl([row])).err


def test_a_table_names_an_empty_success_and_a_session_that_is_not_there(cli, jsonl):
    Path("outcomes.csv").write_text("session_id,agent,success\na,desk,1\na,Desk,0\nb,desk,\n")
    said = cli("ingest", jsonl(TALKS), "outcomes.csv").err
    assert "no action yet: a of Desk." in said
    assert "outcomes.csv:4: an outcome needs its session and its success" in said


EVALUATION = {"gen_ai.evaluation.name": "outcome", "gen_ai.evaluation.score.label": "fail"}
DESK = {"service.name": "desk", "session.id": "a"}


@pytest.mark.parametrize(
    "export",
    [
        span(1, DESK | EVALUATION),
        span(1, DESK, events=[{"name": "gen_ai.evaluation.result", "attributes": EVALUATION}]),
        span(1, {"outcome_of": "a", "agent": "desk", "success": False}),
        log_records(("gen_ai.evaluation.result", DESK | EVALUATION | {"gen_ai.evaluation.score.value": 0.0})),
        log_records(("rated", {"service.name": "desk", "outcome_of": "a", "success": False})),
    ],
)
def test_an_outcome_comes_through_opentelemetry(cli, jsonl, export):
    assert cli("ingest", jsonl(TALKS)).status == cli("ingest", jsonl([export])).status == 0
    assert outcomes(cli) == {"a": False, "b": None}
