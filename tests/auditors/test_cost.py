"""Work that the audit must not repeat. Its speed is measured in benchmarks/."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from errata.schemas.events.actions import Action


def test_with_nothing_to_judge_an_action_is_decoded_to_take_it_in_and_to_settle_it(make_world, monkeypatch):
    world = make_world(memory=True, reviews={"daily_budget": 0})
    world.add(
        *({"action_id": f"s{n}", "action_type": "shell", "input": {"command": f"ls {n}"}} for n in range(9))
    )
    decode, decoded = world.home.codec.decode, []
    monkeypatch.setattr(world.home.codec, "decode", lambda data: decoded.append(decode(data)) or decoded[-1])
    assert world.audit().not_audited == 9
    assert set(Counter(event.id for event in decoded if isinstance(event, Action)).values()) == {2}


@pytest.mark.skipif(sys.platform != "linux", reason="It counts threads in /proc.")
def test_a_command_leaves_numpy_no_threads_to_spin():
    program = """import os; from errata.cli.main import main
main(["rules"]); import numpy; print(len(os.listdir("/proc/self/task")))"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split()[-1] == "1"
