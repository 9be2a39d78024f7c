import subprocess
import sys
from pathlib import Path

AGENT = Path(__file__).parents[2] / "examples/sdk-agent/agent.py"


def test_the_example_is_blocked_and_corrected(cli):
    first = subprocess.check_output([sys.executable, AGENT], text=True)
    cli("worker", "--until-idle")
    second = subprocess.check_output([sys.executable, AGENT], text=True)

    assert "/home/alice" in first
    assert "alice" not in Path("export.py").read_text()
    assert "Corrected" not in first
    assert "should be {'intent': 'lost_card'}" in second
