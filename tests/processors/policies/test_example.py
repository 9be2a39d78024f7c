import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples/airline"


def test_the_airlines_agent_is_stopped_looks_and_goes_on_only_where_it_may(cli):
    said = subprocess.check_output([sys.executable, EXAMPLE / "agent.py"], text=True)
    assert said.count("Read the reservation before") == 2
    assert "PX41LM is cancelled" in said
    assert "can't cancel TB77QD" in said
    records = cli("backtest", "--policies", "--config", EXAMPLE / "errata.yml", "--format", "jsonl").rows
    objections = {record["policy"]: record["objected"] for record in records if record["objected"]}
    assert objections == {"read_before_change": 2, "cancellation_needs_grounds": 1, "(any)": 3}


def test_its_examples_hold(cli):
    assert cli("policies", "test", "--config", EXAMPLE / "errata.yml").status == 0
