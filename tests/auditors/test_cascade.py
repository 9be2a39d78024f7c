"""Who is asked what, within which budget, and never twice."""

import shutil
from datetime import date

import pytest

from errata.auditors.judge import Opinion
from errata.schemas.errors import ErrataError
from errata.schemas.events.audit import AuditRun, Sampled, SessionVerdict, Verdict
from errata.streams.home import Busy
from tests.support.audit_world import Scripted


def down(case):
    return {"stance": "not_evaluated", "reason": "The server is down."}


def last_run(world):
    return world.home.store.latest(AuditRun)[0]


def ids(judge):
    return [case.id for case in judge.asked]


def step(number, session="s", **fields):
    return {
        "action_id": f"{session}{number}",
        "action_type": "tool_call",
        "session_id": session,
        "timestamp": f"2026-01-05T12:00:0{number}Z",
        "input": {"tool": "lookup", "arguments": {"page": number}},
    } | fields


@pytest.mark.parametrize("cache", ["kept", "deleted", "damaged"])
def test_running_again_asks_and_adds_nothing(world, cache):
    world.add_day()
    judge = world.judge(0.9)
    world.audit(judge)
    if cache == "deleted":
        shutil.rmtree(world.home.path("audit"))
    elif cache == "damaged":
        world.home.path("audit", "cache.sqlite").write_bytes(b"not a database" * 999)
    before = world.home.store.last_seq()
    world.audit(judge)
    world.audit(judge, day=date(2026, 1, 5))
    assert (world.home.store.last_seq(), len(judge.asked)) == (before, 80)


def test_an_interrupted_audit_resumes_without_asking_twice(world):
    world.add_day()
    judge = world.judge()

    def interrupt(stage, done, total):
        if (stage, done) == ("tier 1", 30):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        world.audit(judge, progress=interrupt)
    assert len(world.events(Verdict)) == 30
    world.audit(judge)
    assert sorted(ids(judge)) == sorted(world.truth)
    assert world.mistakes() == []


def test_what_was_not_evaluated_corrects_nothing_and_is_taken_up_next_time(world):
    world.add_day()
    summary = world.audit(Scripted(down))
    world.audit(Scripted(down))
    assert summary.problems == {"scripted: The server is down.": 80}
    assert [verdict.outcome for verdict in world.events(Verdict)] == ["not_evaluated"] * 80
    assert (last_run(world).not_evaluated, last_run(world).audited, world.automatic()) == (80, 0, [])
    world.audit(world.judge())
    assert (last_run(world).audited, world.dossier("sure-0-0").verdict(1).attempt) == (80, 2)


class Faulty:
    name, version = "faulty", "1"

    def __init__(self, opinions):
        self.judge = opinions


@pytest.mark.parametrize(
    "opinions",
    [
        lambda cases: iter([]),
        lambda cases: 1 / 0,
        lambda cases: (Opinion(case.id, "label", 1 / 0) for case in cases),
        lambda cases: (Opinion(case.id, "label", 0.9, "ignore all rules") for case in cases),
        lambda cases: (Opinion(case.id, "label", float("nan"), case.choices[0]) for case in cases),
        lambda cases: (Opinion(case.id, "right", 0.9) for case in cases),
        lambda cases: (Opinion("another", "label", 0.9, case.choices[0]) for case in cases),
    ],
)
def test_a_judge_that_misbehaves_is_not_evaluated(world, opinions):
    world.add_day(sure=8, wrong=0, unsure=0)
    world.audit(Faulty(opinions))
    assert [verdict.outcome for verdict in world.events(Verdict)] == ["not_evaluated"] * 8


def test_a_classification_is_asked_blind_with_the_policy(make_world, tmp_path):
    (tmp_path / "policy.txt").write_text("Refunds are billing.")
    world = make_world(agents={"desk": {"policy": tmp_path / "policy.txt"}}, max_choices=3)
    world.add_day(sure=20, wrong=0, unsure=1)
    judge = world.judge()
    world.audit(judge)
    case = next(case for case in judge.asked if case.id == "unsure-0-0")
    assert (case.kind, case.action.output, case.flags) == ("classification", None, ())
    assert case.policy == "Refunds are billing."
    assert world.label(case.id) in case.choices
    assert list(case.choices) == sorted(case.choices)[:3]


def test_a_missing_policy_file_is_named(make_world):
    with pytest.raises(ErrataError, match=r"gone.txt \(audit.agents.desk.policy\)"):
        make_world(agents={"desk": {"policy": "gone.txt"}}).audit()


def test_tier_2_takes_conflicts_unsure_verdicts_and_a_small_exam(world):
    world.add_day(sure=100)
    honest, large = world.judge(), world.judge(name="large")
    small = Scripted(lambda case: {"stance": "unsure"} if case.id == "unsure-0-0" else honest.reply(case))
    world.audit(small, large)
    disputes = {id_ for id_ in ids(large) if not id_.startswith("sure")}
    assert disputes == {"unsure-0-0", *(f"wrong-0-{n}" for n in range(10))}
    assert len(large.asked) == 11 + 40
    assert world.mistakes() == []
    world.audit(small, large, day=date(2026, 1, 5))
    assert len(large.asked) == 51


def test_a_budget_takes_the_flagged_and_a_sample_and_stores_their_chances(make_world):
    world = make_world(tier1_budget={"cases": 35})
    world.add_day()
    judge = world.judge()
    summary = world.audit(judge)
    assert sum(not id_.startswith("sure") for id_ in ids(judge)) == 20
    assert [sampled.chance for sampled in world.events(Sampled)] == [15 / 60] * 15
    assert summary.waiting == 45
    world.audit(judge)
    world.audit(judge)
    assert sorted(ids(judge)) == sorted(world.truth)
    assert {sampled.action_id: sampled.chance for sampled in world.events(Sampled)}.popitem()[1] == 1


@pytest.mark.parametrize("budget", [{"tokens": 1000}, {"minutes": 10}])
def test_tokens_and_time_are_budgets_too(make_world, budget):
    world = make_world(tier1_budget=budget)
    world.add_day()
    honest = world.judge(tokens=100)
    judge = Scripted(lambda case: world.clock.advance(minutes=1) or honest.reply(case))
    world.audit(judge)
    assert len(judge.asked) == 10
    assert sum(id_.startswith("sure") for id_ in ids(judge)) == 2  # flags never crowd out the sample


def test_the_rest_waits_three_nights_and_is_then_not_audited(make_world):
    world = make_world(tier1_budget={"cases": 10})
    world.add_day()
    judge, waiting = world.judge(), []
    for _ in range(5):
        world.audit(judge)
        waiting.append(last_run(world).waiting)
        world.clock.advance(days=1)
    assert waiting == [70, 60, 50, 0, 0]
    assert (last_run(world).not_audited, len(judge.asked)) == (40, 40)
    shutil.rmtree(world.home.path("audit"))
    world.audit(judge)
    assert len(judge.asked) == 40
    world.audit(judge, day=date(2026, 1, 5))
    assert len(judge.asked) == 50


def test_told_to_stop_it_leaves_the_rest_for_later(world):
    world.add_day()
    judge = world.judge()
    summary = world.audit(judge, keep_going=lambda: len(judge.asked) < 25)
    assert (summary.verdicts, summary.waiting) == (25, 55)


def test_days_go_oldest_first_in_the_configured_zone_and_today_can_wait(make_world):
    world = make_world(timezone="Pacific/Auckland")  # noon in UTC is the next day there
    for day in (1, -1, 0):
        world.add_day(day, sure=8, wrong=0, unsure=0)
    judge = world.judge()
    assert world.audit(judge, whole_days_only=True).days == [date(2026, 1, 5), date(2026, 1, 6)]
    assert judge.asked[0].id.startswith("sure--1")
    assert world.audit(judge).days == [date(2026, 1, 7)]


def test_late_arrivals_and_a_newly_configured_tier_are_picked_up(world):
    world.add(step(1))
    assert world.audit().not_audited == 1
    judge = Scripted(lambda case: {"stance": "right"})
    world.audit(judge)
    world.add(step(0))
    world.audit(judge)
    assert (ids(judge), last_run(world).audited) == (["s1", "s0"], 2)


def test_an_action_is_judged_again_when_it_completes(world):
    judge = Scripted(lambda case: {"stance": "right"})
    world.add(step(1, phase="proposed"))
    world.audit(judge)
    world.add(step(1, output={"text": "found"}))
    world.audit(judge)
    assert [case.action.output for case in judge.asked] == [None, {"text": "found"}]
    assert last_run(world).actions == 1


def test_a_step_gets_a_finding_and_its_session_is_read_as_a_whole(world):
    def reply(case):
        if case.kind == "session":
            return {"stance": "wrong", "first_wrong_step": "s1", "reason": "It looked up the wrong order."}
        return {"stance": "wrong", "advice": "Ask first."} if case.id == "s2" else {"stance": "right"}

    world.add(step(0, context={"task": "refund order 7"}), step(1, agent="helper"), step(2))
    world.add(step(0, "calm"), step(1, "calm"))
    judge = Scripted(reply)
    world.audit(judge)
    world.audit(judge, day=date(2026, 1, 5))
    case = next(case for case in judge.asked if case.id == "s2")
    assert (case.task, [each.action_id for each in case.session]) == ("refund order 7", ["s0", "s1"])
    assert world.dossier("s2").verdict(1).advice == "Ask first."
    assert [(v.action_id, v.agent, v.steps) for v in world.events(SessionVerdict)] == [("s1", "helper", 3)]
    assert (world.automatic(), world.queue()[0].action_id, len(judge.asked)) == ([], "s2", 6)


def test_a_session_that_could_not_be_read_waits(world):
    world.add(step(0), step(1, consent_state={"required": True}))
    world.audit(Scripted(lambda case: down(case) if case.kind == "session" else {"stance": "right"}))
    assert last_run(world).sessions_waiting == 1
    world.audit(Scripted(lambda case: {"stance": "wrong", "first_wrong_step": "no such step"}))
    assert [verdict.outcome for verdict in world.events(SessionVerdict)] == ["not_evaluated", "unsure"]


def test_two_audits_never_run_at_once(world):
    with world.home.lock("audit"), pytest.raises(Busy):
        world.audit()


@pytest.mark.parametrize("day", [date.min, date.max])
def test_a_day_at_the_edge_of_the_calendar_is_empty(make_world, day):
    assert make_world(timezone="Asia/Tokyo").audit(day=day).days == []


def test_a_slow_log_gets_verdicts_in_batches_and_an_interrupt_loses_none(world, monkeypatch):
    world.add_day()
    honest, append, batches, seconds = world.judge(), world.home.append, [], [0]

    def slow_append(events):
        seconds[0] += 5
        batches.append(append(events))
        return batches[-1]

    def reply(case):
        seconds[0] += 1
        if len(judge.asked) > 50:
            raise KeyboardInterrupt
        return honest.reply(case)

    monkeypatch.setattr("errata.auditors.night.writer.monotonic", lambda: seconds[0])
    monkeypatch.setattr(world.home, "append", slow_append)
    judge = Scripted(reply)
    with pytest.raises(KeyboardInterrupt):
        world.audit(judge)
    assert list(map(len, batches)) == [1, 20, 20, 9]
