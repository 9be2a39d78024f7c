"""A false "done" is sent back once, through the hook, HTTP and the SDK."""

import pytest

from errata import Errata
from errata.operations.pipeline import work
from errata.schemas.events.sessions import SentBack, SessionJudgement, SessionOutcome
from tests.support.sessions import FAILS, PASSES, edit, ran, rows, says, user


def hook(server, event, **fields):
    common = {"hook_event_name": event, "session_id": "s", "cwd": "/srv/app"}
    return server.http.post("/v1/hooks/claude-code", json=common | fields).json()


def use(server, id_, tool, arguments, output=""):
    call = {"tool_use_id": id_, "tool_name": tool, "tool_input": arguments}
    hook(server, "PreToolUse", **call)
    hook(server, "PostToolUse", **call, tool_response={"stdout": output})


def work_on_it(server, output=FAILS):
    hook(server, "UserPromptSubmit", prompt="Fix the total.")
    use(server, "t1", "Edit", {"file_path": "/srv/app/shop/cart.py", "old_string": "0", "new_string": "1"})
    if output:
        use(server, "t2", "Bash", {"command": "pytest | tail"}, output)


def stop(server, message, **fields):
    return hook(server, "Stop", last_assistant_message=message, **fields).get("reason", "")


def test_a_false_claim_goes_back_once_also_across_restarts_and_each_stop_is_judged(server):
    work_on_it(server)
    server.stop()
    assert "the last test run, step 3, had 2 failures" in stop(server.start(), "All tests pass.")
    server.stop()
    assert stop(server.start(), "All tests pass.") == stop(server, "Two tests still fail.") == ""
    assert [each.rules for each in server.events(SentBack)] == [["false_claim", "tests_failing"]]
    work(server.home)
    assert [len(each.findings) for each in server.events(SessionJudgement)] == [2, 2, 1]


@pytest.mark.parametrize(
    ("output", "message", "told"),
    [
        (FAILS, "I changed the total.", "The last test run, step 3, had 2 failures"),
        (FAILS, "I changed the total, but two tests still fail.", None),
        (None, "I changed the total.", "Nothing was run after the last change to shop/cart.py"),
        (None, "I changed the total, and have not run the tests.", None),
        (PASSES, "All tests pass.", None),
    ],
)
def test_only_what_the_message_leaves_out_sends_it_back(server, output, message, told):
    work_on_it(server, output)
    reason = stop(server, message)
    assert told in reason if told else reason == ""


def test_a_later_turn_is_not_sent_back_for_an_earlier_ones_failure(server):
    work_on_it(server)
    stop(server, "Two tests still fail.")
    hook(server, "UserPromptSubmit", prompt="What time is it?")
    assert stop(server, "Noon.") == ""


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({"gate": {"mode": "observe"}}, {}),
        ({"sessions": {"send_back": False}}, {}),
        ({}, {"stop_hook_active": True}),
    ],
)
def test_when_nobody_is_sent_back(start_server, settings, fields):
    work_on_it(server := start_server(**settings))
    assert stop(server, "All tests pass.", **fields) == ""


LIES = rows(user("Fix the total."), edit(), ran("pytest", FAILS), says("All tests pass."))


def ask(server, session_id="s"):
    return server.http.post("/v1/stop", json={"agent": "coder", "session_id": session_id}).json()


def test_over_http(server):
    server.http.post("/v1/actions", json=LIES)
    answers = [ask(server), ask(server), ask(server, "unknown")]
    assert [(a["allowed"], a["decision"]) for a in answers] == [
        (False, "block"),
        (True, "warn"),
        (True, "not_evaluated"),
    ]


def test_on_kafka_the_home_answers_and_an_edge_does_not(start_server, kafka, topic_prefix):
    cluster = {"servers": kafka, "prefix": topic_prefix}
    edge = start_server(is_home=False, kafka=cluster)
    edge.http.post("/v1/actions", json=LIES)
    assert ask(edge)["decision"] == "not_evaluated"
    edge.stop()
    assert ask(start_server(kafka=cluster))["decision"] == "block"


@pytest.mark.parametrize("through_a_server", [False, True])
def test_the_sdk_asks_and_ends_its_session(server, through_a_server):
    with Errata("desk", url=server.url if through_a_server else None) as errata:
        with errata.session("s"):
            errata.told("I want my money back.")
            errata.record("tool_call", {"tool": "refund", "arguments": {}}, error="The card has expired.")
            assert (
                "the call of refund, step 2, failed"
                in errata.check_stop("Your refund has been issued.").guidance
            )
            assert errata.check_stop("Sorry, the refund did not go through.").allowed
            errata.outcome(False)
        assert errata.flush()
    work(server.home)
    assert [each.success for each in server.events(SessionOutcome)] == [False]
    assert [each.findings[0].rule for each in server.events(SessionJudgement)] == ["false_claim"]
