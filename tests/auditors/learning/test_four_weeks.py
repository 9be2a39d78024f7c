"""A simulation: made-up agents with bad habits, through the real pipeline and report."""

import random
from datetime import timedelta

import pytest

from errata.analytics.learning import learning, repeat_fall
from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.auditors.learning import learn
from errata.auditors.learning.briefing import brief
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from tests.support.builders import NOON
from tests.support.coding import home_path, secret, shell, write

HABITS = {
    "home folder": home_path,
    "credential": secret,
    "test folder": lambda **fields: write("def test_it():\n    assert it()\n", "src/test_it.py", **fields),
}
SLIP_CHANCE = 0.3
SESSIONS_A_DAY = 12


def live_four_weeks(home, heed_chance):
    """In each session the agent may slip into each habit, unless it heeds a briefing that warns of it."""
    rng = random.Random(7)
    for day in range(28):
        briefing, rows = brief(home, "Add a feature", "coder").text, []
        for session in range(SESSIONS_A_DAY):
            at = {"session_id": f"{day}/{session}", "timestamp": (NOON + timedelta(days=day)).isoformat()}
            for words, slip in HABITS.items():
                heeds = words in briefing and rng.random() < heed_chance
                rows.append(
                    slip(**at) if rng.random() < SLIP_CHANCE and not heeds else shell(f"ls {len(rows)}", **at)
                )
        ingest_rows(home, rows)
        work(home)
        if day >= 6:  # the first week is the baseline
            learn(home)
    publish(home)
    with open_snapshot(home) as snapshot:
        return repeat_fall(learning(snapshot).weeks)


@pytest.mark.parametrize("heed_chance", [0.8, 0])
def test_repeat_mistakes_halve_only_for_an_agent_that_heeds_its_briefings(home, heed_chance):
    fall = live_four_weeks(home, heed_chance)
    print(fall)
    if heed_chance:
        assert fall.value > 0.5
        assert fall.low > 0
    else:
        assert fall.low < 0 < fall.high
