import json
from pathlib import Path

import pytest

from errata.ingest.files.events import read_events
from errata.ingest.importers.otlp import rows_of_request
from errata.ingest.importers.tools import effects_of
from errata.schemas.events.actions import Action
from errata.schemas.settings import Settings
from tests.ingest.agents_logs import AGENTS_LOGS, AIDER, MAKE, cline, copilot, log_records
from tests.ingest.logs import FAILED, FIRST, LOGS, TASK, claude_line, codex_line, span, use
from tests.ingest.reading import actions_in, events_in, lines, reasons

ITEM = "response_item"


def tokens_of(actions):
    names = ("input_tokens", "cached_tokens", "output_tokens")
    return tuple(sum(getattr(a.usage, name) or 0 for a in actions if a.usage) for name in names)


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize("name", AGENTS_LOGS)
def test_a_session_keeps_its_turn_calls_failure_tokens_and_closing(name):
    actions = actions_in(AGENTS_LOGS[name])
    turn, shell, edit, closing = [a for a in actions if a.action_type not in ("llm_call", "tool_call")]
    assert (turn.action_type, turn.input, turn.context["task"]) == ("user_message", {"text": TASK}, TASK)
    assert (shell.input, edit.input) == (MAKE, {"path": "app.py", "old": "x = 1", "new": "x = 2"})
    assert (closing.action_type, closing.input) == ("message", {"text": "Done."})
    assert [FAILED in a.error for a in actions if a.error] == [True] * (name != "cursor")
    assert len({action.session_key for action in actions}) == 1
    has_counts = name not in ("cursor", "cline", "hermes", "tagged_chat")
    assert tokens_of(actions) == ((40, 60, 7) if has_counts else (0, 0, 0))


@pytest.mark.parametrize("name", AGENTS_LOGS)
def test_a_log_that_grows_keeps_its_ids(name):
    items = AGENTS_LOGS[name]
    whole = {action.action_id for action in actions_in(items)}
    for end in range(2, len(items)):
        assert {e.action_id for e in events_in(lines(items[:end])) if type(e) is Action} <= whole


def test_ids_that_0_1_0_gave_stay_though_calls_are_now_read_better():
    def call(name, **arguments):
        return codex_line(ITEM, type="function_call", name=name, arguments=json.dumps(arguments))

    items = [
        codex_line(ITEM, role="user", content=TASK),
        call("exec_command", cmd="ls", workdir="/srv/web"),
        call("Monitor", command="ls"),
        codex_line(ITEM, role="assistant", content="Done."),
    ]
    _, listed, watched, closing = actions_in(items)
    assert (listed.input["workdir"], watched.action_type) == ("/srv/web", "shell")
    assert closing.action_id == "6980af3e49c495409e8af359"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_aiders_history(line_end):
    turn, failed, applied, remark, closing, shell = events_in(AIDER.replace("\n", line_end))
    assert (turn.input, failed.input["old"], applied.input["path"]) == ({"text": TASK}, "y = 1", "app.py")
    assert (bool(failed.error), applied.error, applied.phase) == (True, None, "completed")
    assert (remark.input["text"], closing.input["text"]) == ("#### A heading of the model's", "Done.")
    assert (tokens_of([remark]), remark.usage.cost_usd, shell.input) == ((1000, 500, 7), 0.02, MAKE)


def test_aiders_report_tells_which_block_failed():
    reply, _, report = AIDER.partition("> Tokens")
    events = events_in(reply + "> Tokens" + report.replace("SEARCH\ny = 1", "SEARCH\nx = 1"))
    assert [event.input["old"] for event in events if event.error] == ["x = 1"]


def test_aider_repeats_the_words_of_a_command_that_asks():
    (turn,) = events_in("# aider chat started at 2026-01-05 10:00:00\n\n#### /ask Why?  \n\n#### Why?  \n")
    assert turn.input == {"text": "Why?"}


@pytest.mark.parametrize("typed", ["/run make test", "!make test", "/test make test"])
def test_a_command_that_aiders_user_typed_is_no_tool_call(typed):
    (shell,) = events_in(f"# aider chat started at 2026-01-05 10:00:00\n\n#### {typed}  \n")
    assert (shell.input, shell.tool, shell.tags) == (MAKE, None, ["by_user"])


def test_hermes_saves_a_conversation_again_after_each_turn():
    (run,) = AGENTS_LOGS["hermes"]
    more = [{"from": "human", "value": "Thanks."}, {"from": "gpt", "value": "Bye."}]
    later = run | {"timestamp": "2026-01-05T11:00:00", "conversations": run["conversations"] + more}
    actions = actions_in([run | {"timestamp": "2026-01-05T10:00:00"}, later])
    assert [action.time.hour for action in actions] == [10] * 4 + [11] * 2


def test_gemini_lists_its_history_again_under_new_ids():
    items = AGENTS_LOGS["gemini_cli"]
    again = {"$set": {"messages": [items[4] | {"id": "new"}]}}
    assert actions_in([*items, again]) == actions_in(items)


def test_cursors_time_and_subagents_come_from_its_prompt_and_its_folders():
    save("agent-transcripts/p/subagents/c.jsonl", lines(AGENTS_LOGS["cursor"]))
    shell, *_ = read_events([Path("agent-transcripts")], Settings())
    assert (shell.session_id, shell.tags, shell.time.isoformat()) == (
        "p/c",
        ["subagent"],
        "2026-01-05T10:00:00+00:00",
    )


def test_openhands_folder_of_one_file_an_event_is_one_log():
    state, *events = AGENTS_LOGS["openhands_v1"]
    save("c/base_state.json", json.dumps(state))
    for number, event in enumerate(events):
        save(f"c/events/event-{number:05}-{event['id']}.json", json.dumps(event))
    assert list(read_events([Path("c")], Settings())) == events_in(lines([state, *events]))


def test_a_subagents_actions_keep_their_place_among_its_parents():
    items = AGENTS_LOGS["copilot_cli"].copy()
    items.insert(4, copilot("assistant.message", content="Looked.", outputTokens=1) | {"agentId": "x"})
    actions = actions_in(items)
    assert [action.session_id for action in actions] == ["s", "s", "s/x", "s", "s"]


def test_a_refusal_in_cline_is_the_users_turn():
    denied = "The user denied this operation. <feedback>\nNot yet.\n</feedback>"
    *_, call, turn = actions_in(
        [*AGENTS_LOGS["cline"][:2], cline("user", "[execute_command] Result:", denied)]
    )
    assert (bool(call.error), turn.input) == (True, {"text": "Not yet.", "interrupted": True})


@pytest.mark.parametrize(
    ("script", "inputs"),
    [
        ('await tools.exec_command({cmd:"echo \\"}\\"\\nls",workdir:\'/w\'})',
         [{"command": 'echo "}"\nls', "workdir": "/w"}]),
        ('await Promise.all([tools.exec_command({"cmd": `a`}), tools.shell_command({command: "b"})])',
         [{"command": "a"}, {"command": "b"}]),
        ('const p = "*** Begin Patch\\n*** Add File: a\\n+x\\n*** End Patch"; await tools.apply_patch(p)',
         [{"path": "a", "content": "x\n"}]),
        ("await tools.exec_command({cmd: `ls ${folder}`})", None),
        ('await tools.exec_command({cmd: "ls " + folder})', None),
        ("ls -l", [{"command": "ls -l"}]),
    ],
)  # fmt: skip
def test_the_commands_in_a_script_of_codex(script, inputs):
    assert [input_ for _, input_ in effects_of("exec", script)] == (inputs or [{"code": script}])


@pytest.mark.parametrize(
    ("code", "opening", "error"),
    [
        (1, "Script completed", "Exit code 1\nno"),
        (0, "Script failed", "Script failed\nno"),
        (0, "Script completed", None),
    ],
)
def test_a_script_fails_by_its_command_or_by_itself(code, opening, error):
    (action,) = actions_in(
        [
            codex_line(
                ITEM, type="custom_tool_call", name="exec", call_id="c", input="tools.shell({cmd:'a'})"
            ),
            codex_line("event_msg", item={"type": "CommandExecution", "exit_code": code}),
            codex_line(
                ITEM, type="custom_tool_call_output", output=f"{opening}\nWall time 1 seconds\nOutput:\nno"
            ),
        ]
    )
    assert action.error == error


@pytest.mark.parametrize("replayed_at", ["10:00:00", "11:00:00.2"])
def test_a_fork_has_only_its_own_actions(replayed_at):
    def at(time, *items):
        return [item | {"timestamp": f"2026-01-05T{time}Z"} for item in items]

    actions = actions_in(
        at("11:00:00", codex_line("session_meta", id="fork", forked_from_id="s"))
        + at(replayed_at, *LOGS["codex"])
        + at("11:00:00.3", codex_line(ITEM, role="user", content="Again."))
        + at("11:00:04", codex_line(ITEM, role="assistant", content="No."))
    )
    assert [(a.session_id, a.input["text"], a.usage) for a in actions] == [
        ("fork", "Again.", None),
        ("fork", "No.", None),
    ]


def test_a_streams_tokens_are_each_turns_and_its_cost_is_a_running_total():
    items = []
    for turn, cost in enumerate((0.25, 0.75)):
        items.append(claude_line(f"a{turn}", "assistant", "Hi", {"usage": {"output_tokens": 1}}))
        items.append(
            {"type": "result", "session_id": "s", "usage": {"output_tokens": 50}, "total_cost_usd": cost}
        )
    assert [(a.usage.output_tokens, a.usage.cost_usd) for a in actions_in(items)] == [(50, 0.25), (50, 0.5)]


def test_qwen_codes_copy_of_that_stream_is_its_own():
    opening = {"type": "system", "subtype": "init", "cwd": "/srv/app", "qwen_code_version": "1"}
    counts = {"input_tokens": 100, "cache_read_input_tokens": 60, "output_tokens": 7}
    (reply,) = actions_in(
        [opening, {"type": "assistant", "message": {"role": "assistant", "content": "Hi", "usage": counts}}]
    )
    assert (reply.agent, reply.context, tokens_of([reply])) == ("qwen-code", {"cwd": "/srv/app"}, (40, 60, 7))


def test_a_log_of_no_known_format_is_called_so_though_it_names_a_session():
    (reason,) = reasons(events_in(lines([{"type": "step_start", "sessionID": "s"}])))
    assert "nor a log of a known format" in reason


def test_an_advisors_tokens_are_added_once():
    counts = {"input_tokens": 1, "output_tokens": 2}
    steps = [
        counts | {"type": "message"},
        {"type": "advisor_message", "input_tokens": 30, "output_tokens": 40},
    ]
    reply = claude_line("a", "assistant", "Hi", {"usage": counts | {"iterations": steps}})
    assert tokens_of(actions_in([reply])) == (31, 0, 42)


def test_a_run_is_tagged_with_its_benchmarks_instance():
    run = LOGS["mini_swe_agent"][0] | {"instance_id": "shop-1"}
    assert {tuple(action.tags) for action in actions_in([run])} == {("instance:shop-1",)}


def test_vercels_spans():
    def step(number, operation, **fields):
        return span(
            number,
            {"ai.operationId": f"ai.{operation}"}
            | {f"ai.{k.replace('_', '.')}": v for k, v in fields.items()},
        )

    run, model, tool = actions_in(
        [
            step(1, "streamText", usage_inputTokens=5),
            step(2, "streamText.doStream", usage_inputTokens=5),
            step(3, "toolCall", toolCall_name="bash", toolCall_args=json.dumps(MAKE), toolCall_result="ok"),
        ]
    )
    assert (run.usage, model.usage.input_tokens, tool.input, tool.output) == (None, 5, MAKE, {"text": "ok"})


def test_twin_spans_are_one_model_call_in_a_file_and_across_requests():
    chat = {"gen_ai.operation.name": "chat", "gen_ai.response.id": "r", "gen_ai.usage.input_tokens": 5}
    rules = {"gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]'}
    twins = [span(1, chat), span(1, chat | rules, span_id="ff")]
    call, later = actions_in([*twins, span(2, chat)])
    assert (call.input["messages"], tokens_of([call, later])[0]) == (
        [{"role": "system", "content": "Be brief."}],
        10,
    )
    bodies = [json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}).encode() for one in twins]
    assert [len(rows_of_request(body, "application/json").rows) for body in bodies * 2] == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("kind", "error"), [("GraphInterrupt", None), ("ParentCommand", None), ("KeyError", "failed")]
)
def test_a_pause_of_langgraph_is_no_error(kind, error):
    (action,) = actions_in(
        [span(1, {"gen_ai.operation.name": "execute_tool", "error.type": kind}, status={"code": 2})]
    )
    assert action.error == error


def test_spans_that_come_beside_qwen_codes_logs_add_nothing():
    logs = log_records(("qwen-code.api_response", {"input_token_count": 9, "response_text": "Done."}))
    chat = span(
        1, {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 9}, scope={"name": "qwen-code"}
    )
    model, closing = actions_in([logs, chat])
    assert (model.usage.input_tokens, closing.input) == (9, {"text": "Done."})


def test_the_words_of_a_model_call_may_come_as_a_log_record_beside_its_span():
    said = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([{"role": "user", "content": TASK}]),
    }
    export = log_records(("gen_ai.client.inference.operation.details", said))
    export["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]["traceId"] = "ab" * 16
    turn, model = actions_in([export, span(1, {"gen_ai.operation.name": "chat", "session.id": "s"})])
    assert (turn.input, turn.session_id, model.action_type) == ({"text": TASK}, "s", "llm_call")


def test_the_otlp_logs_of_codex_and_gemini():
    exited = f"Exit code: 2\nOutput:\n{FAILED}"
    export = log_records(
        ("codex.user_prompt", {"prompt": "[REDACTED]"}),
        (
            "codex.tool_result",
            {"tool_name": "shell", "call_id": FIRST, "arguments": json.dumps(MAKE), "output": exited},
        ),
        ("codex.sse_event", {"input_token_count": 100, "cached_token_count": 60, "output_token_count": 7}),
        ("gemini_cli.tool_call", {"function_name": "run_shell_command", "function_args": json.dumps(MAKE)}),
        ("other.tool_result", {"tool_name": "shell"}),
    )
    shell, model, gemini = actions_in([export])
    assert (shell.action_id, shell.error, tokens_of([model])) == (
        FIRST,
        f"Exit code 2\n{FAILED}",
        (40, 60, 7),
    )
    assert (gemini.agent, gemini.input) == ("gemini-cli", MAKE)


@pytest.mark.parametrize(
    "items",
    [
        [
            claude_line("u", "user", TASK),
            {"type": "assistant", "message": {"steps": [use("a", "Bash", MAKE)]}},
        ],
        [span(1, {"llm.step": "tool"})],
        [{"role": "helper", "message": {"content": [use("a", "Shell", MAKE)]}}],
    ],
)
def test_a_log_whose_turns_went_unread_is_named(items):
    (reason,) = reasons(events_in(lines(items)))
    assert "none of the agent's turns" in reason


def test_a_log_with_no_turn_is_mentioned_and_no_error(cli):
    save("log", lines([{"type": "summary", "leafUuid": "u"}]))
    outcome = cli("ingest", "log")
    assert (outcome.status, "Found no turn in log." in outcome.err) == (0, True)


def test_a_confidence_of_infinity_is_refused():
    (reason,) = reasons(events_in("agent,action_type,output.confidence\na,answer,inf\n"))
    assert "confidence" in reason


def test_run_with_no_file_offers_the_logs_that_it_finds_and_reads_none(cli, home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(Path("user").absolute()))
    assert "No agent's logs" in cli("run").err
    save("user/.claude/projects/p/s.jsonl", lines(LOGS["claude_code"]))
    save("user/.gemini/tmp/p/logs.json", "[]")
    outcome = cli("run")
    assert (outcome.status, home.store.count(Action)) == (2, 0)
    assert (".claude/projects" in outcome.err, "Gemini" in outcome.err) == (True, False)


@pytest.mark.parametrize(
    ("name", "stranger"),
    [
        ("claude_code", codex_line(ITEM, type="function_call", call_id="c", name="shell", arguments="{}")),
        (
            "claude_code",
            {"type": "reply", "sessionId": "s", "message": {"role": "assistant", "content": "Hi"}},
        ),
        ("claude_code", claude_line("x", "assistant", [use("c", "Bash", MAKE) | {"type": "remote_use"}])),
        ("codex", codex_line(ITEM, type="tool_request", call_id="c", name="shell", arguments="{}")),
        ("openai_chat", {"role": "model", "parts": [{"text": "Done."}]}),
    ],
)
def test_one_turn_that_goes_unread_among_others_is_named(name, stranger):
    known = {
        "claude_code": claude_line("a", "assistant", "On it."),
        "codex": codex_line(ITEM, type="message", role="assistant", content="On it."),
        "openai_chat": {"role": "assistant", "content": "On it."},
    }[name]
    (reason,) = reasons(events_in(lines([known, stranger])))
    assert f"the format {name} doesn't have" in reason


def test_a_line_of_a_new_kind_that_holds_no_turn_is_passed_over():
    note = {"type": "hook_ran", "sessionId": "s", "tool_name": "Bash"}
    assert not reasons(events_in(lines([claude_line("a", "assistant", "On it."), note])))


def test_adk_keeps_the_turns_on_the_span_above_its_model_call():
    request = {"contents": [{"role": "user", "parts": [{"text": TASK}]}]}
    reply = {"content": {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Done."}]}}
    said = {"llm_request": request, "llm_response": reply}
    above = span(1, {f"gcp.vertex.agent.{name}": json.dumps(value) for name, value in said.items()})
    call = span(2, {"gen_ai.operation.name": "generate_content"}, parent_span_id=above["span_id"])
    told, model, answer = actions_in([call, above])
    assert (told.input["text"], model.action_type, answer.input["text"]) == (TASK, "llm_call", "Done.")
