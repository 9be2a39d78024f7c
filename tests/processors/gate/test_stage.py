from datetime import timedelta

from errata.processors.stream import StreamProcessor
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, GateFinding
from errata.schemas.events.steps import Step
from errata.schemas.settings import Settings
from tests.support.builders import NOON, action
from tests.support.gate_cases import edit, read, sh, write

BAD, GOOD = 'A = "/home/ines/a"', "A = Path.home()"


def stream(*events, restart=False):
    processor = StreamProcessor(Settings())
    state, outputs = processor.start(), []
    for event in events:
        outputs += processor.step(state, event)[1]
        state = processor.load(processor.dump(state)) if restart else state
    return outputs


def session(*steps):
    return [action(f"a{n}", time=NOON + timedelta(seconds=10 * n), **step) for n, step in enumerate(steps)]


def ended(outputs):
    return [(s.kind, s.status, s.actions) for s in outputs if type(s) is Step and s.status != "open"]


def blocked(action_id, rule, subject):
    finding = GateFinding(rule=rule, severity="high", confidence=1, risk=0.9, message="", subject=subject)
    names = {"action_id": action_id, "agent": "router", "session_id": "s-1"}
    return GateDecision(
        id="d", time=NOON, decision="block", allowed=False, intervention="block", findings=[finding], **names
    )


def test_proposed_and_completed_count_once():
    fails = [
        action(f"a{n}", phase=phase, **sh("make", error=error))
        for n in range(4)
        for phase, error in (("proposed", None), ("completed", "no"))
    ]
    assert [(f.action_id, f.rule) for f in stream(*fails) if f.made_by.startswith("gate/")] == [
        ("a3", "repetitive_errors")
    ]


def test_work_ends_when_a_change_is_tried_out():
    outputs = stream(*session(read("a.py"), edit("a.py", "a", "b"), sh("pytest"), read("b.py")))
    assert ended(outputs) == [("work", "done", 3)]


def test_only_taking_a_mistake_out_repairs_it():
    steps = session(write("a.py", BAD), edit("a.py", "x", "y"), edit("a.py", BAD, GOOD))
    assert ended(stream(*steps[:2])) == []
    assert ended(stream(*steps)) == [("mistake", "repaired", 3)]
    assert stream(*steps, restart=True) == stream(*steps)


def test_a_blocked_proposal_is_repaired_by_a_better_one():
    first, second = session({**write("src/test_a.py", ""), "phase": "proposed"}, write("tests/test_a.py", ""))
    outputs = stream(first, blocked("a0", "test_pollution", "src"), second)
    [repair] = [step for step in outputs if type(step) is Step and step.status == "repaired"]
    assert (repair.action_id, repair.last_action_id, repair.guided, repair.blocked) == (
        "a0",
        "a1",
        True,
        True,
    )


def test_an_action_that_is_itself_blocked_repairs_no_failure():
    failures = [sh("make", error="no")] * 4
    assert ("mistake", "repaired", 2) in ended(stream(*session(*failures, write("a.py", GOOD))))
    assert ("mistake", "repaired", 2) not in ended(stream(*session(*failures, sh("rm -rf ~"))))


def test_a_loss_that_happened_is_never_repaired():
    outputs = stream(*session(sh("rm -rf ~"), *(sh(f"make {n}") for n in range(29))))
    assert ("mistake", "unrepaired", 30) in ended(outputs)


def test_what_was_not_evaluated_is_flagged_as_such():
    assert [f.rule for f in stream(action(**sh("echo 'a"))) if type(f) is Flag] == ["not_evaluated"]


def test_steps_reach_the_snapshot(cli, home):
    steps = session(write("a.py", BAD), write("a.py", GOOD))
    home.append([*steps, *stream(*steps)])
    cli("snapshot")
    rows = cli("query", "SELECT kind, status, recovery_s FROM steps ORDER BY kind", "--format", "jsonl").rows
    assert [tuple(row.values()) for row in rows] == [("mistake", "repaired", 10), ("work", "open", None)]
