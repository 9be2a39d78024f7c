from dataclasses import replace

import pytest
from pydantic import ValidationError

from errata.detectors import Finding, installed_detectors
from errata.processors.gate.detectors import RULES
from errata.schemas.errors import ErrataError
from errata.schemas.settings.gate import GateSettings
from tests.support.gate_cases import judge, sh, verdict, write
from tests.support.secrets import AWS_KEY

HOME_PATH = write("scripts/a.py", 'A = "/home/ines/a"')


class Refunds:
    name = "refunds"

    def detect(self, case):
        assert case.action.output is None
        if case.action.input["amount"] > 100:
            yield Finding(self.name, "high", 1, f"Too much, {AWS_KEY}.", risk=0.8)


@pytest.mark.parametrize("rule", RULES.values(), ids=lambda rule: rule.name)
def test_each_rule_fires_on_its_example(rule):
    review = judge(*rule.proof)
    assert review.decision == rule.default
    assert rule.name in {finding.rule for finding in review.findings}
    assert rule.name not in verdict(*rule.proof, disabled=[rule.name])


@pytest.mark.parametrize(
    ("waiver", "decision"),
    [
        ({"path": "scripts"}, "allow"),
        ({"path": "*.py", "agent": "rout*"}, "allow"),
        ({"agent": "router"}, "allow"),
        ({"path": "src/*"}, "block"),
        ({"path": "scripts", "agent": "other"}, "block"),
    ],
)
def test_waivers(waiver, decision):
    assert judge(HOME_PATH, waivers=[{"rule": "hardcoded_path", **waiver}]).decision == decision


def test_a_waived_file_does_not_excuse_the_next():
    command = "echo 'A=/home/ines/a' | tee scripts/a.sh src/a.sh"
    assert (
        judge(command, waivers=[{"rule": "hardcoded_path", "path": "scripts"}]).findings[0].path == "src/a.sh"
    )


def test_risks_move_the_decision():
    assert judge(HOME_PATH, risks={"hardcoded_path": 0.3}).decision == "warn"
    assert judge("git reset --hard", block_at=0.4).decision == "block"
    assert (
        judge("git reset --hard", adjust=lambda _, found: [replace(f, risk=1) for f in found]).decision
        == "block"
    )
    assert judge(HOME_PATH, adjust=lambda *_: []).decision == "allow"


def test_own_paths():
    step = write("a.py", 'A = "/opt/company/models/a"')
    assert verdict(step) == "allow"
    assert verdict(step, path_patterns=["/opt/company/*"]) == "block hardcoded_path"
    assert verdict("rm -rf /data/runs/7", scratch=["/data/runs/*"]) == "allow"
    assert verdict("echo a > /data/gate/x", protected=["/data/gate"]) == "block gate_tampering"


def test_own_security_patterns_cannot_run_away():
    patterns = [{"pattern": "(a+)+b", "message": "No.", "block": True}]
    assert verdict(write("a.py", "a" * 50_000), security_patterns=patterns) == "allow"
    assert verdict("echo aab", security_patterns=patterns) == "block insecure_code"
    with pytest.raises(ValidationError, match="RE2"):
        GateSettings(security_patterns=[{"pattern": "(", "message": "No."}])


def test_a_misspelt_rule_is_an_error():
    with pytest.raises(ErrataError, match=r"gate\.disabled.*secrets"):
        judge("ls", disabled=["secrets"])


def test_a_detector_of_one_s_own():
    def refund(given):
        return judge({"action_type": "refund", "input": given, "output": "done"}, detectors=[Refunds()])

    assert [refund(given).decision for given in ({"amount": 5}, {"amount": 500}, {})] == [
        "allow",
        "block",
        "not_evaluated",
    ]
    assert AWS_KEY not in refund({"amount": 500}).guidance
    with pytest.raises(ErrataError, match="Two detectors are named refunds"):
        judge(sh("ls"), detectors=[Refunds(), Refunds()])


@pytest.mark.parametrize(
    ("target", "problem"), [("Mine", None), ("Absent", "can't be loaded"), ("NUMBER", "needs a")]
)
def test_detectors_come_from_entry_points(tmp_path, monkeypatch, target, problem):
    (tmp_path / "own_rules.py").write_text(
        "NUMBER = 1\nclass Mine:\n name = 'mine'\n def detect(self, case): ..."
    )
    (info := tmp_path / "own_rules-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own-rules\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[errata.detectors]\nmine = own_rules:{target}\n")
    monkeypatch.syspath_prepend(tmp_path)
    if problem:
        with pytest.raises(ErrataError, match=problem):
            installed_detectors()
    else:
        assert [detector.name for detector in installed_detectors()] == ["mine"]
