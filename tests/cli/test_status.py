"""What a script can read from a command's exit status and its messages."""

import io
import subprocess
import sys

from errata.cli.main import build_parser
from tests.support.builders import action


def fail(*_, **__):
    raise RuntimeError("a fault")


def test_the_help_lists_every_command_and_imports_none():
    command = [sys.executable, "-X", "importtime", "-m", "errata", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == build_parser().format_help().split()
    assert not {"pydantic", "errata.cli.commands.run"} & set(done.stderr.split())


def test_a_fault_in_errata_does_not_pass_for_a_block(cli, monkeypatch):
    monkeypatch.setattr("errata.cli.commands.halt.open_home", fail)
    outcome = cli("halt")
    assert outcome.status == 2
    assert "RuntimeError: a fault" in outcome.err


def test_a_fault_in_the_hook_does_not_block_the_agent(cli, monkeypatch):
    monkeypatch.setattr("errata.hooks.background.BackgroundServer.__init__", fail)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    outcome = cli("hook", "claude-code")
    assert outcome.status == 0
    assert "not watching this session" in outcome.out


def test_a_halt_under_an_unseen_name_says_so(cli, home):
    home.append([action(agent="router", session_id="s-1")])
    names = [["router"], ["router", "--session", "s-1"], ["ruoter"], ["router", "--session", "s-2"]]
    assert ["mistyped" in cli("halt", *name).err for name in names] == [False, False, True, True]
