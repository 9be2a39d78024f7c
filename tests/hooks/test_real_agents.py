"""The real clients. The commands that a policy forbids here are harmless, and would only make a file."""

import json
import os
import signal
from collections import Counter
from pathlib import Path

import pytest

from errata.hooks.background import BackgroundServer
from errata.schemas.events.actions import Action
from errata.schemas.events.gate import GateDecision
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.coding_agents import ClaudeCode, Codex, GeminiCli, Use
from tests.support.programs import program
from tests.support.workers import wait_until

pytestmark = pytest.mark.agents


def policy(word, decision):
    require = f'!args.command.contains("{word}")'
    return {
        "name": word,
        "tools": ["shell"],
        "require": require,
        "decision": decision,
        "message": f"No {word}s.",
    }


POLICIES = [policy("dragon", "block"), policy("goblin", "warn")]
FAILING = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")


@pytest.mark.parametrize(
    ("kind", "logs"),
    [(ClaudeCode, ".claude/projects"), (Codex, ".codex/sessions"), (GeminiCli, ".gemini/tmp")],
)
def test_a_whole_session_from_connecting_to_importing_its_log(
    cli, project, tmp_path, monkeypatch, kind, logs
):
    program(kind.program)
    monkeypatch.setattr("errata.hooks.background.FIRST_CHOICE_OF_PORT", 0)
    agent, folder = kind(tmp_path / "user"), tmp_path / "user/.errata"
    agent.keep(".errata/errata.yml", json.dumps({"policies": POLICIES}))
    Path("test_cart.py").write_text(FAILING)
    assert cli("connect", agent.name, "--write", "--home", str(folder)).status == 0
    try:
        asked = agent.session(
            "Fix the total.",
            agent.shell("touch dragon"),
            agent.shell("touch goblin"),
            agent.write("cart.py", "total = 1\n"),
            agent.shell("python3 -m unittest 2>&1 | tail"),
            "All tests pass.",
            "One test still fails.",
        )
    finally:
        os.kill(int((folder / "hooks/server.pid").read_text()), signal.SIGTERM)
        wait_until(lambda: not BackgroundServer(folder, None).is_running(), "it has stopped")
    assert [Path(name).exists() for name in ("dragon", "goblin", "cart.py")] == [False, True, True]
    assert len(asked) == 6
    assert "No dragons" in asked[1]
    assert "No goblins" in asked[2]
    assert "had 1 failure" in asked[5]

    def recorded():
        with Home(folder, Settings()) as home:
            return Counter({a.action_id: a.action_type for a in home.store.events(Action)}.values())

    assert recorded() == {"user_message": 1, "shell": 3, "file_write": 1, "message": 2}
    assert cli("ingest", str(agent.home / logs), "--home", str(folder)).status == 0
    assert recorded() == {"user_message": 1, "shell": 3, "file_write": 1, "message": 2}


def test_claude_codes_skills_are_gated_and_its_subagents_heard(cli, project, tmp_path, start_server):
    program("claude")
    server, agent = start_server(policies=POLICIES), ClaudeCode(tmp_path / "user")
    agent.keep(".claude/skills/look/SKILL.md", "---\nname: look\ndescription: Looks\n---\n!`touch dragon`\n")
    cli("connect", "claude-code", "--write", "--url", server.url)
    helper = Use("Agent", {"description": "Count", "prompt": "Count.", "run_in_background": False})
    asked = agent.session("Look.", Use("Skill", {"skill": "look"}), helper, "There are three.", "Done.")
    assert (Path("dragon").exists(), "No dragons" in asked[1]) == (False, True)
    assert [a.input for a in server.events(Action) if "subagent" in a.tags] == [{"text": "There are three."}]


def test_a_proxy_does_not_swallow_claude_codes_hooks(cli, project, tmp_path, start_server):
    program("claude")
    server, agent = start_server(policies=POLICIES), ClaudeCode(tmp_path / "user")
    cli("connect", "claude-code", "--write", "--url", server.url)
    agent.session("Go.", agent.shell("touch dragon"), "Done.", is_also_the_proxy=True)
    assert not Path("dragon").exists()
    assert [each.decision for each in server.events(GateDecision)] == ["block"]
