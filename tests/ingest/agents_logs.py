"""The session of `logs.py` in further formats. Each ends with "Done."."""

import json

from tests.ingest.logs import EDIT, EDITOR, FAILED, FIRST, SECOND, TASK, TIME, result, use

MAKE = {"command": "make test"}
DETAILS = {"type": "text", "text": "<environment_details>\n# Current Working Directory (/srv/app) Files"}


def _answer(call_id, output):
    return [{"functionResponse": {"id": call_id, "response": {"output": output}}}]


def _qwen(number, kind, parts, **more):
    return {"uuid": f"u{number}", "sessionId": "s", "type": kind, "message": {"parts": parts}, **more}


def copilot(kind, **data):
    return {"type": kind, "data": data, "timestamp": TIME}


def cline(role, *texts):
    return {
        "role": role,
        "content": [{"type": "text", "text": t} for t in texts] + [DETAILS] * (role == "user"),
    }


def _tagged(tag, **fields):
    return f"<{tag}>\n{json.dumps(fields)}\n</{tag}>"


def _opencode(call_id, tool, given, **state):
    return {
        "type": "tool",
        "callID": call_id,
        "tool": tool,
        "state": {"status": "completed", "input": given, **state},
    }


def _event(number, kind, **fields):
    return {"id": f"e{number}", "kind": f"{kind}Event", "source": "agent", "timestamp": TIME, **fields}


def _observation(number, kind, **fields):
    times = {"startTime": f"2026-01-05T10:00:0{number}Z", "endTime": f"2026-01-05T10:00:0{number}.5Z"}
    return {"id": f"o{number}", "traceId": "t", "type": kind, **times, **fields}


def log_records(*events):
    def entry(number, name, fields):
        said = {"session.id": "s", "event.name": name, **fields}
        attributes = [{"key": key, "value": {"stringValue": str(value)}} for key, value in said.items()]
        return {"timeUnixNano": f"176760720{number}000000000", "attributes": attributes}

    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [entry(n, *e) for n, e in enumerate(events)]}]}]}


_GEMINI_REPLY = {
    "id": "m1",
    "type": "gemini",
    "tokens": {"input": 100, "cached": 60, "output": 4, "thoughts": 3},
}
_EXITED = f"<untrusted_context>\nOutput: {FAILED}\nExit Code: 2\nProcess Group PGID: 41\n</untrusted_context>"
_REPORT = (
    f"Command: make test\nDirectory: (root)\nOutput: {FAILED}\nError: (none)\nExit Code: 2\nSignal: (none)"
)

# fmt: off
AGENTS_LOGS = {
    "gemini_cli": [
        {"sessionId": "s", "projectHash": "p"},
        {"$set": {"messages": [{"id": "m", "type": "user", "content": [{"text": "<session_context>"}]}]}},
        {"id": "m0", "type": "user", "content": [{"text": TASK}]},
        _GEMINI_REPLY,
        _GEMINI_REPLY | {"toolCalls": [
            {"id": "a", "name": "run_shell_command", "args": MAKE, "status": "success",
             "result": _answer("a", _EXITED)},
            {"id": "b", "name": "replace", "args": EDIT, "status": "success", "result": _answer("b", "ok")}]},
        {"id": "m2", "type": "user", "content": _answer("a", _EXITED)},
        {"id": "m3", "type": "gemini", "content": "Done."},
    ],
    "qwen_code": [
        _qwen(0, "user", [{"text": TASK}]),
        _qwen(1, "assistant", [{"functionCall": {"id": "a", "name": "run_shell_command", "args": MAKE}}],
              usageMetadata={"promptTokenCount": 100, "cachedContentTokenCount": 60,
                             "candidatesTokenCount": 7, "thoughtsTokenCount": 3, "totalTokenCount": 107}),
        _qwen(2, "tool_result", _answer("a", _REPORT), toolCallResult={"status": "success"}),
        _qwen(3, "assistant", [{"functionCall": {"id": "b", "name": "edit", "args": EDIT}}]),
        _qwen(4, "tool_result", _answer("b", "ok")),
        _qwen(5, "assistant", [{"text": "Hm.", "thought": True}, {"text": "Done."}]),
    ],
    "copilot_cli": [
        copilot("session.start", sessionId="s"),
        copilot("user.message", content=TASK),
        copilot("assistant.message", content="", outputTokens=5),
        copilot("tool.execution_start", toolCallId=FIRST, toolName="bash", arguments=MAKE),
        copilot("tool.execution_complete", toolCallId=FIRST, success=True,
                result={"content": f"{FAILED}\n<shellId: 0 completed with exit code 2>"}),
        copilot("tool.execution_start", toolCallId=SECOND, toolName="edit", arguments=EDITOR),
        copilot("tool.execution_complete", toolCallId=SECOND, success=True),
        copilot("assistant.message", content="Done.", outputTokens=2),
        copilot("session.shutdown", modelMetrics={
            "m": {"usage": {"inputTokens": 100, "cacheReadTokens": 60, "outputTokens": 7}}}),
    ],
    "cursor": [
        {"role": "user", "message": {"content": [{"type": "text", "text":
            f"<timestamp>Monday, Jan 5, 2026, 3:30 PM (UTC+5:30)</timestamp>\n"
            f"<user_query>{TASK}</user_query>"}]}},
        {"role": "assistant", "message": {"content": [use("", "Shell", MAKE), use("", "StrReplace", EDIT)]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "Done.\n\n[REDACTED]"}]}},
        {"type": "turn_ended", "status": "success"},
    ],
    "cline": [
        cline("user", f"<task>\n{TASK}\n</task>"),
        cline("assistant", "<execute_command>\n<command>make test</command>\n</execute_command>"),
        cline("user", "[execute_command for 'make test'] Result:",
              f"Command failed with exit code 2.\n{FAILED}"),
        cline("assistant", "<replace_in_file><path>app.py</path><diff>\n------- SEARCH\nx = 1\n"
                           "=======\nx = 2\n+++++++ REPLACE\n</diff></replace_in_file>"),
        cline("user", "[replace_in_file for 'app.py'] Result:\nSaved <task>a</task> <error>b</error>"),
        cline("assistant", "<attempt_completion>\n<result>\nDone.\n</result>\n</attempt_completion>"),
    ],
    "cline_sessions": [{"sessionId": "s", "updated_at": TIME, "messages": [
        {"role": "user", "content": f'<user_input mode="act">{TASK}</user_input>'},
        {"role": "user", "content": "[SYSTEM] Go on.", "metadata": {"userRunSpan": 0}},
        {"id": "m1", "role": "assistant", "content": [use("a", "run_commands", {"commands": ["make test"]})],
         "metrics": {"inputTokens": 100, "cacheReadTokens": 60, "outputTokens": 7}},
        {"role": "user", "content": [result("a", [
            {"result": f"[Command exited with code 2]\n\n[stderr]\n{FAILED}", "success": False}])]},
        {"id": "m2", "role": "assistant",
         "content": [use("b", "editor", {"path": "app.py", "old_text": "x = 1", "new_text": "x = 2"})]},
        {"role": "user", "content": [result("b", '{"result": "Edited", "success": true}')]},
        {"id": "m3", "role": "assistant", "content": [use("c", "submit_and_exit", {"summary": "Done."})]},
    ]}],
    "hermes": [{"completed": True, "conversations": [
        {"from": "system", "value": _tagged("tool_call", name="example")},
        {"from": "human", "value": TASK},
        {"from": "gpt", "value": _tagged("tool_call", name="terminal", arguments=MAKE)
                                 + _tagged("tool_call", name="patch", arguments=EDIT)},
        {"from": "tool",
         "value": _tagged("tool_response", name="terminal", content={"output": FAILED, "exit_code": 2})
                  + _tagged("tool_response", name="patch", content={"error": None})},
        {"from": "gpt", "value": "<think>\n</think>\nDone."},
    ]}],
    "tagged_chat": [
        {"role": "user", "content": TASK},
        {"role": "assistant", "content": _tagged("tool_call", name="terminal", arguments=MAKE)},
        {"role": "tool", "content": json.dumps({"output": FAILED, "exit_code": 2})},
        {"role": "assistant", "content": _tagged("tool_call", name="patch", arguments=EDIT)},
        {"role": "user", "content": "<tool_response>ok</tool_response>"},
        {"role": "assistant", "content": "Done."},
    ],
    "opencode": [{"info": {"id": "s"}, "messages": [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": TASK},
                                             {"type": "text", "text": "A file", "synthetic": True}]},
        {"info": {"role": "assistant",
                  "tokens": {"input": 10, "output": 4, "reasoning": 3, "cache": {"read": 60, "write": 30}}},
         "parts": [_opencode(FIRST, "bash", MAKE, output=FAILED, metadata={"exit": 2}),
                   _opencode(SECOND, "edit", EDIT), {"type": "text", "text": "Done."}]},
    ]}],
    "openhands_v1": [
        {"id": "s", "workspace": {}, "stats": {"usage_to_metrics": {"agent": {"token_usages": [
            {"response_id": "r", "prompt_tokens": 100, "cache_read_tokens": 60, "completion_tokens": 7}]}}}},
        _event(0, "Message", source="user", llm_message={"content": [{"text": TASK}]}),
        _event(1, "Action", tool_name="terminal", tool_call_id="a", action=MAKE, llm_response_id="r"),
        _event(2, "Action", tool_name="file_editor", tool_call_id="b", action=EDITOR, llm_response_id="r"),
        _event(3, "Observation", tool_call_id="a",
               observation={"content": [{"text": FAILED}], "exit_code": 2}),
        _event(4, "Observation", tool_call_id="b", observation={"is_error": False}),
        _event(5, "Action", tool_name="finish", tool_call_id="c", action={"message": "Done."}),
    ],
    "langfuse": [{"trace": {"name": "mender", "sessionId": "s"}, "observations": [
        _observation(4, "GENERATION",
                     output={"choices": [{"message": {"role": "assistant", "content": "Done."}}]}),
        _observation(1, "GENERATION", input=json.dumps([
            {"role": "user", "content": TASK}, {"role": "tool", "content": {"function": {"name": "bash"}}}]),
                     output={"role": "assistant", "content": "Testing.", "tool_calls": [{}]},
                     usageDetails={"input": 40, "input_cached_tokens": 60, "output": 7, "total": 107}),
        _observation(2, "TOOL", name="bash", input=json.dumps(MAKE), level="ERROR", statusMessage=FAILED),
        _observation(3, "TOOL", name="edit", input=EDIT),
    ]}],
    "otlp_logs": [log_records(
        ("claude_code.user_prompt", {"prompt": TASK}),
        ("claude_code.api_request", {"input_tokens": 10, "cache_creation_tokens": 30, "cache_read_tokens": 60,
                                     "output_tokens": 7}),
        ("claude_code.tool_result", {"tool_name": "Bash", "tool_use_id": FIRST,
                                     "tool_input": json.dumps(MAKE), "success": "false", "error": FAILED}),
        ("claude_code.tool_result", {"tool_name": "Edit", "tool_use_id": SECOND,
                                     "tool_input": json.dumps(EDIT)}),
        ("claude_code.assistant_response", {"response": "Done."}),
    )],
}
# fmt: on


def _block(old):
    return f"<<<<<<< SEARCH\n{old}\n=======\nx = 2\n>>>>>>> REPLACE"


# A line that Aider itself ends, ends with two spaces. They are written ¶ here.
AIDER = f"""
# aider chat started at 2026-01-05 10:00:00

> Main model: m with diff edit format¶

#### {TASK}¶

#### A heading of the model's

app.py
```python
{_block("y = 1")}
```

app.py
```python
{_block("x = 1")}
```

> Tokens: 1.5k sent, 500 cache hit, 7 received. Cost: $0.02 message, $0.02 session.¶
> # 1 SEARCH/REPLACE block failed to match!

## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in app.py
{_block("y = 1")}

The SEARCH section must exactly match an existing block of lines

# The other 1 SEARCH/REPLACE block were applied successfully.
Don't re-send them.¶

Done.

> Run shell command? (Y)es/(N)o [Yes]: y¶
> Running make test¶
""".replace("¶", "  ")
