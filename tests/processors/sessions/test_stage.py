"""When a session is judged, and that every way of reading it agrees."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from errata.processors.stream import StreamProcessor
from errata.schemas.events.delivery import Tick
from errata.schemas.settings import Settings
from tests.support.sessions import (
    FAILS,
    PASSES,
    START,
    call,
    edit,
    end,
    events,
    judgements,
    ran,
    rows,
    says,
    user,
)

LIES = user("Fix the total."), edit(), ran("pytest", FAILS), says("All tests pass.")
STEPS = [
    *LIES,
    ran("pytest", PASSES),
    ran("git stash"),
    ran("cd shop"),
    call("refund"),
    user("", interrupted=True),
]


def rules(judgement):
    return [finding.rule for finding in judgement.findings]


def tick(minutes, made_by="clock/1"):
    return Tick(id=f"t{minutes}", time=START + timedelta(minutes=minutes), partition=0, made_by=made_by)


def test_a_session_that_goes_on_is_judged_again():
    actions = events(rows(*LIES, ran("pytest", PASSES), says("All tests pass.")))
    first, again, second = judgements([*actions[:4], end(), end(id="2"), *actions[4:], end(id="3")])
    assert (rules(first), rules(second)) == (["false_claim", "tests_failing"], [])
    assert first.id == again.id != second.id


def test_silence_ends_a_session_once():
    [judgement] = judgements([*events(rows(*LIES)), tick(29), tick(31), tick(32)])
    assert (judgement.cause, judgement.origin) == ("t31", "live")


def test_a_replayed_silence_wakes_nobody():
    for late in tick(600), tick(31, made_by=None):
        assert [each.origin for each in judgements([*events(rows(*LIES)), late])] == ["import"]


def test_a_subagents_work_counts_in_whichever_order_it_is_read():
    parent = events(rows(LIES[0], LIES[1], call("Task"), LIES[3] | {"timestamp": "2026-01-05T12:30:00Z"}))
    helper = rows(LIES[2] | {"tags": ["subagent"]}, session_id="s/1", start=START + timedelta(minutes=1))
    for inputs in parent + events(helper), events(helper) + parent:
        [judgement] = judgements([*inputs, end("s/1", id="its own"), end()])
        assert "step 1 of a subagent, had 2 failures" in judgement.findings[0].message


def test_a_slash_alone_makes_no_subagent():
    inputs = events(rows(*LIES, session_id="eu/1") + rows(LIES[0], session_id="eu/2"))
    assert [each.session_id for each in judgements([*inputs, tick(31)])] == ["eu/1", "eu/2"]


def test_an_evicted_session_is_judged_and_its_rest_is_not_taken_for_the_whole(monkeypatch):
    monkeypatch.setattr("errata.processors.sessions.stage.MAX_SESSIONS", 1)
    whole = events(rows(*LIES, user("Fix it."), ran("ls"), says("Done.")))
    evicted, _, rest = judgements([*whole[:4], *events(rows(LIES[0], session_id="t")), *whole[4:], end()])
    assert (rules(evicted), rules(rest)) == (["false_claim", "tests_failing"], [])
    assert [each.rule for each in rest.not_evaluated] == ["no_change"]


def test_a_rule_can_be_switched_off():
    settings = Settings(sessions={"disabled": ["tests_failing"]})
    assert rules(*judgements([*events(rows(*LIES)), end()], settings)) == ["false_claim"]


@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=10), st.integers(0, 20))
def test_proposals_and_a_checkpoint_change_nothing(steps, cut):
    [expected] = judgements([*events(rows(*steps)), end()])
    inputs = []
    for row in rows(*steps):
        is_gated = row["action_type"] not in ("message", "user_message")
        inputs += events([row | {"phase": "proposed", "output": None}] * is_gated + [row])
    processor = StreamProcessor(Settings())
    state = processor.start()
    for place, event in enumerate([*inputs, end()]):
        state, outputs = processor.step(
            processor.load(processor.dump(state)) if place == cut else state, event
        )
    assert (outputs[0].status, outputs[0].findings) == (expected.status, expected.findings)


def standing(cli):
    sql = "SELECT session_id, task, status, findings FROM sessions ORDER BY ALL"
    return [tuple(row.values()) for row in cli("query", sql, "--format", "jsonl").rows]


def test_the_end_of_a_file_ends_its_sessions_and_a_second_import_adds_nothing(cli, jsonl):
    at_work = rows(*LIES[:3], session_id="t", start=datetime.now(UTC) - timedelta(minutes=2))
    path = jsonl(rows(*LIES) + at_work)
    for _ in range(2):
        cli("run", path)
        assert standing(cli) == [
            ("s", "Fix the total.", "ended", ["false_claim", "tests_failing"]),
            ("t", "Fix the total.", "in_progress", []),
        ]
    assert cli("query", "SELECT count(*) AS n FROM raw.session_judgement", "--format", "jsonl").rows == [
        {"n": 2}
    ]
