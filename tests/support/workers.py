"""Traffic that trips stateful rules, and workers that run beside a test."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from errata.operations.pipeline import work
from errata.schemas.events.actions import Feedback, ResourceUsage
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.events.findings import Assessment, Correction, Flag
from tests.support.builders import NOON, action

AGENTS = [f"agent-{n}" for n in range(8)]


def traffic(count, seed=1):
    """Several of its flags depend on what came before, so a worker that loses state gives other flags."""
    dice, events = random.Random(seed), []
    for n in range(count):
        agent = dice.choice(AGENTS)
        events.append(
            action(
                f"a-{seed}-{n}",
                agent=agent,
                session_id=f"s-{dice.randrange(3)}",
                time=NOON + timedelta(seconds=n),
                input={"user_query": f"question {dice.randrange(3)}"},
                output={"label": dice.choice("aaab"), "confidence": round(dice.uniform(0.6, 1), 2)},
                error="refused" if dice.random() < 0.1 else None,
                resource_usage=ResourceUsage(processing_time_ms=dice.choice([100] * 15 + [2000])),
            )
        )
        if n % 25 == 24:
            right = {"action_id": f"a-{seed}-{n}", "agent": agent, "expected": {"label": "c"}}
            events.append(Feedback(id=f"f-{seed}-{n}", time=NOON + timedelta(seconds=n), **right))
    return events


def derived(home):
    """All that the stream has made, by id."""
    home.sync()
    return {event.id: event for event in home.store.events(Flag, Assessment, Correction, DeadLetter)}


def wait_until(condition, what, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


@contextmanager
def working(home):
    """Run a worker in a thread, as `serve` does. Yields the inputs that it has handled so far."""
    stop, seen = threading.Event(), []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            work, home, until_idle=False, stop=stop, observer=lambda inputs, _: seen.extend(inputs)
        )
        try:
            yield seen
        finally:
            stop.set()
            running.result()
