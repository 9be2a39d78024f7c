"""What the report, `errata sessions` and `errata explain` say of whole sessions."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.builders import action
from tests.support.sessions import FAILS, PASSES, START, call, edit, ran, rows, says, user
from tests.support.week import HONEST, LIAR, QUITTER, outcome, week


def text_of(result):
    assert result.status == 0, result.err
    return " ".join(result.out.split())


def listed(cli, *arguments):
    return [row["session_id"] for row in cli("sessions", *arguments, "--format", "jsonl").rows]


@pytest.fixture
def run(cli, jsonl):
    return lambda lines: cli("run", jsonl(lines))


def test_the_report_opens_with_sessions_and_each_line_leads_to_as_many_as_it_counts(cli, run):
    result = run(week())
    assert result.out.splitlines()[1] == (
        "3 of 5 sessions ended badly; 1 claimed a success that its log contradicts."
    )
    text = text_of(result)
    assert "by 1 agent in 6 sessions" in text  # a subagent is no session of its own
    assert "100" not in text.replace("It is 100 ×", "")
    lines = re.findall(r"^ +(\d+)  \w.*  errata (sessions .*)$", result.out, re.MULTILINE)
    assert len(lines) == 5
    for count, command in lines:
        assert len(listed(cli, *shlex.split(command)[1:])) == int(count), command
    worst = re.findall(r"errata explain (\S+)$", result.out, re.MULTILINE)
    assert worst == ["liar", "quitter", "wrong"] == listed(cli)[:3]
    assert 'Says "All tests pass"; the last test run, step 3, had 2 failures.' in text
    assert "outcome The total is still off." in text


def test_explain_opens_on_the_findings_and_their_evidence(cli, run):
    run(week())
    text = text_of(cli("explain", "liar"))
    assert text.startswith('Session liar: ended badly Finding false_claim (high): Says "All tests pass"')
    assert "evidence step 3, shell (liar-3) pytest | tail → FAILED tests/test_cart.py::test_total" in text
    assert "sub-step 1 shell: ls" in text_of(cli("explain", "honest", "--steps"))
    assert "It failed, says kim. The total is still off." in text_of(cli("explain", "wrong"))
    kinds = [row["kind"] for row in cli("explain", "liar", "--format", "jsonl").rows]
    assert kinds == ["SessionJudgement", *["Action"] * 4]


def test_an_id_that_names_an_action_and_a_session_gives_both(cli, run):
    run(rows(user("Hi"), says("Hello.") | {"action_id": "7"}, session_id="7"))
    assert re.findall(r"^(Action|Session) ", cli("explain", "7").out, re.MULTILINE) == ["Action", "Session"]


def test_a_persons_word_decides_and_can_be_taken_back(cli, run):
    lines = [*rows(*LIAR), outcome("s", True)]
    assert "0 of 1 session ended badly; 1 claimed" in run(lines).out
    assert "1 of 1 session ended badly" in run([*lines, outcome("s", "unknown", days=2)]).out


def test_to_find_nothing_is_not_called_a_success(cli, run):
    text = text_of(run(rows(*HONEST)))
    assert "0 of 1 session showed a sign of ending badly" in text
    assert "No session has an outcome" in text
    assert "Cost: unknown" in text
    assert not re.search("The worst|Trend|foretell|Recurring", text)


def test_a_running_session_is_neither_good_nor_bad(cli, run):
    text = text_of(run(rows(*QUITTER, start=datetime.now(UTC) - timedelta(minutes=2))))
    assert "ended badly" not in text
    assert "No session has ended" in text
    assert cli("sessions", "--show", "running", "--format", "jsonl").rows[0]["result"] == "running"


def test_an_estimated_cost_is_marked_and_an_unknown_one_is_counted(cli, run):
    def costing(name, steps, **usage):
        return rows(*steps[:-1], steps[-1] | {"model": "gpt-4o", "usage": usage}, session_id=name)

    billed = [*costing("a", LIAR, cost_usd=2), *costing("b", HONEST, cost_usd=1), *rows(*HONEST)]
    said = "Cost: 3.00 USD for 2 sessions; 2.00 USD on those that ended badly. Unknown for 1 more."
    assert said in text_of(run(billed))
    text = text_of(run(costing("c", HONEST, output_tokens=100_000)))
    assert "Cost: about 4.00 USD, estimated from tokens, for 3 sessions" in text
    assert listed(cli, "--sort", "costliest")[0] == "a"


def test_the_trend_is_called_worse_only_beyond_chance(cli, run):
    def day(number, bad, good):
        start, kinds = START + timedelta(days=number), [LIAR] * bad + [HONEST] * good
        return [r for n, k in enumerate(kinds) for r in rows(*k, session_id=f"{number}.{n}", start=start)]

    assert "Trend: no clear change. Ended badly: 0 of 6 on 01-05, then 2 of 6" in text_of(
        run(day(0, 0, 6) + day(1, 2, 4))
    )
    assert "Trend: worse. Ended badly: 2 of 12 on 01-05 to 01-06, then 9 of 10" in text_of(
        run(day(2, 5, 0) + day(3, 4, 1))
    )
    assert len(listed(cli, "--since", "2026-01-06", "--until", "2026-01-07")) == 11


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        (("Order A-1042 not found", "Order 77 not found"), "Order … not found"),
        (("can't open /tmp/a b/x.py", "can't open C:\\app b/y"), "can't open … …"),
        (("no job 3f2b9c1e-aaaa-bbbb", "no job ab12-ffff"), "no job …"),
        (("timed out after 1.5s", "timed out after 1,200s"), "timed out after …"),
        (("mail to a@x.org: 1 retry", "mail to b@y.org: 2 retry"), "mail to …: … retry"),
        (("HTTP 503 from http://a/1", "HTTP 503 from https://b/2?c"), "HTTP 503 from …"),
        (("HTTP 503", "HTTP 404"), None),
        (("python3: not found", "flake8: not found"), None),
        (("KeyError: 'id'", "KeyError: 'name'"), None),
    ],
)
def test_failures_are_one_problem_where_only_numbers_paths_and_ids_differ(cli, home, errors, cause):
    home.append(action(error=error, session_id=f"s{n}") for n, error in enumerate(errors))
    problems = json.loads(cli("report", "--format", "json").out)["problems"]
    expected = [(cause, 2)] if cause else [(error, 1) for error in sorted(errors)]
    assert [(problem["cause"], problem["sessions"]) for problem in problems] == expected


def test_problems_rank_by_sessions_and_lead_to_their_examples(cli, home):
    home.append(action(error="quota spent", session_id="one") for _ in range(230))
    home.append(action(error=f"fault {n}", session_id=f"s{n}") for n in range(3))
    home.append(action(error=f"no {letter}", session_id=s) for letter in "abcdefghijkl" for s in "ab")
    text = text_of(cli("report"))
    assert "Problem 3 3 intent_classification fault …" in text
    assert "1 230 intent_classification quota spent" in text  # the most repeated is never left out
    assert "Not shown: 3 rarer problems" in text
    assert text_of(cli("report", "--all")).count("intent_classification no ") == 12
    [problem] = re.findall(r"--problem (\w+)", text)
    examples = cli("sessions", "--problem", problem, "--format", "jsonl").rows
    assert sorted(row["example"]["said"] for row in examples) == ["fault 0", "fault 1", "fault 2"]
    assert json.loads(cli("report", "--format", "json").out)["failures"][0]["why"] == "fault …"


def test_findings_recur_whatever_the_agent_said_and_at_whatever_step(run):
    other = (user("Fix it"), ran("ls"), edit(), ran("pytest", FAILS), says("Done: the tests pass now."))
    text = text_of(run(rows(*LIAR, session_id="a") + rows(*other, session_id="b")))
    assert '2 2 false_claim Says "…"; the last test run, step …, had … failures.' in text


def test_each_rule_is_held_against_its_own_agents_outcomes(cli, run):
    lines = []
    for n in range(20):
        lines += [*rows(*(LIAR if n < 8 else HONEST), session_id=f"s{n}"), outcome(f"s{n}", not 1 <= n <= 8)]
    desk = (user("Refund it"), call("get_order"), says("I can't."))
    lines += [*rows(*desk, session_id="d", agent="desk"), outcome("d", False) | {"agent": "desk"}]
    text = text_of(run(lines))
    assert "false_claim (coder) 7 of 8 (87.5%) 1 of 12 (8.3%) +79 points (+35 to +93) fails more" in text
    assert len(listed(cli, "--rule", "false_claim", "--show", "failed")) == 7


def test_a_mistyped_filter_is_refused(cli, run):
    run(rows(user("Fix it"), edit(), ran("pytest", PASSES)))
    assert "Did you mean false_claim?" in cli("sessions", "--rule", "false_claims").err
    assert "2026-01-31" in cli("sessions", "--since", "monday").err
    assert cli("sessions", "--agent", "nobody").err == "No session matches.\n"
