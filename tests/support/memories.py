"""Memories for tests: sound in every field that a test doesn't set."""

from itertools import count

THURSDAY = "2026-02-26T12:00:00Z"

_numbers = count(1)


def entity(value, resolved=None, kind="person"):
    return {"type": kind, "value": value, "resolved_value": resolved, "confidence": 0.9}


def memory_row(text, *, user="ines", time=THURSDAY, agent="notes", session="s-1", **output):
    sound = {"content": text, "summary": text, "entities": [entity("I", user)], "persona": "personal"}
    return {
        "action_id": f"m-{next(_numbers)}",
        "timestamp": time,
        "agent": agent,
        "session_id": session,
        "action_type": "memory_write",
        "input": {"text": text, "user": user, "persona": "personal"},
        "output": sound | {"category": "fact", "quality_score": 4, "confidence": 0.5} | output,
    }


def answer_row(text, context, query=None):
    return {
        "action_id": f"q-{next(_numbers)}",
        "timestamp": THURSDAY,
        "agent": "helpdesk",
        "action_type": "answer",
        "input": {"context": context, "user_query": query},
        "output": {"text": text},
    }
