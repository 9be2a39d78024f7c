"""An agent repeats its history in every prompt, so a day's actions don't fit in memory together."""

import tracemalloc

import pytest

from errata.auditors.night.questions import MAX_SESSION_BYTES
from tests.support.audit_world import Scripted

STEPS, PROMPT_BYTES = 120, 1_000_000


@pytest.fixture
def chat(world):
    history = [{"role": "user", "content": "so " * 10_000}] * (PROMPT_BYTES // 30_000)
    step = {"action_type": "llm_call", "session_id": "chat", "output": {"text": "Go on."}}
    world.add(*(step | {"action_id": f"c{n}", "input": {"messages": history}} for n in range(STEPS)))
    return world


def test_the_audit_holds_a_fraction_of_a_long_chat_at_once(chat):
    sizes = []

    class Judge(Scripted):
        def judge(self, cases):
            yield from super().judge(cases)
            sizes.extend(len(str(case.session)) for case in self.asked)
            self.asked.clear()

    tracemalloc.start()
    try:
        summary = chat.audit(Judge(lambda case: {"stance": "right"}))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert summary.verdicts == STEPS
    assert peak_bytes < STEPS * PROMPT_BYTES * 0.6
    assert 0 < max(sizes) < MAX_SESSION_BYTES
