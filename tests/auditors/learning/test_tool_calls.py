"""Tool calls in training data."""

import pytest

from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work

CALL = {"id": "c1", "type": "function", "function": {"name": "get_order", "arguments": {"id": 7}}}
TOOLS = [{"type": "function", "function": {"name": "get_order"}}]
OPENAI = [
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "content": "shipped", "tool_call_id": "c1"},
]
ANTHROPIC = [
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "get_order", "input": {"id": 7}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "shipped"}]},
]


@pytest.mark.parametrize("messages", [OPENAI, ANTHROPIC])
def test_calls_and_their_results_stay_whole(messages, cli, home):
    action = {
        "action_type": "llm_call",
        "input": {"messages": messages, "tools": TOOLS},
        "output": {"text": "Lost."},
    }
    feedback = {"feedback_on": "1", "expected": {"text": "Shipped."}}
    ingest_rows(home, [{"agent": "desk", "action_id": "1", **action}, {"agent": "desk", **feedback}])
    work(home)
    right = {"role": "assistant", "content": "Shipped."}
    assert cli("export", "chat").rows == [{"messages": [*OPENAI, right], "tools": TOOLS}]
    assert cli("export", "preference").rows[0]["prompt"] == OPENAI


def test_a_call_whose_arguments_were_corrected_is_the_reply(cli, home):
    def reply(amount):
        function = {"name": "refund", "arguments": {"order": 7, "amount": amount}}
        return [
            {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": function}]}
        ]

    call = {"tool": "refund", "arguments": {"order": 7, "amount": 900}}
    action = {"action_type": "tool_call", "input": call, "context": {"task": "Refund the mug"}}
    feedback = {"feedback_on": "1", "expected": {"arguments": {"amount": 20}}}
    ingest_rows(home, [{"agent": "desk", "action_id": "1", **action}, {"agent": "desk", **feedback}])
    work(home)
    assert cli("export", "preference").rows == [
        {
            "prompt": [{"role": "user", "content": "Refund the mug"}],
            "chosen": reply(20),
            "rejected": reply(900),
        }
    ]
