import io
import json
import os
import shlex
import signal
import socket
import subprocess
from importlib.metadata import PathDistribution
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from errata.hooks.background import SETUP_VARIABLE, BackgroundServer
from errata.schemas.errors import ErrataError
from tests.support.kafka_broker import free_ports
from tests.support.workers import wait_until

FILE = Path(".claude/settings.local.json")
THEIRS = {
    "permissions": {"allow": ["Bash(make:*)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint é"}]}]},
}
CALL = {
    "hook_event_name": "PreToolUse",
    "session_id": "s",
    "tool_name": "Write",
    "tool_input": {"file_path": "src/app.py", "content": 'A = "/home/alice/a"\n'},
}


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "a user"))
    monkeypatch.delenv("ERRATA_HOME")
    monkeypatch.setattr("errata.hooks.background.FIRST_CHOICE_OF_PORT", 0)
    monkeypatch.setenv("no_proxy", "*")
    FILE.parent.mkdir()
    return tmp_path / "a user/.errata"


def handlers(text):
    return {event: groups[-1]["hooks"][0] for event, groups in json.loads(text)["hooks"].items()}


def answer_of_hook(cli, monkeypatch, *options, event=CALL, agent="claude-code"):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
    outcome = cli("hook", agent, *options)
    assert outcome.status == 0
    return json.loads(outcome.out)


@pytest.mark.parametrize("before", [THEIRS, {"model": "opus"}])
def test_it_merges_once_and_leaves_no_trace(cli, before):
    FILE.write_text(json.dumps(before), "utf-8-sig")
    FILE.chmod(0o600)
    assert "hooks" in json.loads(cli("connect", "claude-code").out)
    assert json.loads(FILE.read_bytes()) == before

    cli("connect", "claude-code", "--write")
    cli("connect", "claude-code", "--write", "--ask")
    assert "already" in cli("connect", "claude-code", "--write", "--ask").err
    *theirs, ours = json.loads(FILE.read_text())["hooks"]["PreToolUse"]
    assert theirs == before.get("hooks", {}).get("PreToolUse", [])
    assert ours["hooks"][0]["url"].endswith("?ask=true")

    cli("connect", "claude-code", "--remove")
    assert json.loads(FILE.read_text()) == before
    assert FILE.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": 1}}'])
def test_a_file_that_it_can_not_read_is_left_alone(cli, text):
    FILE.write_text(text)
    outcome = cli("connect", "claude-code", "--write")
    assert (outcome.status, "left alone" in outcome.err, FILE.read_text()) == (2, True, text)


def test_a_file_with_comments_is_not_called_broken(cli):
    FILE.write_text('{\n  // mine\n  "theme": "dark"\n}')
    assert "edit it by hand" in cli("connect", "gemini-cli", "--write", FILE).err


def resolves_to(monkeypatch, address):
    def look_up(*_):
        if not address:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0))]

    monkeypatch.setattr("socket.getaddrinfo", look_up)


@pytest.mark.parametrize(
    ("host", "address", "kind", "note"),
    [
        ("10.0.0.5", "10.0.0.5", "command", "refuses HTTP hooks"),
        ("errata.example.com", "100.64.0.7", "command", "refuses HTTP hooks"),
        ("errata.internal", None, "command", "refuses HTTP hooks"),
        ("errata.example.com", None, "http", "If it is private, add --command"),
        ("errata.example.com", "93.184.216.34", "http", ""),
        ("localhost", "::1", "http", ""),
    ],
)
def test_a_private_address_gets_commands(cli, monkeypatch, host, address, kind, note):
    resolves_to(monkeypatch, address)
    outcome = cli("connect", "claude-code", "--url", f"http://{host}:8742")
    assert {handler["type"] for handler in handlers(outcome.out).values()} == {kind}
    assert note in outcome.err


@pytest.mark.parametrize(("no_proxy", "kind"), [("example.com", "command"), ("localhost,127.0.0.1", "http")])
def test_a_proxy_that_would_take_loopback_gets_commands(cli, monkeypatch, no_proxy, kind):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert handlers(cli("connect", "claude-code").out)["PreToolUse"]["type"] == kind


@pytest.mark.parametrize(("version", "is_gated"), [("2.1.331", False), ("2.1.332", True), ("3.0.0", True)])
def test_skills_are_gated_by_the_versions_that_know_the_event(cli, monkeypatch, tmp_path, version, is_gated):
    Path("claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    Path("claude").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = cli("connect", "claude-code")
    assert ("PreSkillShellCommand" in handlers(outcome.out), "not gated" in outcome.err) == (
        is_gated,
        not is_gated,
    )


@pytest.mark.parametrize(
    ("agent", "file"), [("codex", ".codex/hooks.json"), ("gemini-cli", ".gemini/settings.json")]
)
def test_other_agents_get_commands_in_their_own_file(cli, agent, file):
    cli("connect", agent, "--write")
    assert "already" in cli("connect", agent, "--write").err
    assert all(f"hook {agent}" in each["command"] for each in handlers(Path(file).read_text()).values())
    assert "can't ask" in cli("connect", agent, "--ask").err
    cli("connect", agent, "--remove")
    assert json.loads(Path(file).read_text()) == {}


def test_a_closed_gate_denies_in_gemini_clis_words(cli, monkeypatch):
    Path("closed.yml").write_text("sdk: {gate_unreachable: closed}")
    options = ["--config", "closed.yml", "--url", f"http://127.0.0.1:{free_ports(1)[0]}"]
    event = CALL | {"hook_event_name": "BeforeTool"}
    assert answer_of_hook(cli, monkeypatch, *options, event=event, agent="gemini-cli")["decision"] == "deny"


def test_a_shared_server_takes_its_token_from_the_environment(cli, monkeypatch, user_folder):
    resolves_to(monkeypatch, "93.184.216.34")
    printed = handlers(cli("connect", "claude-code", "--url", "https://errata.example.com/").out)
    assert {handler["url"] for handler in printed.values()} == {
        "https://errata.example.com/v1/hooks/claude-code"
    }
    assert printed["PreToolUse"]["allowedEnvVars"] == ["ERRATA_TOKEN"]
    assert not user_folder.exists()
    assert cli("connect", "claude-code", "--url", "errata.example.com").status == 2


def test_the_first_hook_starts_the_users_server(cli, user_folder):
    Path("errata.yml").write_text("gate: {mode: observe}")  # the project's own file has no say
    Path("errata.py").write_text("raise SystemExit(2)")
    printed = handlers(cli("connect", "claude-code").out)
    command = shlex.split(printed["SessionStart"]["command"])
    try:
        started = subprocess.run(command, input=b'{"hook_event_name": "SessionStart"}', capture_output=True)
        assert (started.returncode, json.loads(started.stdout)) == (0, {})
        by_http = httpx.post(printed["PreToolUse"]["url"], json=CALL, trust_env=False, timeout=60).json()
        by_command = json.loads(subprocess.check_output(command, input=json.dumps(CALL).encode()))
        assert handlers(cli("connect", "claude-code").out) == printed
    finally:
        os.kill(int((user_folder / "hooks/server.pid").read_text()), signal.SIGTERM)
        wait_until(lambda: not BackgroundServer(user_folder, None).is_running(), "it has stopped")
    assert [a["hookSpecificOutput"]["permissionDecision"] for a in (by_http, by_command)] == ["deny"] * 2


def test_a_port_that_was_taken_is_reported_and_given_up(cli, monkeypatch, start_server, user_folder):
    other = start_server()
    port = urlsplit(other.url).port
    (user_folder / "hooks").mkdir(parents=True)
    (user_folder / "hooks/port").write_text(str(port))
    assert f"Another program has port {port}" in answer_of_hook(cli, monkeypatch)["systemMessage"]
    assert other.events() == []
    assert str(port) not in handlers(cli("connect", "claude-code").out)["PreToolUse"]["url"]


def test_a_server_that_will_not_start_says_why_and_blocks_nothing(cli, monkeypatch, user_folder):
    user_folder.mkdir(parents=True)
    (user_folder / "errata.yml").write_text("gates: {}")
    answer = answer_of_hook(cli, monkeypatch)
    assert list(answer) == ["systemMessage"]
    assert "gates is not a setting" in answer["systemMessage"]


def test_a_closed_gate_denies_what_it_can_not_review(cli, monkeypatch):
    Path("closed.yml").write_text("sdk: {gate_unreachable: closed}")
    options = ["--config", "closed.yml", "--url", f"http://127.0.0.1:{free_ports(1)[0]}"]
    printed = handlers(cli("connect", "claude-code", "--command", *options).out)
    assert (printed["PreToolUse"]["type"], printed["PreToolUse"]["onFailure"]) == ("command", "block")
    assert answer_of_hook(cli, monkeypatch, *options)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert list(answer_of_hook(cli, monkeypatch, *options, event={"hook_event_name": "Stop"})) == [
        "systemMessage"
    ]


def test_the_command_passes_on_what_a_shared_server_answers(cli, monkeypatch, server):
    answer = answer_of_hook(cli, monkeypatch, "--url", server.url, "--ask")
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert "422" in answer_of_hook(cli, monkeypatch, "--url", server.url, event=[])["systemMessage"]


def test_changed_settings_replace_the_server_and_broken_ones_do_not(cli, user_folder):
    settings = Path("mine.yml").absolute()
    settings.write_text("{}")
    printed = handlers(cli("connect", "claude-code", "--config", str(settings)).out)
    command, pid_file = shlex.split(printed["SessionStart"]["command"]), user_folder / "hooks/server.pid"

    def answer(**fields):
        return json.loads(subprocess.check_output(command, input=json.dumps(CALL | fields).encode()))

    try:
        edit = answer(session_id="t", tool_input={"file_path": str(settings), "content": "{}"})
        assert edit["hookSpecificOutput"]["permissionDecision"] == "deny"
        first = pid_file.read_text()
        settings.write_text("gates: {}")
        assert "earlier settings" in answer(hook_event_name="SessionStart")["systemMessage"]
        assert pid_file.read_text() == first
        settings.write_text("gate: {mode: observe}")
        assert answer() == {}
        second = pid_file.read_text()
        assert (answer(), pid_file.read_text()) == ({}, second)
    finally:
        os.kill(int(pid_file.read_text()), signal.SIGTERM)
        wait_until(lambda: not BackgroundServer(user_folder, None).is_running(), "it has stopped")


def test_an_upgrade_outdates_only_a_server_that_a_hook_started(monkeypatch, server):
    (server.home.folder / "hooks").mkdir()
    (server.home.folder / "hooks/port").write_text(str(urlsplit(server.url).port))
    background = BackgroundServer(server.home.folder, None)
    monkeypatch.setattr("errata.hooks.background.STOP_WAIT_S", 0)
    assert background.ensure_current() is None
    monkeypatch.setenv(SETUP_VARIABLE, "of an earlier release")
    with pytest.raises(ErrataError, match="outdated server"):  # this one has no process to end
        background.ensure_current()


@pytest.mark.parametrize(("changed", "is_replaced"), [("errata/gate.py", True), ("../bin/errata", False)])
def test_other_code_is_an_upgrade_and_another_place_is_not(monkeypatch, server, changed, is_replaced):
    package = Path("agent_errata-9.dist-info").absolute()
    package.mkdir()
    (package / "METADATA").write_text("Name: agent-errata\nVersion: 9\n")
    (package / "RECORD").write_text(f"{changed},sha256=old,1\n")
    monkeypatch.setattr("errata.hooks.background.distribution", lambda _: PathDistribution(package))
    (server.home.folder / "hooks").mkdir()
    (server.home.folder / "hooks/port").write_text(str(urlsplit(server.url).port))
    background, stops = BackgroundServer(server.home.folder, None), []
    monkeypatch.setenv(SETUP_VARIABLE, background._setup())
    monkeypatch.setattr(background, "_stop", lambda: stops.append(True))
    monkeypatch.setattr(background, "_start", lambda setup: None)
    (package / "RECORD").write_text(f"{changed},sha256=new,1\n")
    background.ensure_current()
    assert bool(stops) == is_replaced
