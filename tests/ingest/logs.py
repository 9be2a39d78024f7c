"""One short session in each format: a failing `make test`, then an edit of app.py.

Each is a list of items, in the shape that its tool writes.
"""

import json

TASK = "Mend the failing test."
FAILED = "1 failed"
PATCH = (
    "*** Begin Patch\n*** Update File: app.py\n@@\n-x = 1\n+x = 2\n*** Add File: b.py\n+y = 3\n"
    "*** Delete File: c.py\n*** End Patch"
)
EDITOR = {"command": "str_replace", "path": "app.py", "old_str": "x = 1", "new_str": "x = 2"}
EDIT = {"file_path": "app.py", "old_string": "x = 1", "new_string": "x = 2"}
OPENAI_USAGE = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
FIRST, SECOND = "toolu_" + "1" * 24, "toolu_" + "2" * 24
TIME = "2026-01-05T10:00:00Z"


def use(call_id, name, arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content, **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


def claude_line(uuid, role, content, message=(), **more):
    message = {"role": role, "content": content, **dict(message)}
    where = {"sessionId": "s", "cwd": "/srv/app", "timestamp": TIME}
    return {"type": role, "uuid": uuid, "message": message, **where, **more}


def _reply(output_tokens):
    counts = {"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60}
    return {"id": "m1", "model": "m", "usage": counts | {"output_tokens": output_tokens}}


def hook(event, **more):
    return {"hook_event_name": event, "session_id": "s", "cwd": "/srv/app", **more}


def codex_line(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def _codex_count():
    counts = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 7}
    info = {"total_token_usage": counts, "last_token_usage": counts}
    return codex_line("event_msg", type="token_count", info=info)


def function(call_id, name, arguments):
    return {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}


def _openhands(event_id, action, name, arguments, **response):
    choices = [{"message": {"tool_calls": [function("c", name, arguments)]}}]
    about = {"function_name": name, "tool_call_id": "c", "model_response": {"choices": choices, **response}}
    return {"id": event_id, "source": "agent", "action": action, "args": {}, "tool_call_metadata": about}


def span(number, attributes, **more):
    start = 1_767_607_200_000_000_000 + number * 10**9
    times = {"start_time": start, "end_time": start + 5 * 10**6}
    return {"trace_id": "ab" * 16, "span_id": f"{number:016x}", "attributes": attributes, **times, **more}


def _otlp(flat):
    def tagged(value):
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    return {
        "traceId": flat["trace_id"],
        "spanId": flat["span_id"],
        "startTimeUnixNano": str(flat["start_time"]),
        "endTimeUnixNano": str(flat["end_time"]),
        "attributes": [{"key": key, "value": tagged(value)} for key, value in flat["attributes"].items()],
        "status": flat.get("status", {}),
    }


def _genai_tool(name, arguments):
    call = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": json.dumps(arguments)}
    return {"gen_ai.operation.name": "execute_tool", **call}


_GENAI_CHAT = {
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": TASK}]}]),
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.cache_read.input_tokens": 60,
    "gen_ai.usage.output_tokens": 7,
}
_GENAI = [
    span(3, _genai_tool("Edit", EDIT)),
    span(2, _genai_tool("Bash", {"command": "make test"}), status={"code": 2, "message": FAILED}),
    span(1, _GENAI_CHAT),
    span(4, {"http.request.method": "GET"}),
]
_TOOL = {"openinference.span.kind": "TOOL"}
_ITEM = "response_item"

# fmt: off
LOGS = {
    "claude_code": [
        {"type": "file-history-snapshot"},
        claude_line("u0", "user", "<command-name>/clear</command-name>"),
        claude_line("u1", "user", TASK),
        claude_line("a1", "assistant", [{"type": "thinking", "thinking": "Run it."}], _reply(1)),
        claude_line("a2", "assistant", [{"type": "text", "text": "Running."}], _reply(1)),
        claude_line("a3", "assistant", [use(FIRST, "Bash", {"command": "make test"})], _reply(7)),
        claude_line("u2", "user", [result(FIRST, FAILED, is_error=True)]),
        claude_line("a4", "assistant", [use(SECOND, "Edit", EDIT)]),
        claude_line("u3", "user", [result(SECOND, [{"type": "text", "text": "ok"}])]),
    ],
    "claude_code_hooks": [
        hook("SessionStart"),
        hook("UserPromptSubmit", prompt=TASK),
        hook("PreToolUse", tool_name="Bash", tool_input={"command": "make test"}, tool_use_id=FIRST),
        hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make test"}, tool_use_id=FIRST,
             error=FAILED),
        hook("PostToolUse", tool_name="Edit", tool_input=EDIT, tool_use_id=SECOND,
             tool_response={"filePath": "app.py", "structuredPatch": []}),
        hook("Stop", last_assistant_message="Done."),
    ],
    "codex": [
        codex_line("session_meta", id="s", cwd="/srv/app"),
        codex_line(_ITEM, type="message", role="user", content="<environment_context>…"),
        codex_line(_ITEM, type="message", role="user", content=[{"type": "input_text", "text": TASK}]),
        codex_line(_ITEM, type="reasoning", summary=[{"type": "summary_text", "text": "Run it."}]),
        codex_line(_ITEM, type="function_call", name="shell", call_id=FIRST,
                   arguments=json.dumps({"command": ["bash", "-lc", "make test"]})),
        _codex_count(),
        codex_line("event_msg", type="exec_command_end", call_id=FIRST),
        codex_line(_ITEM, type="function_call_output", call_id=FIRST,
                   output=f"Exit code: 2\nWall time: 0.5 seconds\nOutput:\n{FAILED}"),
        _codex_count(),
        codex_line(_ITEM, type="custom_tool_call", name="apply_patch", call_id=SECOND, input=PATCH),
        codex_line(_ITEM, type="custom_tool_call_output", call_id=SECOND,
                   output=json.dumps({"output": "ok", "metadata": {"exit_code": 0}})),
        codex_line(_ITEM, type="web_search_call", action={"query": "x"}),
        codex_line(_ITEM, type="message", role="assistant", content="Done."),
    ],
    "openai_chat": [
        {"role": "user", "content": TASK},
        {"role": "assistant", "tool_calls": [function("c", "bash", {"command": "make test"})],
         "usage": OPENAI_USAGE},
        {"role": "tool", "tool_call_id": "c", "content": f"Error: {FAILED}"},
        {"role": "assistant", "tool_calls": [function("c", "edit_file", EDIT)]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ],
    "anthropic_messages": [{"model": "m", "messages": [
        {"role": "user", "content": TASK},
        {"role": "assistant", "content": [use("a", "bash", {"command": "make test"})], **_reply(7)},
        {"role": "user", "content": [result("a", FAILED, is_error=True)]},
        {"role": "assistant", "content": [use("b", "str_replace_based_edit_tool", EDITOR)]},
        {"role": "user", "content": [result("b", "ok")]},
    ]}],
    "swe_agent": [{
        "history": [{"role": "user", "content": "A demonstration", "is_demo": True},
                    {"role": "user", "content": TASK}],
        "trajectory": [
            {"action": "make test\n", "observation": f"Error: {FAILED}", "state": '{"open_file": "n/a"}'},
            {"action": "open app.py 1", "observation": "x = 1"},
            {"action": "edit 'x = 1' 'x = 2'", "observation": "ok"},
            {"action": "submit", "observation": ""},
        ],
        "info": {"exit_status": "submitted", "model_stats": {"tokens_sent": 100, "tokens_received": 7}},
    }],
    "mini_swe_agent": [{"trajectory_format": "mini-swe-agent-1", "messages": [
        {"role": "user", "content": TASK},
        {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```"},
        {"role": "user", "content": "Please always provide EXACTLY ONE action"},
        {"role": "assistant", "content": "THOUGHT: Run it.\n```bash\nmake test\n```",
         "extra": {"response": {"usage": OPENAI_USAGE}}},
        {"role": "user", "content": f"<returncode>2</returncode>\n<output>\n{FAILED}</output>"},
    ]}],
    "openhands": [
        {"id": 0, "source": "user", "action": "message", "args": {"content": TASK}},
        _openhands(1, "run", "execute_bash", {"command": "make test"}, usage=OPENAI_USAGE),
        {"id": 2, "source": "agent", "cause": 1, "observation": "run", "content": FAILED, "success": False},
        _openhands(3, "edit", "str_replace_editor", EDITOR),
        {"id": 4, "source": "agent", "cause": 3, "observation": "edit", "content": "ok"},
        _openhands(5, "finish", "finish", {}),
    ],
    "atif": [{"schema_version": "ATIF-v1.5", "session_id": "s", "agent": {"name": "terminus"}, "steps": [
        {"source": "user", "message": TASK},
        {"source": "agent", "observation": {"results": [{"content": f"Error: {FAILED}"}]},
         "tool_calls": [{"function_name": "bash_command", "arguments": {"keystrokes": "make test"}}],
         "metrics": {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 7}},
        {"source": "agent", "observation": {"results": [{"source_call_id": "b", "content": "ok"}]},
         "tool_calls": [{"tool_call_id": "b", "function_name": "str_replace_editor", "arguments": EDITOR}]},
    ]}],
    "otel_genai": [{"resourceSpans": [{"scopeSpans": [{"spans": [_otlp(flat) for flat in _GENAI]}]}]}],
    "openinference": [
        span(1, {"openinference.span.kind": "LLM", "llm.input_messages.0.message.role": "user",
                 "llm.input_messages.0.message.content": TASK, "llm.token_count.prompt": 100,
                 "llm.token_count.prompt_details.cache_read": 60, "llm.token_count.completion": 7}),
        span(2, _TOOL | {"tool.name": "terminal", "input.value": "make test"}, status={"code": "ERROR"},
             events=[{"name": "exception", "attributes": {"exception.message": FAILED}}]),
        span(3, _TOOL | {"tool.name": "edit_file", "input.value": repr(EDIT), "output.value": "ok"}),
    ],
}
# fmt: on
