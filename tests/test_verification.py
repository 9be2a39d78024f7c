"""Verification as users meet it: the command, the stream and the night audit."""

import json
from contextlib import closing

import pytest
import yaml

from errata.schemas.events.audit import Verdict
from errata.schemas.events.findings import Correction, Flag
from tests.support.judge_server import ModelServer, Response
from tests.support.memories import answer_row, entity, memory_row

TUESDAY = "2026-02-24T12:00:00Z"


def test_verify_prints_a_row_an_action_and_stores_nothing(cli, jsonl, tmp_path):
    rows = [
        memory_row("I live in Ghent", time=TUESDAY),
        memory_row("I live in Porto. I swam yesterday and ran a while ago", summary=""),
        answer_row("It costs 40 euros.", ["It costs 40 euros."]),
        {"agent": "coder", "action_type": "shell", "input": {"command": "ls"}},
        memory_row("I ran") | {"output": None, "error": "The store is down."},
        {"feedback_on": "a-1", "agent": "coder", "correct": True},
    ]
    done = cli("verify", jsonl(rows), "--format", "jsonl")
    assert done.status == 1
    assert [row["outcome"] for row in done.rows] == ["passed", "failed", "passed", *["not_evaluated"] * 2]
    assert [finding["rule"] for finding in done.rows[1]["findings"]] == [
        "invalid_schema",
        "contradicts_history",
    ]
    assert done.rows[1]["dates"] == [
        {"text": "yesterday", "value": "2026-02-25"},
        {"text": "a while ago", "value": None},
    ]
    assert "2 passed, 1 failed, 2 not evaluated" in done.err
    assert not (tmp_path / "home").exists()


def test_the_exit_status_tells_a_clean_file_from_a_bad_row(cli, jsonl):
    clean = cli("verify", jsonl([memory_row("I swam yesterday")]))
    assert (clean.status, "yesterday = 2026-02-25" in clean.out) == (0, True)
    assert cli("verify", jsonl([memory_row("I swam"), {"action_type": "answer"}])).status == 1


def test_the_stream_flags_corrects_and_queues(cli, jsonl, home):
    miscounted = memory_row("I swam yesterday", resolved_date="2026-02-26", entities=[entity("I")])
    poor = memory_row(
        "Maybe some thing might possibly", entities=[entity("thing", kind="x")], category=None, persona=None
    )
    invented = answer_row("It costs 90 euros.", ["It costs 40 euros."])
    unfinished = memory_row("I ran", summary=None) | {"phase": "proposed"}
    assert cli("run", jsonl([miscounted, poor, invented, unfinished])).status == 0
    home.sync()
    assert {
        (flag.action_id, flag.rule)
        for flag in home.store.events(Flag)
        if flag.made_by.startswith("verification/")
    } == {
        (miscounted["action_id"], "inconsistent_date"),
        (miscounted["action_id"], "unresolved_entity"),
        (poor["action_id"], "low_quality"),
        (invented["action_id"], "unsupported_claim"),
    }
    assert [correction.corrected_by for correction in home.store.events(Correction)] == ["stream"]
    sql = "SELECT resolved_date, entities ->> '$[0].resolved_value' AS me, outcome FROM memories"
    sql += " WHERE said = 'I swam yesterday'"
    assert cli("query", sql, "--format", "jsonl").rows == [
        {"resolved_date": "2026-02-25", "me": "ines", "outcome": "failed"}
    ]
    queue = [row["action_id"] for row in cli("review", "list", "--format", "jsonl").rows]
    assert queue[0] == invented["action_id"]
    assert {miscounted["action_id"], poor["action_id"]} <= set(queue)


def test_the_audit_finds_a_conflict_across_agents_and_days(cli, jsonl, home):
    rows = [
        memory_row("I am not allergic to nuts", agent="chef"),
        memory_row("I am not allergic to nuts", agent="chef", user="bruno"),
        memory_row("Ich bin nicht allergisch", agent="chef"),
        memory_row("I don't like jazz", agent="chef"),
    ]
    earlier = [
        memory_row("I am allergic to nuts", agent="doctor", time=TUESDAY),
        memory_row("I like jazz", agent="doctor", time="2026-02-10T12:00:00Z"),
        memory_row("I like jazz", time=TUESDAY) | {"output": None, "error": "It was never stored."},
    ]
    cli("run", jsonl(earlier, "earlier.jsonl"))
    cli("run", jsonl(rows))
    home.sync()
    verdicts = {v.action_id: v for v in home.store.events(Verdict) if v.judge == "history"}
    assert [verdicts[row["action_id"]].outcome for row in rows] == [
        "disagree",
        "agree",
        "not_evaluated",
        "agree",
    ]
    assert earlier[0]["action_id"] in verdicts[rows[0]["action_id"]].reason
    assert cli("review", "list", "--format", "jsonl").rows[0]["action_id"] == rows[0]["action_id"]


AGREED = {"entities": ["I", "Lea", "the harbour"], "dates": ["2026-02-25"]}


@pytest.mark.parametrize(
    ("second", "outcome"),
    [
        ({"entities": ["lea", "Harbour"], "dates": ["2026-02-25"]}, "agree"),
        (AGREED | {"dates": ["2026-02-26"]}, "unsure"),
        (AGREED | {"entities": ["Lea"]}, "unsure"),
        (Response({"error": "no"}, 400), "not_evaluated"),
    ],
)
def test_a_panel_accepts_a_memory_only_if_its_models_extract_alike(
    cli, jsonl, home, tmp_path, second, outcome
):
    def model(extraction, name):
        def answer(body):
            if "response_format" not in body:
                return {"A": 0.95, "B": 0.05}
            assert "Thursday 2026-02-26" in json.dumps(body)
            return extraction if isinstance(extraction, Response) else json.dumps(extraction)

        return closing(ModelServer(answer, model=name))

    with model(AGREED, "first") as one, model(second, "second") as other:
        settings = {"judges": {"tier1": {"panel": [{"url": one.url}, {"url": other.url}]}}}
        (tmp_path / "errata.yml").write_text(yaml.safe_dump(settings))
        cli("ingest", jsonl([memory_row("I met Lea at the harbour yesterday")]))
        cli("audit")
    home.sync()
    assert [verdict.outcome for verdict in home.store.events(Verdict) if verdict.tier == 1] == [outcome]
