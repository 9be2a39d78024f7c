"""What the user said, and how the agent closed."""

import json
from pathlib import Path

import pytest

from errata.schemas.events.actions import Action
from tests.ingest.logs import FIRST, LOGS, TASK, TIME, claude_line, codex_line, hook, result, span, use
from tests.ingest.reading import actions_in, lines

REFUSED = "The user doesn't want to proceed with this tool use."


def turns_in(items):
    return [action.input for action in actions_in(items) if action.action_type == "user_message"]


@pytest.mark.parametrize("name", LOGS)
def test_a_session_opens_with_the_users_one_turn(name):
    opening, following, *_ = actions_in(LOGS[name])
    assert turns_in(LOGS[name]) == [opening.input] == [{"text": TASK}]
    assert (opening.session_id, opening.usage) == (following.session_id, None)
    assert opening.time <= following.time


def test_only_what_a_person_typed_is_a_turn():
    queued = {"type": "queued_command", "prompt": "And the docs.", "commandMode": "prompt"}
    command = "<command-message>fix</command-message>\n<command-name>/fix</command-name>"
    items = [
        claude_line("a", "user", command + "<command-args>12</command-args>"),
        claude_line("b", "user", "Fix the issue.", isMeta=True),
        claude_line("c", "user", "So far...", isCompactSummary=True),
        claude_line("d", "user", "<task-notification>done</task-notification>"),
        claude_line("e", "user", "Look around.", isSidechain=True),
        claude_line("f", "user", "Ping", origin={"kind": "task-notification"}),
        {"type": "attachment", "uuid": "g", "sessionId": "s", "attachment": queued},
    ]
    assert turns_in(items) == [{"text": "/fix 12"}, {"text": "And the docs."}]


@pytest.mark.parametrize(
    ("items", "text"),
    [
        (
            [
                claude_line("a", "assistant", [use(FIRST, "Bash", {"command": "ls"})]),
                claude_line("b", "user", [result(FIRST, REFUSED, is_error=True)]),
                claude_line("c", "user", "[Request interrupted by user for tool use]"),
            ],
            "",
        ),
        ([claude_line("b", "user", [result(FIRST, f"{REFUSED} the user said:\nNo.", is_error=True)])], "No."),
        ([codex_line("session_meta", id="s"), codex_line("event_msg", type="turn_aborted")], ""),
        ([hook("PostToolUseFailure", tool_name="Bash", is_interrupt=True)], ""),
    ],
)
def test_an_interruption_is_one_turn(items, text):
    assert turns_in(items) == [{"text": text, "interrupted": True}]


def test_the_same_words_twice_are_two_turns():
    again = [{"role": "user", "content": "Yes"}, {"role": "assistant", "content": "Sure?"}]
    assert [action.action_type for action in actions_in(again * 2)] == ["user_message", "message"] * 2


def test_a_subagent_is_marked_and_has_no_user():
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
    said = [codex_line("response_item", role=role, content="Look.") for role in ("user", "assistant")]
    (action,) = actions_in([codex_line("session_meta", id="s", source=source), *said])
    assert (action.session_id, action.tags) == ("p/s", ["subagent"])


def test_a_finishing_call_is_followed_by_its_message():
    reply = {"role": "assistant", "content": [use("c", "finish", {"message": "All pass."})]}
    call, message = actions_in([reply])
    assert (call.tool, message.action_type, message.input) == ("finish", "message", {"text": "All pass."})


def test_a_trace_has_the_users_turns_and_not_a_helpers_prompt():
    def chat(number, *texts, reply):
        roles = ("user", "assistant", "user")
        asked = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
        sides = {"input": asked, "output": [{"role": "assistant", "content": reply}]}
        content = {f"gen_ai.{side}.messages": json.dumps(messages) for side, messages in sides.items()}
        return span(number, {"gen_ai.operation.name": "chat", **content})

    spans = [
        chat(1, "Hi", reply="Yes?"),
        chat(2, "Name it", reply=""),
        chat(3, "Hi", "Yes?", "Bye", reply="Ok"),
    ]
    said = [action.input["text"] for action in actions_in(spans) if action.action_type != "llm_call"]
    assert said == ["Hi", "Yes?", "Bye", "Ok"]


@pytest.mark.parametrize(
    "live",
    [
        {"action_type": "user_message", "input": {"text": TASK}},
        {"action_type": "message", "input": {"text": TASK, "role": "user"}},  # as 0.1.0 stored it
    ],
)
def test_a_prompt_that_a_hook_reported_is_not_imported_again(live, cli, home):
    fields = {"id": "e", "action_id": "a", "agent": "claude-code", "session_id": "s", "time": TIME}
    home.append([Action(origin="live", **fields, **live)])
    Path("log").write_text(lines(LOGS["claude_code"]))
    cli("ingest", "log")
    home.sync()
    assert sum(action.input.get("text") == TASK for action in home.store.events(Action)) == 1
