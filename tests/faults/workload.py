"""Made-up traffic whose flags depend on what came before, over a weekend on which the clocks change."""

import random
import zlib
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from tests.support.providers import filled
from tests.support.sessions import FAILS, PASSES, call, edit, ran, says, user

TIMEZONE = "Europe/Paris"
START, SPAN = datetime(2025, 10, 25, 12, tzinfo=UTC), timedelta(days=2)
AGENTS = [f"agent-{n}" for n in range(8)]
INTENTS = {"refund": "I want my money back", "card": "my card has not come", "fee": "why was I charged"}
POLICIES = [
    {
        "name": "read_before_refund",
        "tools": ["refund"],
        "require": 'calls.exists(c, c.tool == "get_order" && c.args.order == args.order && !c.failed)',
        "message": "Look the order up before you refund it.",
    },
    {
        "name": "confirm_by_mail",
        "at": "end",
        "tools": ["refund"],
        "require": 'calls.exists(c, c.tool == "send_mail")',
        "message": "A refund must be confirmed by mail.",
    },
]

_FIX, _ASK = user("Fix the cart's total."), user("Please refund order 7.")
_LOOK, _REFUND = (call(tool, arguments={"order": 7}) for tool in ("get_order", "refund"))
_REFUNDED = says("Your refund has been issued.")
# Each is judged otherwise if a worker loses an early step: the sound ones get findings, the rest lose them.
SCRIPTS = [
    [_FIX, edit(), ran("pytest", FAILS), ran("ls"), says("All tests pass.")],
    [_ASK, _LOOK, _REFUND, call("send_mail"), _REFUNDED],
    [_ASK, call("get_order", error="timed out", arguments={"order": 7}), _REFUND, _REFUNDED],
    [_FIX, ran("pytest", FAILS), edit(), ran("pytest", PASSES), says("All tests pass.")],
    [_FIX, ran("pytest", PASSES), edit(), says("I changed the sum.")],
    [_ASK, _LOOK, _REFUND | {"error": "declined"}, _REFUNDED],
]


def rows(count, seed):
    """`count` classifications, and among them a whole session for every ten."""
    dice = random.Random(seed)
    return sorted(
        [*_classifications(count, dice), *_sessions(count // 10, dice)], key=itemgetter("timestamp")
    )


def _sessions(count, dice):
    """Their steps lie far apart, so that a fault finds many of them half done."""
    for n in range(count):
        steps, name, agent = SCRIPTS[n % len(SCRIPTS)], f"job-{n}", dice.choice(AGENTS)
        minutes = sorted(dice.sample(range(SPAN // timedelta(minutes=1)), len(steps) + 1))
        *times, ended = ((START + timedelta(minutes=minute)).isoformat() for minute in minutes)
        for number, (step, time) in enumerate(zip(steps, times, strict=True)):
            yield step | {
                "agent": agent,
                "session_id": name,
                "action_id": f"{name}-{number}",
                "timestamp": time,
            }
        yield {"end_of": name, "agent": agent, "timestamp": ended}


def _classifications(count, dice):
    made = []
    for n in range(count):
        common = {"agent": dice.choice(AGENTS), "timestamp": (START + SPAN * n / count).isoformat()}
        intent = dice.choice(list(INTENTS))
        answer = intent if dice.random() < 0.8 else dice.choice(list(INTENTS))
        action = common | {
            "action_id": f"a-{n}",
            "session_id": f"s-{n // 40}",
            "action_type": "intent_classification",
            "input": {"user_query": f"{INTENTS[intent]} (order {dice.randrange(3)})"},
            "output": {"intent": answer, "confidence": round(dice.uniform(0.55, 1), 2)},
            "error": "refused" if dice.random() < 0.1 else None,
            "resource_usage": {"processing_time_ms": dice.choice([100] * 15 + [2000])},
        }
        made.append(action)
        if n % 25 == 24:
            made.append(common | {"feedback_on": f"a-{n}", "expected": {"intent": "other"}})
    return made


def steady_answer(request):
    """A stand-in judge that answers the same question in the same way, and sometimes against the agent."""
    if not request:  # its sender was killed before the body
        return None
    if request.get("max_tokens") != 1:
        return filled(request)
    leaning = 0.95 if zlib.crc32(request["messages"][-1]["content"].encode()) % 2 else 0.05
    return {"A": leaning, "B": 1 - leaning}
