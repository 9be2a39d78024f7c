"""A judge from another package, found through its metadata and named by a tier's settings."""

from pathlib import Path

import pytest

from errata.schemas.errors import ErrataError
from errata.schemas.events.audit import Verdict
from errata.schemas.settings import load_settings
from tests.server.test_serve import serving
from tests.support.builders import action
from tests.support.workers import wait_until

MODULE = """
from errata.auditors.judge import Opinion

NUMBER = 1

class Approver:
    name, version = "approver", "7"

    def judge(self, cases):
        return (Opinion(case.id, "right", confidence=0.9) for case in cases)
"""
POINTS = "[errata.judges]\nmine = own_judges:Approver\nnumber = own_judges:NUMBER\ngone = own_judges:Gone\n"


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch, home):
    (tmp_path / "own_judges.py").write_text(MODULE)
    (info := tmp_path / "own_judges-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own-judges\nVersion: 1\n")
    (info / "entry_points.txt").write_text(POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    home.append([action("a", action_type="answer", input={"question": "Open?"}, output={"text": "Yes."})])


def config(judges):
    (path := Path("settings.yml")).write_text(f"audit: {{memory: {{enabled: false}}}}\njudges: {judges}")
    return path


def test_the_audit_asks_it_and_the_doctor_finds_it(home, cli):
    path = config("{tier1: {plugin: mine}}")
    assert cli("--config", path, "audit").status == 0
    assert [(v.judge, v.tier) for v in home.store.events(Verdict) if v.tier] == [("approver", 1)]
    assert "tier1: approver" in cli("--config", path, "doctor").out


def test_the_night_audit_of_a_server_asks_it(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = config("{tier1: {plugin: mine}}\nschedule: {window: '00:00-00:00'}")
    with serving("--config", path):
        verdicts = wait_until(lambda: [v for v in home.store.events(Verdict) if v.tier], "it has judged")
    assert [(v.judge, v.tier) for v in verdicts] == [("approver", 1)]


@pytest.mark.parametrize(
    ("name", "problem"),
    [("mien", "Installed: gone, mine, number"), ("number", "needs a `name`"), ("gone", "can't be loaded")],
)
def test_one_that_cannot_be_used_is_named_with_the_cause(cli, name, problem):
    for command in ("audit", "doctor"):
        outcome = cli("--config", config(f"{{tier1: {{plugin: {name}}}}}"), command)
        assert problem in " ".join((outcome.out + outcome.err).split())


@pytest.mark.parametrize(
    "judges", ["{tier1: {plugin: mine, url: 'http://127.0.0.1:8000/v1'}}", "{gate: {plugin: mine}}"]
)
def test_it_stands_alone_and_only_in_the_audit(judges):
    with pytest.raises(ErrataError, match="plugin"):
        load_settings(config(judges))
