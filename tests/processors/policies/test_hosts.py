"""A policy gives one answer wherever it is asked."""

import random
from datetime import timedelta

import pytest

from errata.ingest.reception import Reception
from errata.operations.pipeline import work
from errata.schemas.events.findings import Flag
from errata.schemas.settings import load_settings
from errata.streams.home import Home
from tests.support.builders import NOON
from tests.support.policies import call, configure, look_up, policy, refund, says
from tests.support.secrets import GITHUB_TOKEN

POLICIES = [
    policy(),
    policy(
        '!calls.exists(c, c.tool == "refund" && c.args.order_id == args.order_id && !c.failed)', name="once"
    ),
    policy(
        'calls.all(c, c.tool != "get_order" || args.amount <= c.result.total)', name="total", decision="warn"
    ),
    policy('said.size() > 0 && said.last().value().matches("(?i)^yes")', name="agreed", decision="warn"),
    policy(
        '!said.exists(s, s.contains("[redacted")) || now.getMinutes() % 2 == 0', name="odd", decision="warn"
    ),
    policy('!action.input.text.contains("ghp_") && calls.size() < 6', name="talk", tools=["message"]),
]
NAMES = {each["name"] for each in POLICIES} | {"not_evaluated", "ungrounded_argument"}


def rows_of(rng):
    for step in range(90):
        order = rng.choice(["A101", "B202", "C303"])
        row = rng.choice(
            [
                says(rng.choice(["Yes.", "No.", f"Yes, with {GITHUB_TOKEN}"])),
                look_up(order, rng.choice([10, 40.0, 40])),
                call("get_order", {"order_id": order}, error="timeout"),
                refund(order, rng.choice([5, 40.0]), output={"text": "done"}),
                refund(order, error="declined"),
                says("I will look.") | {"action_type": "message"},
            ]
        )
        time = (NOON + timedelta(minutes=step)).isoformat()
        yield row | {"action_id": f"a{step}", "timestamp": time, "session_id": f"s-{rng.randrange(5)}"}


def live_through(home, rows, restarts):
    """As an agent would: it asks, and runs and reports only what is allowed."""
    reception, found, happened = Reception(home, home.log.append), set(), []
    for row in rows:
        if restarts():
            reception = Reception(home, home.log.append)
        if row["action_type"] != "user_message":
            decision = reception.check(row)
            found |= {(row["action_id"], finding.rule) for finding in decision.findings}
            if not decision.allowed:
                happened.append(row | {"output": None, "error": None})
                continue
        reception.store(reception.read([row], "test")[0])
        happened.append(row)
    return found, happened


@pytest.mark.parametrize("seed", range(2))
def test_the_gate_a_restarted_gate_the_stream_check_and_backtest_agree(seed, cli, jsonl, tmp_path):
    rng, tried = random.Random(seed), configure(*POLICIES, path="tried.yml")
    rows, settings = list(rows_of(rng)), load_settings(tmp_path / tried)
    with Home(tmp_path / "steady", settings) as steady, Home(tmp_path / "home", settings) as home:
        at_the_gate, happened = live_through(steady, rows, lambda: False)
        assert live_through(home, rows, lambda: rng.random() < 0.3)[0] == at_the_gate
        work(steady)
        in_the_stream = {(flag.action_id, flag.rule) for flag in steady.store.events(Flag)}
    checked = cli("check", jsonl(happened), "--config", tried, "--format", "jsonl").rows
    in_check = {(row["action_id"], finding["rule"]) for row in checked for finding in row["findings"]}

    def ours(found, names=NAMES):
        return {(action_id, rule) for action_id, rule in found if rule in names}

    assert len({rule for _, rule in ours(at_the_gate)}) >= 6
    assert ours(at_the_gate) == ours(in_the_stream) == ours(in_check)
    for files in ([], [jsonl(happened)]):
        changes = cli("backtest", *files, "--settings", tried, "--format", "jsonl").rows
        caught = {(row["action_id"], row["rule"]) for row in changes if row["change"] == "newly_caught"}
        assert caught == ours(at_the_gate, NAMES - {"ungrounded_argument"})


def test_a_restarted_gate_finds_subagents_but_not_other_sessions(home, tmp_path):
    with Home(home.folder, load_settings(tmp_path / configure(policy()))) as home:
        others = [look_up("B2", session_id=name) for name in ("s-1/eu", "s-10", "s-1-x")]
        live_through(home, [look_up(session_id="s-1/helper", tags=["subagent"]), *others], lambda: False)
        gate = Reception(home, home.log.append)
        assert [gate.check(refund(order)).decision for order in ("A1", "B2")] == ["allow", "block"]
