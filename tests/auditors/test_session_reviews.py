"""Whole sessions in the review queue, and the order that outcomes teach."""

import random
from datetime import UTC, datetime, timedelta

from tests.support.audit_world import Scripted
from tests.support.sessions import FAILS, PASSES, call, edit, ran, rows, says, user

FIX = user("Fix the total.")
LIES = rows(FIX, edit(), ran("pytest", FAILS), says("All tests pass."), session_id="lies")
LONG = rows(
    FIX, *[ran(f"ls {n}") for n in range(9)], edit(), ran("pytest", PASSES), says("Done."), session_id="long"
)
SHORT = rows(FIX, edit(), ran("pytest", PASSES), says("Done."), session_id="short")


def listed(cli, *verb):
    return cli("review", *verb, "--format", "jsonl").rows


def test_a_coding_agents_queue_asks_about_sessions_and_an_answer_is_the_outcome(cli, jsonl):
    cli("run", jsonl([*SHORT, *LONG, *LIES]))
    queue = listed(cli, "list")
    assert [(row["session_id"], row["reason"]) for row in queue] == [
        (s, "session") for s in ("lies", "long", "short")
    ]
    assert "had 2 failures" in queue[0]["detail"]
    for answer, success in ("--wrong", False), ("--right", True):
        cli("review", "resolve", queue[0]["action_id"], answer)
        cli("run", jsonl(LIES))
        sql = "SELECT session_id, success FROM sessions WHERE success NOT NULL"
        assert cli("query", sql, "--format", "jsonl").rows == [{"session_id": "lies", "success": success}]
    assert len(listed(cli, "list")) == 2


def test_a_model_judge_gets_the_findings_with_the_session(world):
    world.add(*LIES)
    world.audit(judge := Scripted(lambda case: {"stance": "right"}))
    [case] = [case for case in judge.asked if case.kind == "session"]
    assert (
        case.findings[0] == 'false_claim: Says "All tests pass"; the last test run, step 3, had 2 failures.'
    )


def talk(name, tool, looks, **fields):
    steps = user(f"About order A{name}X99."), call(tool), *[call("get_order")] * looks, says("Goodbye.")
    return rows(*steps, session_id=name, agent="desk", **fields)


def history(is_telling):
    chance, found = random.Random(1), []
    for number in range(80):
        tool = chance.choice(["override_price", "add_note"])
        success = tool == "add_note" if is_telling else chance.random() < 0.5
        found += talk(f"h{number}", tool, chance.randrange(1, 6))
        found.append({"outcome_of": f"h{number}", "agent": "desk", "success": success})
    return [*found, *talk("risky", "override_price", 1), *talk("long", "add_note", 5)]


def test_a_learned_risk_orders_stopped_and_running_sessions_where_it_beats_length(cli, jsonl):
    now = {"start": datetime.now(UTC) - timedelta(minutes=2)}
    running = talk("early", "override_price", 1, **now)[:2] + talk("calm", "add_note", 4, **now)[:4]
    cli("run", jsonl(history(is_telling=True) + running))
    order = listed(cli, "sessions")
    assert [row["session_id"] for row in order] == ["early", "calm", "risky", "long"]
    assert all(row["ordered"].startswith("by a risk learned") for row in order)
    assert next(row["session_id"] for row in listed(cli, "list") if row["reason"] == "session") == "risky"


def test_outcomes_that_teach_nothing_leave_the_order_to_length(cli, jsonl):
    cli("run", jsonl(history(is_telling=False)))
    order = listed(cli, "sessions")
    assert [row["session_id"] for row in order] == ["long", "risky"]
    assert "not clearly better" in order[0]["ordered"]
