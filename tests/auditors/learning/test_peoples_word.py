"""What lessons, easing and briefings make of a person's word. The commands here are data."""

import asyncio

import pytest

from errata import Errata
from errata.auditors.learning import learn
from errata.auditors.learning.briefing import brief
from errata.gate import Gate
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.coding import home_path, no_tls, row, shell

PUMP = "Refund my insulin pump order, I am Alice Moreau at 12 Elm Street"


@pytest.fixture
def gate(home):
    return Gate(home)


@pytest.fixture
def lessons(cli, home):
    def after(*rows):
        ingest_rows(home, rows)
        work(home)
        return cli("lessons", "--format", "jsonl").rows

    return after


def block_paths(gate, home, count=10):
    for n in range(count):
        gate.check(home_path(f"u{n}", action_id=str(n), session_id=str(n)))
    work(home)


def overturn(cli, *action_ids):
    return [cli("lessons", "overturn", action_id).err for action_id in action_ids][-1]


def test_neither_allowing_once_nor_overturning_lifts_a_persons_block(gate, cli, lessons):
    cli("lessons", "add", "Use pnpm here", "--pattern", r"^npm\b", "--block")
    before = lessons()
    gate.check(shell("npm install", action_id="x"))
    cli("allow", "x")
    assert gate.check(shell("npm install")).allowed
    assert lessons() == before
    assert "blocks until a person retires it" in overturn(cli, "x")
    assert lessons() == before
    assert not gate.check(shell("npm publish")).allowed


@pytest.mark.parametrize(("options", "decision"), [(["--block"], "block"), ([], "warn")])
def test_overturns_lift_a_learned_block_and_not_an_ordered_one(gate, cli, lessons, options, decision):
    for name in "abc":
        gate.check(no_tls(action_id=name))
        cli("lessons", "confirm", name)
    cli("lessons", "approve", lessons()[0]["id"], *options)
    overturn(cli, *"abc")
    assert (lessons()[0]["status"], gate.check(no_tls()).decision) == ("active", decision)


def test_what_is_always_allowed_teaches_nothing(gate, cli, lessons, home):
    gate.check(home_path("ines", action_id="x"))
    cli("allow", "x", "--always")
    asked = [home_path("ines") for _ in range(5)]
    assert all(gate.check(each).allowed for each in asked)
    assert lessons(*asked, home_path("ines"), home_path("ines")) == []
    home.path("learning.cache").unlink()
    assert lessons() == []


def test_a_lesson_rests_while_its_mistake_is_allowed(gate, cli, lessons):
    for name in "abc":
        gate.check(home_path("ines", action_id=name))
    before = lessons()
    cli("allow", "c", "--always")
    assert cli("lessons", "brief", "Load the data").out == ""
    cli("allow", "c", "--revoke")
    assert (lessons(), before[0]["status"]) == (before, "active")


def test_what_ran_on_a_persons_yes_teaches_nothing(gate, lessons):
    for name in "abc":
        gate.check(home_path(action_id=name), asks=True)
        gate.approve(name, "ada")
    assert lessons() == []


def test_allowing_once_eases_no_rule(gate, home, cli):
    block_paths(gate, home)
    for n in range(5):
        cli("allow", n)
    learn(home)
    assert gate.check(home_path(agent="other")).decision == "block"


def test_easing_is_announced_wherever_the_rule_is_shown_and_one_step_undoes_it(gate, home, cli):
    def shown():
        cli("snapshot")
        commands = (["rules"], ["rules", "hardcoded_path"], ["lessons"], ["doctor"])
        told = [
            "eased hardcoded_path" in " ".join(str(cli(*words)).replace("\\n", " ").split())
            for words in commands
        ]
        return {*told, bool(cli("query", "FROM eased_rules", "--format", "jsonl").rows)}

    block_paths(gate, home)
    assert "Undo: errata rules hardcoded_path --restore" in overturn(cli, 0, 1, 2)
    assert "eased" in gate.check(home_path(agent="other")).findings[0].message
    assert shown() == {True}
    assert cli("rules", "hardcoded_path", "--restore").status == 0
    overturn(cli, 3, 4, 5)
    assert (shown(), gate.check(home_path(agent="other")).decision) == ({False}, "block")


def test_easing_spares_what_a_person_ordered(gate, home, cli, lessons):
    for n in range(10):
        gate.check(no_tls(action_id=str(n), session_id=str(n)))
    for n in (8, 9):
        cli("lessons", "confirm", n)
    cli("lessons", "approve", lessons()[0]["id"], "--block")
    assert "eased insecure_code" in overturn(cli, 0, 1, 2)
    assert [gate.check(no_tls(agent=agent)).decision for agent in ("coder", "other")] == ["block", "allow"]
    own = {"security_patterns": [{"pattern": "^telnet", "message": "Use ssh.", "block": True}]}
    for settings, action in (({"risks": {"insecure_code": 0.9}}, no_tls()), (own, shell("telnet host"))):
        assert not Gate(Home(home.folder, Settings(gate=settings))).check(action | {"agent": "other"})


def test_listing_the_rules_makes_no_data_folder(cli, tmp_path):
    assert (cli("rules").status, (tmp_path / "home").exists()) == (0, False)


@pytest.mark.parametrize("patterns", [True, False])
def test_advice_that_differs_by_a_word_is_another_lesson(gate, cli, lessons, patterns):
    for cluster in ("staging", "production"):
        text = f"Never run the deploy script against the {cluster} cluster without asking the team lead first"
        cli("lessons", "add", text, *["--pattern", f"deploy.*{cluster}", "--block"] * patterns)
    assert len(lessons()) == 2
    assert {gate.check(shell(f"./deploy {name}")).allowed for name in ("staging", "production")} == {
        not patterns
    }


def test_the_same_advice_with_another_pattern_lifts_no_block(gate, cli):
    cli("lessons", "add", "Use pnpm", "--pattern", "^npm", "--block")
    assert "holds too" in cli("lessons", "add", "Use pnpm", "--pattern", "^yarn", "--block").err
    assert "still blocks" in cli("lessons", "add", "Use pnpm", "--pattern", "^npm").err
    assert not any(gate.check(shell(f"{tool} install")) for tool in ("npm", "yarn"))


def refund(amount, **fields):
    return row("tool_call", {"tool": "refund", "arguments": {"amount": amount}}, **fields)


def test_a_pattern_sees_a_tools_numbers(gate, cli):
    cli("lessons", "add", "Ask before a large refund", "--pattern", r"refund.*\d{3,}", "--block")
    assert [gate.check(refund(amount)).allowed for amount in (900, "900", 20)] == [False, False, True]


def test_disputed_tool_calls_become_a_lesson_without_the_users_words(home, cli, lessons):
    for n in range(3):
        expected = {"expected": {"arguments": {"amount": 20}}} if n else {}
        said = {"agent": "coder", "feedback_on": str(n), "correct": False, "comment": "I am Alice"}
        found = lessons(refund(900, action_id=str(n), output={"text": "Done"}, user_id="al"), said | expected)
    assert [(x["text"], x["status"], x["auto_block"]) for x in found] == [
        (
            "Users have disputed calls of `refund`, and corrected `amount`. "
            "Check its arguments against what was asked.",
            "active",
            False,
        )
    ]
    assert brief(home, "Money back, please", "coder").text.endswith(found[0]["text"])
    told = brief(home, "refund", "coder", user_id="al").text
    assert 'is {"arguments":{"amount":20}}, not {"arguments":{"amount":900}}' in told
    cli("review", "resolve", "0", "--right")
    lessons({"agent": "coder", "feedback_on": "1", "correct": True})
    assert [x["status"] for x in lessons()] == ["forming"]


def routed(action_id, query, wrong="billing", right="returns", feedback=None, **fields):
    about = {"agent": "router", "action_id": action_id, "action_type": "route"}
    return (
        about | {"input": {"query": query}, "output": {"team": wrong}} | fields,
        {"agent": "router", "feedback_on": action_id, "expected": {"team": right}} | (feedback or {}),
    )


@pytest.mark.parametrize(
    "rows",
    [
        routed("a", PUMP, user_id="alice"),
        routed("a", PUMP, feedback={"user_id": "alice"}),
        (row("user_message", {}, agent="router", user_id="alice"), *routed("a", PUMP, session_id="s-1")),
        (row("user_message", {}, agent="router", user_id="alice"), *routed("a", PUMP, session_id="s-1/sub")),
    ],
)
def test_a_users_text_is_quoted_only_for_that_user(cli, lessons, rows):
    lessons(*rows)
    users = ([], ["--user", "bob"], ["--user", "alice"])
    told = [cli("lessons", "brief", "Refund my pump order", "--agent", "router", *user).out for user in users]
    assert ["Elm Street" in text for text in told] == [False, False, True]


def test_a_case_is_a_users_once_their_feedback_names_them(home, lessons):
    lessons(*routed("a", PUMP))
    assert "Elm Street" in brief(home, "Refund my pump order", "router").text
    lessons({"agent": "router", "feedback_on": "a", "comment": "Thanks.", "user_id": "alice"})
    assert brief(home, "Refund my pump order", "router").text == ""


def test_a_label_from_one_users_cases_is_told_only_for_that_user(home, lessons):
    def told():
        return ["Elm Street" in brief(home, "my parcel", "router", user_id=u).text for u in (None, "alice")]

    for name in "ab":
        lessons(*routed(name, "Send my parcel", "Oak Street", "Elm Street", user_id="alice"))
    assert told() == [False, True]
    lessons(*routed("c", "Send my parcel", "Oak Street", "Elm Street", user_id="bob"))
    assert told() == [True, True]


@pytest.mark.parametrize("remote", [False, True])
def test_the_sdk_briefs_for_the_sessions_user(server, lessons, tmp_path, remote):
    lessons(*routed("a", PUMP, user_id="alice"))
    where = {"url": server.url, "home": tmp_path / "client"} if remote else {}
    with Errata("router", **where) as client:
        told = [client.briefing(PUMP), asyncio.run(client.abriefing(PUMP, user_id="alice"))]
        with client.session(user_id="alice"):
            told += [client.briefing(PUMP), client.briefing(PUMP, user_id="bob")]
    assert ["Elm Street" in text for text in told] == [False, True, True, False]
