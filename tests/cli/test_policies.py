"""The tools of someone who writes a policy."""

import json
import re
from pathlib import Path

import pytest

from errata import Errata
from errata.auditors.learning.learner import learn
from errata.gate import Gate, orders
from errata.schemas.settings import load_settings
from errata.streams.home import Home
from tests.support.policies import call, configure, look_up, policy, refund, says

JSONL = ("--format", "jsonl")


@pytest.fixture
def history(jsonl):
    sessions = {
        "hasty": [refund(), refund()],
        "lucky": [refund()],
        "careful": [says("Refund A1."), look_up(), refund()],
        "open": [refund(), call("refund", {"amount": 1}, "done")],
    }
    rows = [
        row | {"session_id": name, "action_id": f"{name}-{step}", "timestamp": f"2026-01-05T12:0{step}:00Z"}
        for name, steps in sessions.items()
        for step, row in enumerate(steps)
    ]
    outcomes = {"hasty": False, "lucky": True, "careful": True}
    return jsonl(
        rows + [{"outcome_of": name, "agent": "desk", "success": went} for name, went in outcomes.items()]
    )


def test_examples_are_run_and_a_wrong_one_fails(cli):
    Path("errata.yml").write_text("""
policies:
  - name: recent
    tools: refund
    message: It is too late.
    require: now - timestamp(calls[0].result.placed) < duration("48h") && action.tool == "refund"
    examples:
      - {expect: pass, now: 2026-01-02, calls: &read [{tool: get, result: {placed: 2026-01-01T09:00:00Z}}]}
      - {expect: fail, now: 2026-01-09T10:00:00Z, calls: *read}
      - {expect: fail, name: undated, calls: *read}
""")
    done = cli("policies", "test", *JSONL)
    assert [row["result"] for row in done.rows] == ["ok", "ok", "WRONG"]
    assert (done.status, done.rows[2]["why"]) == (1, "the example gives no `now`")
    assert "There are: recent" in cli("policies", "test", "other").err


@pytest.mark.parametrize("command", [("policies", "test"), ("serve", "--edge"), ("worker", "--until-idle")])
def test_a_command_does_not_start_with_an_unsound_policy(cli, command):
    configure(policy("arg.amount < 5"))
    refused = cli(*command)
    assert refused.status == 2
    assert "read_first does not compile" in refused.err


@pytest.mark.parametrize("stored", [False, True])
def test_a_backtest_splits_sessions_by_outcome(cli, history, stored):
    if stored:
        cli("ingest", history)
    ending = policy("said != []", name="was_asked", at="end")
    tried = configure(policy(), policy('args.order_id != "Z9"', name="named"), ending, path="tried.yml")
    command = ["backtest", *([] if stored else [history]), "--settings", tried]
    first, named, ended, together = cli(*command, "--policies", *JSONL).rows
    assert first["sessions"] == {"failed": ["hasty"], "passed": ["lucky"], "no_outcome": ["open"]}
    assert (first["asked"], first["objected"], first["passed"], first["of_passed"]) == (6, 5, 1, 2)
    assert (named["objected"], named["not_evaluated"], named["why"]) == (
        0,
        1,
        "there is no field `order_id`.",
    )
    assert ended["sessions"] == together["sessions"] == first["sessions"]
    assert "1 of 2" in cli(*command).out


@pytest.mark.parametrize("stored", [False, True])
def test_the_variables_of_one_action_are_shown(cli, history, stored):
    configure(policy(), policy("args.total < 5", name="unsure"))
    if stored:
        cli("ingest", history)
    shown = cli("policies", "show", "careful-2", *([] if stored else [history]))
    variables = json.loads(shown.out)
    assert (variables["said"], variables["args"]["amount"]) == (["Refund A1."], 20)
    assert [each["result"] for each in variables["calls"]] == [{"order_id": "A1", "total": 40}]
    assert "read_first has no objection" in shown.err
    assert "unsure is not evaluated: there is no field `total`" in shown.err
    assert "There is no action" in cli("policies", "show", "other").err


def test_a_backtest_says_what_to_do_about_a_misspelt_tool_or_field(cli, history):
    configure(policy(), policy(name="idle", tools=["refnud"]), policy("args.amuont < 5", name="unsure"))
    said = " ".join(cli("backtest", history, "--policies").err.split())
    assert "idle names the tool refnud, which none of these actions has. Did you mean refund?" in said
    assert "unsure was not evaluated on hasty-0: try `errata policies show`" in said
    assert "read_first" not in said


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("require: ! calls.exists(c, c.failed)", "starts with ! in single quotes"),
        ("require: !calls.exists(c, c.failed)", "starts with ! in single quotes"),
        ('require: !args["rush"]', "starts with ! in single quotes"),
        ("require: args.rush ? true : false", 'holds ": " in single quotes'),
        ("requires: args.rush", "policies.calm.requires is not a setting"),
        ("require: args.rush and not args.late", "write `&&` for `and`, `!` for `not`."),
        ("require: calls.any(c, c.tool == 'a or b')", "write `exists(` for `any(`."),
    ],
)
def test_a_newcomers_slip_is_refused_with_its_cure(cli, line, cure):
    Path("errata.yml").write_text(f"policies:\n  - name: calm\n    message: No.\n    {line}\n")
    refused = cli("policies", "test")
    assert refused.status == 2
    assert cure in refused.err


def test_doctor_warns_of_a_tool_that_was_never_seen(cli, history):
    cli("ingest", history)
    configure(policy(), policy(name="misspelt", tools=["refnud"]))
    said = " ".join(cli("doctor", *JSONL).out.split())
    assert "misspelt names the tool refnud" in said
    assert "Did you mean refund?" in said
    assert "read_first names" not in said


def test_a_confirmed_breach_becomes_a_lesson(cli, jsonl):
    configure(policy(decision="warn"))
    cli("run", jsonl([refund(session_id=f"s-{n}", action_id=f"a-{n}") for n in range(3)]))

    with Home(Path("home"), load_settings()) as home:
        for n in range(3):
            orders.rate(home, f"a-{n}", author="ada", rule="read_first", right=True)
        assert [lesson.text for lesson in learn(home)] == ["Look the order up first."]
    assert "Look the order up first." in cli("lessons", "export").out


def test_a_person_can_allow_what_a_policy_blocked(cli):
    configure(policy())
    with Home(Path("home"), load_settings()) as home:
        gate = Gate(home)
        assert cli("allow", gate.check(refund()).action_id).status == 0
        assert [gate.check(refund(order)).allowed for order in ("B2", "A1", "A1")] == [False, True, False]


def test_the_sdk_logs_a_policy_that_gave_no_answer(cli, caplog):
    configure(policy("args.amuont < 5"))
    with Errata("desk", home="home") as errata, errata.session():
        assert errata.check("tool_call", refund()["input"]).allowed
    assert "The policy read_first could not be evaluated: there is no field `amuont`" in caplog.text


def test_the_manuals_first_policy_does_what_it_says(cli):
    page = (Path(__file__).parents[2] / "docs/policies.md").read_text()
    settings, runs, table = (
        re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("yaml", "jsonl", "text")
    )
    Path("runs.jsonl").write_text(runs)
    Path("errata.yml").write_text(settings)
    assert cli("policies", "test").status == 0
    assert cli("backtest", "runs.jsonl", "--policies").out == table
    conditions = [each.replace("\\|", "|") for each in re.findall(r"^\| [ABN][\w ]+ \| `(.*?)`", page, re.M)]
    configure(*(policy(condition, name=f"p{n}") for n, condition in enumerate(conditions)))
    assert "Policies that compile: 8." in cli("policies", "test").err
