"""What do twenty policies add to a review, over a history of 100 calls?

    python -m benchmarks.policies

Five tools' results of about 1 KB each make the history. Every policy applies to the action, and most
must go through all the calls of their tool. Each round reviews the action and adds it to the session,
with the policies and without.
"""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from statistics import median, quantiles
from typing import Any

from errata.processors.gate.reviewer import GateState
from errata.processors.reviewers import reviewer_for
from errata.schemas.events.actions import Action
from errata.schemas.intake import Intake
from errata.schemas.settings import Settings

ROUNDS = 500
TOOLS = ("get_order", "get_customer", "get_parcel", "get_invoice", "get_ticket")
BY_FIELD = (
    'calls.exists(c, c.tool == "{}" && c.args.id == args.id && !c.failed)',
    'calls.all(c, c.tool != "{}" || c.args.id != args.id || args.amount <= c.result.total)',
    '!calls.exists(c, c.tool == "{}" && c.result.status == "disputed")',
    'args.amount < 500 && action.tool != "{}" && said.exists(s, s.matches("(?i)\\\\byes\\\\b"))',
)
WHOLE = ('calls.all(c, c.result != "{}")', *BY_FIELD[1:])


def action(number: int, **fields: Any) -> Action:
    row = {"agent": "desk", "session_id": "s", "action_type": "tool_call", **fields}
    event = Intake(Settings()).event(row, origin="live", now=datetime.now(UTC), new_id=lambda: str(number))
    assert isinstance(event, Action)
    return event


def history() -> list[Action]:
    items = [{"sku": f"K{n:04}", "name": "A thing in a box", "price": 4.5, "count": 1} for n in range(14)]
    result = {"text": json.dumps({"total": 63, "status": "paid", "items": items})}
    calls = [
        action(n, input={"tool": TOOLS[n % 5], "arguments": {"id": f"X{100 + n // 5}"}}, output=result)
        for n in range(100)
    ]
    return [action(-1, action_type="user_message", input={"text": "Yes, refund X119."}), *calls]


def reviewing(forms: tuple[str, ...]) -> Callable[[], None]:
    policies = [
        {"name": f"{tool}_{n}", "tools": ["refund"], "require": form.format(tool), "message": "No."}
        for tool in TOOLS
        for n, form in enumerate(forms)
    ]
    reviewer, state = reviewer_for(Settings.model_validate({"policies": policies}), []), GateState()
    for earlier in history():
        reviewer.record(state, earlier)
    asked = action(100, phase="proposed", input={"tool": "refund", "arguments": {"id": "X119", "amount": 20}})

    def review() -> None:
        answer = reviewer.review(state, asked)
        reviewer.record(state, asked, answer)
        assert answer.decision == "allow", answer.guidance

    return review


def show_added(name: str, without: Callable[[], None], review: Callable[[], None]) -> None:
    for label, clock in (("wall", time.perf_counter), ("CPU", time.thread_time)):
        times: dict[Callable[[], None], list[float]] = {without: [], review: []}
        for _ in range(ROUNDS):
            for side, taken in times.items():
                start = clock()
                side()
                taken.append(1000 * (clock() - start))
        base = median(times[without])
        p50, p99 = median(times[review]) - base, quantiles(times[review], n=100)[98] - base
        print(f"{name:24} {label:4} adds {p50:.2f} ms (p99 {p99:.2f}) to a median of {base:.2f} ms")


def main() -> None:
    show_added("naming tools and fields", reviewing(()), reviewing(BY_FIELD))
    print("Target: under 1 ms added at the median, and 3 ms at p99.")
    show_added("reading every result", reviewing(()), reviewing(WHOLE))


if __name__ == "__main__":
    main()
