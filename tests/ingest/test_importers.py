import json
from pathlib import Path

import pytest

from errata.ingest.importers.tools import effects_of
from errata.ingest.importers.transcript import HELD_ACTIONS
from errata.schemas.events.actions import Action
from tests.ingest import logs
from tests.ingest.logs import FIRST, LOGS, claude_line, codex_line, function, result, span, use
from tests.ingest.reading import actions_in, events_in, lines, reasons

each_format = pytest.mark.parametrize("name", LOGS)


@each_format
def test_a_session_keeps_its_task_calls_failure_and_tokens(name):
    actions = actions_in(LOGS[name])
    (failed,) = [action for action in actions if action.error]
    assert (failed.action_type, failed.input) == ("shell", {"command": "make test"})
    assert logs.FAILED in failed.error
    assert actions[0].context["task"] == logs.TASK
    assert {action.phase for action in actions} == {"completed"}
    assert len({action.session_key for action in actions}) == 1
    if name != "mini_swe_agent":  # it has only a shell
        edit = next(action for action in actions if action.action_type == "file_edit")
        assert edit.input == {"path": "app.py", "old": "x = 1", "new": "x = 2"}
    tokens = [
        (a.usage.input_tokens, a.usage.cached_tokens, a.usage.output_tokens) for a in actions if a.usage
    ]
    assert tokens == {"claude_code_hooks": [], "swe_agent": [(100, None, 7)]}.get(name, [(40, 60, 7)])


@each_format
def test_lines_an_array_and_pretty_objects_are_the_same_log(name):
    expected = events_in(lines(LOGS[name]))
    assert events_in(json.dumps(LOGS[name])) == expected
    assert events_in("\n".join(json.dumps(item, indent=2) for item in LOGS[name])) == expected


@each_format
def test_a_log_imported_as_it_grows_ends_as_one_imported_whole(name, cli, home):
    text = lines(LOGS[name])
    for end in [*range(text.index("\n") + 1, len(text), 170), len(text)]:
        Path("log").write_text(text[:end])
        cli("ingest", "log")
    home.sync()
    stored = [action for action in home.store.events(Action) if action.phase == "completed"]
    assert sorted(a.action_id for a in stored) == sorted(a.action_id for a in actions_in(LOGS[name]))
    assert "Ingested 0 new" in cli("ingest", "log").err


def test_hooks_and_the_transcript_name_a_call_alike():
    heard, read = ({a.action_id for a in actions_in(LOGS[n]) if a.tool} for n in LOGS if "claude" in n)
    assert heard == read == {FIRST, logs.SECOND}


def test_each_file_of_a_patch_is_seen_and_the_call_counts_once():
    edit, added, deleted = [a for a in actions_in(LOGS["codex"]) if a.action_type.startswith("file")]
    assert (edit.tool, added.tool, added.parent_id) == ("apply_patch", None, edit.action_id)
    assert added.input == {"path": "b.py", "content": "y = 3\n"}
    assert deleted.input["deleted"]


def test_a_subagent_is_a_session_of_its_own_and_a_late_result_still_finds_its_call():
    chatter = [claude_line(f"a{n}", "assistant", f"Note {n}") for n in range(HELD_ACTIONS + 5)]
    call, aside, *_ = actions_in(
        [
            claude_line("a", "assistant", [use(FIRST, "Task", {"prompt": "Look"})]),
            claude_line("b", "assistant", "Looking.", isSidechain=True, agentId="x"),
            *chatter,
            claude_line("c", "user", [result(FIRST, [{"type": "image", "source": {"data": "AAAA"}}])]),
        ]
    )
    assert (call.phase, call.output, aside.session_id) == ("completed", {"text": "[image]"}, "s/x")


def test_a_reply_that_opens_with_blank_text_costs_the_one_before_no_tokens():
    def reply(number, content):
        counts = {"id": f"m{number}", "usage": {"output_tokens": 10**number}}
        return claude_line(f"{number}{content}", "assistant", [{"type": "text", "text": content}], counts)

    actions = actions_in([reply(1, "One."), reply(2, "\n"), reply(2, "Two.")])
    assert sum(action.usage.output_tokens for action in actions if action.usage) == 110


def test_a_log_still_being_written_is_no_error_but_a_broken_line_is():
    text = lines(LOGS["claude_code"])
    assert not reasons(events_in(text[:-20]))
    assert [reason[:12] for reason in reasons(events_in(text + "{oops\n"))] == ["10: not JSON"]


def test_half_an_emoji_in_an_output_does_not_lose_the_call():
    items = [*LOGS["claude_code"][:6], claude_line("u", "user", [result(FIRST, "cut \ud83d")])]
    assert actions_in(items)[-1].output == {"text": "cut ?"}


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 3\nOutput:\nno", "Exit code 3\nno"),
        ('{"output": "no", "metadata": {"exit_code": 3}}', "Exit code 3\nno"),
        ("Exit code: 0\nOutput:\nExit code: 3", None),
    ],
)
def test_codex_exit_codes(output, error):
    call = codex_line(
        "response_item", type="local_shell_call", call_id="c", action={"command": ["ls", "a b"]}
    )
    answer = codex_line("response_item", type="function_call_output", call_id="c", output=output)
    (action,) = actions_in([call, answer])
    assert (action.input["command"], action.error) == ("ls 'a b'", error)


def test_requests_that_repeat_a_conversation_count_each_call_once():
    messages = LOGS["openai_chat"]
    pairs = [
        {"request": {"messages": messages[:n]}, "response": {"choices": [{"message": messages[n]}]}}
        for n in (1, 3)
    ]
    assert [(a.tool, a.phase) for a in actions_in(pairs)] == [
        (None, "completed"),
        ("bash", "completed"),
        ("edit_file", "proposed"),
    ]


def test_each_line_may_be_a_list_of_messages():
    other = [{"role": "user", "content": "Hi"}, {"role": "assistant", "tool_calls": [function("c", "f", {})]}]
    assert len({action.session_id for action in actions_in([LOGS["openai_chat"], other])}) == 2


def test_mini_swe_agent_timeouts_and_its_second_version():
    timeout = "The last command <command>x</command> timed out and has been killed."
    messages = [
        {"role": "assistant", "content": "```bash\nx\n```"},
        {"role": "user", "content": timeout},
        {"role": "assistant", "extra": {"actions": [{"command": "a"}, {"command": "b"}]}},
        *({"role": "tool", "content": "", "extra": {"returncode": code}} for code in (0, 1)),
    ]
    actions = actions_in([{"trajectory_format": "mini-swe-agent-1.1", "messages": messages}])
    assert [(a.error or "")[:9] for a in actions] == ["Timed out", "", "Exit code"]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("edit 1:1\nx = 'a\nend_of_edit", {"path": "app.py", "old": "", "new": "x = 'a\n"}),
        ("insert 'y'", {"path": "app.py", "old": "", "new": "y"}),
        ("create b.py", {"path": "b.py", "content": ""}),
        ("str_replace_editor create b.py --file_text 'x y'", {"path": "b.py", "content": "x y"}),
        ("open 'b.py", {"path": "'b.py"}),
    ],
)
def test_swe_agents_editor(action, expected):
    step = {"action": action, "observation": "", "state": {"open_file": "app.py"}}
    assert actions_in([{"trajectory": [step]}])[0].input == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "effect"),
    [
        ("mcp__fs__write_file", {"path": "a", "content": "x"}, ("file_write", {"path": "a", "content": "x"})),
        ("Read", {"file_path": "a", "offset": 9}, ("file_read", {"path": "a", "place": {"offset": 9}})),
        ("shell", {"commands": ["a", "b"]}, ("shell", {"command": "a\nb"})),
        ("shell", {"command": ["/bin/zsh", "-lc", "ls"]}, ("shell", {"command": "ls"})),
        ("shell", {"command": ["wc", "-c", "a"]}, ("shell", {"command": "wc -c a"})),
        ("Bash", None, ("tool_call", {"tool": "Bash", "arguments": None})),
        ("read", {"id": 1}, ("tool_call", {"tool": "read", "arguments": {"id": 1}})),
        (
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "1", "new_string": "2"}, {"new_string": "3"}]},
            ("file_edit", {"path": "a", "old": "1\n", "new": "2\n3"}),
        ),
    ],
)
def test_tools(tool, arguments, effect):
    assert effects_of(tool, arguments) == [effect]


def test_tokens_that_two_nested_spans_report_count_once():
    chat = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5}
    (call,) = actions_in([span(2, chat, parent_span_id=f"{1:016x}"), span(1, chat)])
    assert (call.usage.input_tokens, call.parent_id) == (5, None)


@pytest.mark.parametrize(
    "saved",
    [
        lambda spans: [{"spans": [{"span_id": "01", "name": "root"}, *spans]}],
        lambda spans: [{"session": "s", "traces": [{"spans": spans}]}],
        lambda spans: [{"first run": spans}],
        lambda spans: [spans, []],
    ],
)
def test_spans_are_found_in_whatever_they_were_saved(saved):
    spans = [span(1, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"})]
    assert actions_in(saved(spans)) == actions_in(spans)


def test_a_span_in_a_tools_arguments_is_only_an_argument():
    (action,) = actions_in([{"role": "assistant", "content": [use("c", "annotate", span(1, {}))]}])
    assert action.tool == "annotate"


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_a_spans_times_may_be_in_any_unit(per_second):
    times = {"start_time": 1_767_607_200 * per_second, "end_time": 1_767_607_202 * per_second}
    (action,) = actions_in([span(1, {"gen_ai.operation.name": "chat"}, **times)])
    assert (action.time.isoformat(), action.duration_ms) == ("2026-01-05T10:00:00+00:00", 2000)


def test_the_console_exporters_spans_with_content_in_events():
    said = [("gen_ai.user.message", {"content": "Hi"}), ("gen_ai.choice", {"message": '[{"text": "Hello"}]'})]
    _, action, _ = actions_in(
        [
            {
                "context": {"trace_id": "0xab", "span_id": "0xcd"},
                "start_time": "2026-01-05T10:00:00Z",
                "end_time": "2026-01-05T10:00:02Z",
                "attributes": {"gen_ai.operation.name": "chat"},
                "events": [{"name": name, "attributes": body} for name, body in said],
                "resource": {"attributes": {"service.name": "desk"}},
            }
        ]
    )
    assert (action.action_id, action.agent, action.duration_ms) == ("ab-cd", "desk", 2000)
    assert (action.context, action.output) == ({"task": "Hi"}, {"text": "Hello"})


def test_a_secret_is_not_cut_in_half_before_it_is_redacted():
    secret = "ghp_" + "aB3dE5fG7hJ9" * 3
    text = "x " * 474 + secret + " y" * 2000
    items = [*LOGS["claude_code"][:6], claude_line("u", "user", [result(FIRST, text, is_error=True)])]
    assert secret[:12] not in actions_in(items)[-1].model_dump_json()


def test_a_folder_gives_its_logs_and_names_what_it_passed_over(cli, home):
    Path("p/node_modules").mkdir(parents=True)
    Path("p/session.JSONL").write_text(lines(LOGS["claude_code"]))
    Path("p/node_modules/x.jsonl").write_text(lines(LOGS["codex"]))
    for name, text in {"a.json": '{"theme": "dark"}', "b.csv": "x,y\n1,2", "c.json": "", "d.md": "#"}.items():
        Path("p", name).write_text(text)
    outcome = cli("ingest", "p")
    assert (outcome.status, home.store.count(Action)) == (0, 4)
    assert "a.json and 2 more" in outcome.err
    Path("p/session.JSONL").unlink()
    assert "Nothing in p" in cli("ingest", "p").err


def test_the_mistakes_in_a_folder_of_logs_are_found(cli):
    calls = [("Bash", {"command": "make test"})] * 4
    calls.append(("Write", {"file_path": "/srv/app/src/load.py", "content": 'DATA = "/home/mara/data"\n'}))
    items = [claude_line("u", "user", logs.TASK)]
    for number, (tool, arguments) in enumerate(calls):
        again = [{"type": "text", "text": "Once more."}, use(f"{FIRST}{number}", tool, arguments)]
        answer = [result(f"{FIRST}{number}", logs.FAILED, is_error=tool == "Bash")]
        items += [claude_line(f"a{number}", "assistant", again), claude_line(f"u{number}", "user", answer)]
    Path("p").mkdir()
    Path("p/s.jsonl").write_text(lines(items))
    for step in (("ingest", "p"), ("worker", "--until-idle"), ("snapshot",)):
        assert cli(*step).status == 0
    report = cli("report").out
    assert "hardcoded_path" in report
    assert "repetitive_errors" in report
