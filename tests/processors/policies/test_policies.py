"""What a policy sees and decides."""

import subprocess
import sys

import pytest

from errata.gate import Checker
from errata.processors.sessions import scribe, transcript
from errata.processors.stream import StreamProcessor
from errata.schemas.errors import ErrataError
from errata.schemas.events.delivery import Forget
from errata.schemas.settings import Settings
from tests.support.builders import NOON, action
from tests.support.policies import READ_FIRST, call, configure, look_up, policy, refund, says
from tests.support.secrets import GITHUB_TOKEN


def last(policies, *actions, **sections):
    checker = Checker(configure(*policies if isinstance(policies, list) else [policies], **sections))
    return [checker.check(each) for each in actions][-1]


def test_the_agent_is_told_the_message_and_can_recover():
    blocked = last(policy(), look_up("B2"), refund())
    assert (blocked.allowed, blocked.guidance) == (False, "Look the order up first.")
    assert [finding.rule for finding in blocked.findings] == ["read_first"]
    assert last(policy(), refund(), look_up(), refund()).decision == "allow"


@pytest.mark.parametrize(
    "require",
    [
        "args.amount == 20.0 && args.amount < 20.5 && size(calls) < 2.5 && size(calls) == 1.0",
        "calls.exists(c, args.amount <= c.result.total * 0.5 && c.result.total - 0.5 > 2 * 1.5)",
        "calls.map(c, c.result.total).sum() == 40 && [1, 0.5].sum() == 1.5",
        "said == ['Refund A1.'] && said.last().value().lowerAscii().contains('a1')",
        "now == timestamp('2026-01-05T11:00:00Z') && action.timestamp == '2026-01-05T12:00:00+01:00'",
        "action.tool == 'refund' && action.tier == 'gold' && !has(action.output) && !has(action.user_id)",
        "cel.bind(c, calls[0], c.type == 'tool_call' && c.?result.?gone.orValue(0) == 0 && !c.failed)",
    ],
)
def test_what_a_policy_sees(require):
    asked = refund(timestamp="2026-01-05T12:00:00+01:00", tier="gold", output={"text": "done"})
    assert last(policy(require), says("Refund A1."), look_up(), asked).decision == "allow"
    assert last(policy(f"!({require})"), says("Refund A1."), look_up(), asked).decision == "block"


@pytest.mark.parametrize(
    ("require", "reason"),
    [
        ("args.total < 100", "there is no field `total`"),
        ("args.order_id > 3", "`>` can't be applied to (string, int64)"),
        ("args.amount", "it gave int, not true or false"),
        ("args.order_id.x == 1", "a field of something that has none"),
        ("args.l.all(a, args.l.all(b, a + b >= 0))", "over 10,000 steps"),
    ],
)
def test_a_policy_with_no_answer_says_why(require, reason):
    decision = last(policy(require), call("refund", {"order_id": "A1", "amount": 2, "l": [*range(200)]}))
    assert (decision.decision, decision.allowed) == ("not_evaluated", True)
    assert reason in decision.findings[0].message
    assert decision.findings[0].subject == "read_first"


def test_on_error_and_other_rules_say_more():
    unsure, warns = policy("args.total < 100"), policy(name="other", decision="warn")
    assert last(unsure | {"on_error": "block"}, refund()).decision == "block"
    assert last(unsure | {"on_error": "warn"}, refund()).decision == "warn"
    assert last([unsure, warns], refund()).decision == "warn"
    assert not last([unsure, warns], refund(), gate={"stop_not_evaluated": True}).allowed


@pytest.mark.parametrize(
    ("gate", "decision"),
    [
        ({"disabled": ["read_first"]}, "allow"),
        ({"waivers": [{"rule": "read_first", "agent": "de*"}]}, "allow"),
        ({"risks": {"read_first": 0.2}}, "warn"),
        ({"mode": "observe"}, "block"),
    ],
)
def test_the_gates_settings_treat_it_like_any_rule(gate, decision):
    answer = last(policy(), refund(), gate=gate)
    assert (answer.decision, answer.allowed) == (decision, True)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"require": "true &&\n  arg.x"}, "line 2, column 6: undeclared reference to 'arg.x'"),
        ({"require": "calls.exists(c,"}, "line 1, column 16: Syntax error"),
        ({"require": "size(calls)"}, "must give true or false"),
        ({"require": "args.x", "at": "end"}, "the variables are calls, said, now"),
        ({"require": "lists.range(args.n) == []"}, "lists.range"),
        ({"name": "loop"}, "built-in rule"),
    ],
)
def test_an_unsound_policy_is_refused_at_the_start(fields, fault):
    with pytest.raises(ErrataError, match=fields.get("name", "read_first")) as refusal:
        Checker(configure(policy(**fields)))
    assert fault in str(refusal.value)


def test_two_policies_cannot_share_a_name():
    with pytest.raises(ErrataError, match="two policies are named read_first"):
        Checker(configure(policy(), policy()))


def test_it_sees_the_action_as_it_is_stored():
    sees = policy("args.card.startsWith('[redacted') && said.all(s, !s.contains('ghp_'))")
    redaction = {"fields": ["card"]}
    actions = says(f"Use {GITHUB_TOKEN}"), call("refund", {"card": "4111"})
    assert last(sees, *actions, redaction=redaction).decision == "allow"


def test_what_was_blocked_did_not_run():
    once = policy('!calls.exists(c, c.tool == "refund")', name="once")
    assert last([policy(), once], refund(), look_up(), refund()).decision == "allow"
    assert last([policy(), once], look_up(), refund(), refund()).decision == "block"


def test_a_subagents_calls_are_its_parents_but_its_prompt_is_not_the_user():
    helper = {"session_id": "s-1/helper", "tags": ["subagent"]}
    actions = says("Yes", **helper), look_up(**helper), refund()
    assert last(policy(f"{READ_FIRST} && said == []"), *actions).decision == "allow"


def test_history_reaches_far_back():
    others = [look_up(f"B{n}") for n in range(300)]
    assert last(policy(), look_up(), *others, refund()).decision == "allow"


@pytest.mark.parametrize(("limit", "value"), [("MAX_CALLS", 3), ("MAX_SESSION_BYTES", 2_000)])
def test_history_that_was_cut_is_not_evaluated(monkeypatch, limit, value):
    monkeypatch.setattr(scribe, limit, value)
    actions = [look_up("B" * 400 + str(n)) for n in range(5)]
    assert "history was cut" in last(policy(), *actions, refund()).guidance
    assert last(policy("args.amount < 5"), *actions, refund()).decision == "block"


def test_a_session_that_made_room_or_has_no_id_is_not_evaluated(monkeypatch):
    monkeypatch.setattr(transcript, "MAX_TRANSCRIPTS", 1)
    assert "no longer in memory" in last(policy(), look_up(), look_up(session_id="s-2"), refund()).guidance
    assert "no session_id" in last(policy(), refund(session_id=None)).guidance


def test_the_stream_forgets_what_policies_kept():
    ending = policy("said.size() > 0", name="ending", at="end")
    processor = StreamProcessor(Settings(policies=[policy("said.size() > 0"), ending]))
    state, told = processor.start(), action(action_type="user_message", input={"text": "I am Odalys"})
    processor.step(state, told)
    assert processor.dump(state).count(b"I am Odalys") == 2
    hashes = {"actions": [Forget.hashed(told.action_id)], "sessions": [Forget.hashed(told.session_key)]}
    processor.step(state, Forget(id="f", time=NOON, partition=0, **hashes))
    assert b"odalys" not in processor.dump(state).lower()


@pytest.mark.parametrize("at", ["action", "end"])
def test_a_changed_policy_changes_the_streams_version(at):
    def version(require, **fields):
        return StreamProcessor(Settings(policies=[policy(require, at=at, **fields)])).version

    assert version("true") != version("false")
    assert version("true") == version("true", examples=[{"expect": "pass"}])


def test_a_policy_at_the_end_gives_a_session_finding(cli, jsonl):
    notifies = policy('calls.exists(c, c.tool == "notify")', name="notifies", at="end")
    configure(notifies, policy("calls[0].args.gone", name="unsure", at="end"))
    rows = [refund(session_id="silent"), refund(session_id="told"), call("notify", session_id="told")]
    cli("run", jsonl([row | {"timestamp": "2026-01-05T12:00:00Z"} for row in [*rows, look_up()]]))
    found = cli("query", "SELECT session_id, rule FROM session_findings", "--format", "jsonl").rows
    assert found == [{"session_id": "silent", "rule": "notifies"}]


def test_cel_is_not_imported_without_a_policy():
    code = """import sys, errata.gate, errata.processors.stream as stream, errata.schemas.settings as s
errata.gate.Checker().check({"agent": "a", "action_type": "shell", "input": {"command": "ls"}})
stream.StreamProcessor(s.Settings())
sys.exit("cel_expr_python" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
