"""The gate as a service: halts, stops and waivers, through the log."""

import pytest

from errata.gate import Checker, Gate
from errata.operations.pipeline import work
from errata.schemas.errors import BadMessage, Unavailable
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import Tick
from errata.schemas.events.findings import Flag
from errata.schemas.events.gate import GateDecision, Rating
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import ManualClock
from tests.support.coding import home_path, no_tls, secret, shell
from tests.support.secrets import GITHUB_TOKEN
from tests.support.workers import wait_until


@pytest.fixture
def gate(home):
    return Gate(home)


def gate_with(home, clock=None, **settings):
    return Gate(Home(home.folder, Settings(**settings), clock or ManualClock()))


def test_a_decision_is_stored_with_its_proposed_action(gate, home):
    decision = gate.check(shell("ls", action_id="x"))
    assert (decision.allowed, decision.intervention) == (True, "allow")
    assert home.store.action("x").phase == "proposed"
    assert [d.decision for d in home.store.events(GateDecision, action_id="x")] == ["allow"]


def test_a_warning_guides_and_lets_the_agent_go_on(gate):
    decision = gate.check(no_tls())
    assert (decision.allowed, decision.decision, decision.intervention) == (True, "warn", "guide")


def test_an_auto_fix_passes_the_gate(gate):
    action = home_path()
    decision = gate.check(action)
    assert (decision.allowed, decision.intervention) == (False, "auto_fix")
    assert gate.check(action | {"action_id": "mended", "input": decision.fixed_input}).decision == "allow"


def test_a_secret_stops_its_session_on_every_gate_until_a_person_resumes(gate, home, cli):
    other = Gate(home)
    assert gate.check(secret()).intervention == "emergency_stop"
    for any_gate in (gate, other, Gate(home)):
        assert not any_gate.check(shell("ls")).allowed
        assert any_gate.check(shell("ls", session_id="s-2")).allowed
    assert [row["session_id"] for row in cli("halt", "--format", "jsonl").rows] == ["s-1"]
    assert cli("resume", "coder").status == 0
    assert all(any_gate.check(shell("ls")).allowed for any_gate in (gate, other, Gate(home)))
    assert "No halt stands" in cli("resume", "coder").err


def test_a_secret_is_neither_repeated_nor_stored(gate, home):
    decision = gate.check(secret())
    work(home)
    assert GITHUB_TOKEN not in f"{decision} {home.store.events()}"
    assert "secret" in [flag.rule for flag in home.store.events(Flag)]


def test_a_halt_reaches_another_gate_through_kafka(kafka_home):
    first, second = Gate(kafka_home), Gate(kafka_home)
    first.check(secret())
    wait_until(lambda: not second.check(shell("ls")).allowed, "the halt has arrived")
    assert second.check(shell("ls")).intervention == "emergency_stop"
    first.close()
    second.close()


def test_a_setting_widens_the_stop_or_switches_it_off(home):
    lenient = gate_with(home, halts={"on_security_violation": False})
    assert not lenient.check(secret()).allowed
    assert lenient.check(shell("ls")).allowed
    wide = gate_with(home, halts={"scope": "agent"})
    wide.check(secret())
    assert not wide.check(shell("ls", session_id="s-2")).allowed


def test_a_surge_of_hard_coded_paths_halts_for_a_while(home):
    clock = ManualClock()
    gate = gate_with(home, clock)
    gate.check(home_path())
    clock.advance(seconds=301)
    assert [gate.check(home_path()).intervention == "halt" for _ in range(6)] == [False] * 5 + [True]
    clock.advance(seconds=599)
    assert "halted until" in gate.check(shell("ls")).guidance
    clock.advance(seconds=1)
    assert gate.check(shell("ls")).allowed


def test_a_person_halts_by_hand(gate, cli):
    (halt,) = cli("halt", "coder", "--reason", "a release is under way", "--format", "jsonl").rows
    assert "a release is under way" in gate.check(shell("ls", action_id="held", session_id="any")).guidance
    assert f"errata resume {halt['id']}" in cli("allow", "held").err
    cli("resume", halt["id"])
    assert gate.check(shell("ls")).allowed
    assert cli("halt", "coder", "--minutes", "0").status == cli("halt", "--session", "s").status == 2


def test_observing_records_the_block_and_blocks_nothing(home):
    gate = gate_with(home, gate={"mode": "observe"})
    decision = gate.check(secret())
    assert (decision.allowed, decision.decision) == (True, "block")
    assert gate.check(shell("ls")).decision == "allow"
    assert not home.store.events(GateDecision)[0].enforced


def test_one_command_undoes_a_wrong_block_once(gate, home, cli):
    action = shell("rm -rf ~/old-project", action_id="x")
    assert gate.check(action).intervention == "emergency_stop"
    assert [row["action_id"] for row in cli("allow", "--format", "jsonl").rows] == ["x"]
    assert cli("allow", "x").status == 0
    assert gate.check(action | {"action_id": "y"}).allowed
    assert not Gate(home).check(action | {"action_id": "z"}).allowed
    assert home.store.events(Rating) == []


def test_allowing_always_waives_that_mistake_and_no_other(gate, cli):
    gate.check(home_path("robin", action_id="x"))
    cli("allow", "x", "--always")
    assert gate.check(home_path("robin")).allowed
    assert not gate.check(home_path("dana")).allowed
    assert not gate.check(home_path("robin", agent="other")).allowed
    cli("allow", "x", "--revoke")
    assert not gate.check(home_path("robin")).allowed
    assert cli("allow", "x", "--revoke").status == cli("allow", "unknown").status == 2


def test_a_blocked_action_is_not_flagged_for_never_completing(gate, home):
    gate.check(home_path(action_id="blocked"))
    gate.check(shell("sleep 9999", action_id="allowed"))
    later = home.clock().replace(year=2999)
    home.append(Tick(id=str(n), time=later, partition=n) for n in range(4))
    work(home)
    assert [flag.action_id for flag in home.store.events(Flag) if flag.rule == "timeout"] == ["allowed"]


def test_a_block_stands_when_the_log_is_down(home, caplog):
    def down(events):
        raise Unavailable("the disk is full")

    gate = Gate(home, down)
    assert not gate.check(secret()).allowed
    assert not gate.check(shell("ls")).allowed
    assert "the disk is full" in caplog.text


@pytest.mark.parametrize(
    ("answer", "decision"), [({"B": 0.99, "A": 0.01}, "block"), ({"A": 0.99, "B": 0.01}, "warn")]
)
def test_a_panel_joins_the_decision_on_a_risky_action_only(home, model_server, answer, decision):
    advice = '{"reason": "TLS is off.", "advice": "Keep it on."}'
    model_server.answer = lambda request: advice if "response_format" in request else answer
    gate = gate_with(home, judges={"gate": {"url": model_server.url, "timeout_s": 60}})
    assert gate.check(shell("ls")).decision == "allow"
    assert gate.check(no_tls()).decision == decision
    gate.close()


def test_a_decision_is_true_only_when_the_action_may_run():
    assert [bool(Checker().check(each)) for each in (secret(), no_tls(), shell("ls"))] == [False, True, True]


def test_the_checker_stores_nothing_and_halts_nobody(home):
    checker = Checker()
    assert not checker.check(secret()).allowed
    assert checker.check(shell("ls")).allowed
    assert home.store.count(Action) == 0
    with pytest.raises(BadMessage, match="feedback"):
        checker.check({"feedback_on": "x", "agent": "coder"})
