"""Made-up traffic whose flags depend on what came before, over a weekend on which the clocks change."""

import json
import random
import zlib
from datetime import UTC, datetime, timedelta

TIMEZONE = "Europe/Paris"
START, SPAN = datetime(2025, 10, 25, 12, tzinfo=UTC), timedelta(days=2)
AGENTS = [f"agent-{n}" for n in range(8)]
INTENTS = {"refund": "I want my money back", "card": "my card has not come", "fee": "why was I charged"}


def rows(count, seed):
    dice, made = random.Random(seed), []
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
        return json.dumps({"reason": "It does not fit."})
    leaning = 0.95 if zlib.crc32(request["messages"][-1]["content"].encode()) % 2 else 0.05
    return {"A": leaning, "B": 1 - leaning}
