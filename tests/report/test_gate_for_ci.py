"""`--compare` on sessions, and failing a job by it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.policies import configure, policy
from tests.support.sessions import call, rows
from tests.support.week import HONEST, LIAR, QUITTER, outcome

COMPARE = ("--compare", "version=old,new")


def version(name, good=0, lying=0, failed=None, cost_usd=1.0):
    lines = []
    for n, steps in enumerate([LIAR] * lying + [HONEST] * good):
        last = steps[-1] | {"usage": {"cost_usd": cost_usd + n % 2 / 10}}
        lines += [row | {"version": name} for row in rows(*steps[:-1], last, session_id=f"{name}-{n}")]
        lines += [outcome(f"{name}-{n}", n >= failed)] if failed is not None else []
    return lines


def test_a_worse_version_fails_the_job_only_when_asked_and_its_sessions_are_named(cli, jsonl):
    traces = jsonl(version("old", 12, failed=0) + version("new", 4, 8, failed=8, cost_usd=2))
    gate = cli("run", traces, *COMPARE, "--fail-if-worse")
    assert gate.status == 1
    assert gate.out.startswith("### Errata: failed. `new` is worse than `old`\n")
    assert "| Sessions that succeeded | 100.0% | 33.3% | -66.7% (-86.2% to -29.9%) | **worse** |" in gate.out
    assert '- `new-7`: Says "All tests pass"; the last test run, step 3, had 2 failures.' in gate.out
    assert "`new-8`" not in gate.out

    plain = cli("report", *COMPARE)
    assert plain.status == 0
    text = " ".join(plain.out.split())
    assert "Sessions of new succeed less often and have a finding more often than those of old." in text
    assert "Sessions with false_claim 0.0% 66.7%" in text
    assert "Cost a session 1.05 USD 2.05 USD +1 USD" in text
    assert "unfinished" not in text

    backwards = cli("report", "--compare", "version=new,old", "--fail-if-worse", "--fail-on", "false_claim")
    assert backwards.status == 0
    assert "`old` is not clearly worse than `new`; no `false_claim` in 12 sessions" in backwards.out
    as_json = cli("report", *COMPARE, "--fail-if-worse", "--format", "json")
    assert (as_json.status, json.loads(as_json.out)["sessions"]) == (1, [12, 12])


def test_a_gap_that_chance_explains_passes_and_cost_counts_only_if_named(cli, jsonl):
    traces = jsonl(version("old", 7, 1) + version("new", 6, 2, cost_usd=2))
    assert cli("run", traces, *COMPARE, "--fail-if-worse").status == 0
    costly = cli("report", *COMPARE, "--fail-if-worse", "session_cost_usd")
    assert costly.status == 1
    assert "- `new-1`: 2.10 USD" in costly.out
    assert cli("report", *COMPARE, "--fail-if-worse", "success").status == 2
    assert "They have: accuracy" in cli("report", *COMPARE, "--fail-if-worse", "speed").err


@pytest.mark.parametrize(
    ("lines", "lacking"),
    [
        (version("old", 3) + version("new", 3), "success, with_findings, accuracy"),
        (version("old", 6, failed=0) + version("new", 6), "success"),
    ],
    ids=["few", "outcomes of one side"],
)
def test_too_little_data_never_passes(cli, jsonl, lines, lacking):
    gate = cli("run", jsonl(lines), *COMPARE, "--fail-if-worse")
    assert gate.status == 2
    assert gate.out.startswith(f"### Errata: could not tell\n\nNot enough data on {lacking}.")


def test_traces_written_a_moment_ago_are_judged_as_finished(cli, jsonl):
    start = datetime.now(UTC) - timedelta(minutes=1)
    traces = jsonl(rows(*QUITTER, session_id="a`<b>", start=start))
    cli("run", traces)
    waiting = cli("report", "--fail-on", "tests_failing")
    assert (waiting.status, "Still running: 1" in waiting.out) == (2, True)
    gate = cli("run", traces, "--fail-on", "false_claim,tests_failing")
    assert gate.status == 1
    assert "`tests_failing` fired in:\n\n- `a'<b>`: The last test run, step 3, had 2 failures." in gate.out


def test_a_rule_on_actions_fails_the_job_with_or_without_a_session(cli, jsonl):
    write = {"path": "a.py", "content": 'A = "/home/ana/<b>"'}
    lone = {"agent": "coder", "action_id": "lone", "action_type": "file_write", "input": write}
    gate = cli("run", jsonl([lone]), "--fail-on", "hardcoded_path")
    assert (gate.status, "- `lone`: " in gate.out) == (1, True)
    assert "<b>" not in gate.out
    assert "could not be evaluated in any session" in cli("report", "--fail-on", "false_claim").out


def test_a_gate_that_could_never_fail_is_refused(cli, tmp_path):
    assert "needs a baseline" in cli("report", "--fail-if-worse").err
    assert "Did you mean false_claim?" in cli("report", "--fail-on", "false_claims").err
    assert cli("report", "--fail-on", "secret").status == 2  # no action at all
    (tmp_path / "errata.yml").write_text("sessions: {disabled: [unfinished]}")
    assert "switch unfinished off" in cli("report", "--fail-on", "unfinished").err


def test_a_policy_that_could_not_be_evaluated_is_said_so(cli, jsonl):
    configure(policy("args.amount < 50", name="small", message="Too much."))
    gate = cli("run", jsonl(rows(call("refund", arguments={"sum": 90}))), "--fail-on", "small")
    assert "small could not be evaluated on 1 of the actions." in gate.out
    assert (gate.status, "small never gave an answer" in gate.out) == (2, True)
    gate = cli(
        "run", jsonl(rows(call("refund", arguments={"amount": 9}), session_id="u")), "--fail-on", "small"
    )
    assert gate.status == 0
    gate = cli(
        "run", jsonl(rows(call("refund", arguments={"amount": 90}), session_id="t")), "--fail-on", "small"
    )
    assert (gate.status, "- `t`: Too much." in gate.out) == (1, True)


def test_a_policy_that_has_not_seen_the_actions_never_passes(cli, jsonl):
    cli("run", jsonl(rows(call("refund", arguments={"amount": 90}))))
    configure(policy("args.amount < 50", name="small"), policy(name="misspelt", tools=["refnud"]))
    early = cli("report", "--fail-on", "small")
    assert (early.status, "errata worker --until-idle" in early.err) == (2, True)
    cli("worker", "--until-idle")
    assert cli("report", "--fail-on", "small").status == 1
    assert "misspelt was never asked" in cli("report", "--fail-on", "misspelt").out
    assert "None has a `version`" in cli("report", *COMPARE).err
