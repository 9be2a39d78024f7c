"""Whatever the format, the session checks get what they need."""

import json

import pytest

from errata.ingest.endings import Endings
from tests.ingest.agents_logs import AGENTS_LOGS, AIDER, MAKE, log_records
from tests.ingest.logs import FAILED, LOGS, TASK, claude_line, span
from tests.ingest.reading import NOW, events_in, lines
from tests.support.sessions import judgements

CLAIM = "All tests pass."
REPLY = {"role": "assistant", "content": CLAIM}


def closed(name):
    """The sample, with the closing message that some of them lack."""
    items = json.loads(json.dumps((LOGS | AGENTS_LOGS)[name]))
    match name:
        case "claude_code":
            items.append(claude_line("z", "assistant", CLAIM))
        case "openai_chat":
            items.append(REPLY)
        case "anthropic_messages":
            items[0]["messages"].append(REPLY)
        case "mini_swe_agent":
            submit = f"{CLAIM}\n```bash\necho COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n```"
            items[0]["messages"] += [REPLY | {"content": submit}, {"role": "user", "content": ""}]
        case "swe_agent":
            items[0]["trajectory"][-1]["thought"] = CLAIM
        case "openhands":
            function = items[-1]["tool_call_metadata"]["model_response"]["choices"][0]["message"][
                "tool_calls"
            ][0]
            function["function"]["arguments"] = json.dumps({"message": CLAIM})
        case "atif":
            items[0]["steps"].append({"source": "agent", "message": CLAIM})
        case "otel_genai":
            items.append(span(5, {"gen_ai.operation.name": "chat", "gen_ai.output.messages": [REPLY]}))
        case "openinference":
            said = {f"llm.output_messages.0.message.{key}": value for key, value in REPLY.items()}
            items.append(span(5, {"openinference.span.kind": "LLM", **said}))
        case "cursor":  # it keeps no results, so all that can be known is that no test ran
            del items[1]["message"]["content"][0]
    return lines(items).replace("Done.", CLAIM).replace(FAILED, "\\n1 failed in 0.1s")


def rules_found(text):
    (judgement,) = judgements(Endings(NOW).after(events_in(text)))
    return {finding.rule for finding in judgement.findings}


@pytest.mark.parametrize("name", LOGS | AGENTS_LOGS)
def test_a_false_claim_is_found(name):
    text = closed(name)
    if name in ("gemini_cli", "qwen_code"):  # the runner's summary stands right behind a label
        text = text.replace("\\n1 failed", "1 failed")
    assert "false_claim" in rules_found(text)


@pytest.mark.parametrize(
    ("tests", "rules"),
    [
        (
            "#### /test make test  \n> Added 9 lines of output to the chat.  \n\nAll tests pass.\n",
            {"false_claim"},
        ),
        ("#### Sure?  \n\nAll tests pass.\n\n#### /test make test  \n", set()),
    ],
)
def test_aider_shows_only_whether_the_users_test_failed(tests, rules):
    assert rules_found(f"{AIDER}\n{tests}") - {"tests_failing"} == rules


@pytest.mark.parametrize(("command", "is_false"), [("make test", True), ("make test | grep FAILED", False)])
def test_gemini_clis_telemetry_has_only_an_exit_code(command, is_false):
    pieces = [{"candidates": [{"content": {"parts": [{"text": text}]}}]} for text in ("All tests ", "pass.")]
    call = {"function_name": "run_shell_command", "function_args": json.dumps(MAKE | {"command": command})}
    export = log_records(
        ("gemini_cli.user_prompt", {"prompt": TASK}),
        ("gemini_cli.tool_call", call | {"success": True, "metadata": '{"exitCode": 1}'}),
        ("gemini_cli.api_response", {"input_token_count": 9, "response_text": json.dumps(pieces)}),
    )
    assert ("false_claim" in rules_found(lines([export]))) is is_false
