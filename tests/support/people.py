"""One person's dealings with several agents, with a word of their own in every text that they can give."""

from errata.auditors import reviews
from errata.auditors.audit import run_audit
from errata.auditors.learning import learn
from errata.gate import Gate, orders
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import run_all, work
from errata.schemas.events.base import Topic
from tests.support.audit_world import Scripted
from tests.support.builders import NOON
from tests.support.memories import memory_row
from tests.support.secrets import GITHUB_TOKEN

POLICIES = [
    {"name": "asked", "tools": ["refund"], "require": "said.size() > 5", "message": "Ask first."},
    {"name": "at_end", "at": "end", "require": "calls.size() == 0", "message": "It made calls."},
]


def user_id(word):
    return f"{word}@example.com"


def rows_of(word, *, dated=True):
    """Only the first action of each session names the user. Session and action ids hold the id too."""
    user = user_id(word)
    task = {"cwd": f"/srv/{word}", "task": f"Mend the {word} report. Do not edit {word}.py."}
    coding = [
        {"action_type": "user_message", "input": {"text": f"I am {word}."}, "user_id": user, "context": task},
        _shell(
            f"{word} --all", error=f"bash: {word}: command not found", reasoning_trace=[word], tags=[word]
        ),
        *(_write(f"src/{n}.py", f'DATA = "/home/{word}/{n}.csv"\n') for n in range(3)),
        _write(f"{word}.py", "print(1)\n"),
        _shell("pytest", error=f"FAILED test_{word}.py::test_it\n1 failed"),
        {"action_type": "message", "output": {"text": f"All tests pass now, {word}."}, "mood": word},
    ]
    desk = [
        {"action_type": "user_message", "input": {"text": f"Refund {word}."}, "user_id": user},
        {"action_type": "tool_call", "input": {"tool": "refund", "arguments": {"for": word}}},
    ]
    rows = [
        *({"agent": "coder", "session_id": f"{user}-1"} | row for row in coding),
        {"agent": "coder", "session_id": f"{user}-1/helper", "tags": ["subagent"]} | _shell(f"cat {word}"),
        *({"agent": "desk", "session_id": f"chat-{word}"} | row for row in desk),
        *(
            _ticket(f"{word} lost card {n}", "cards", user_id=user, action_id=f"{user}-t{n}")
            for n in range(6)
        ),
        *(
            _ticket(f"{word} is unsure {n}", "loans", 0.4, user_id=user, action_id=f"{word}-u{n}")
            for n in range(3)
        ),
        {
            "feedback_on": f"{word}-u0",
            "agent": "router",
            "expected": {"queue": word},
            "comment": f"No, {word}!",
        },
        {"outcome_of": f"{user}-1", "agent": "coder", "success": False, "comment": f"{word} called back."},
        *(
            memory_row(text, user=user, session=f"notes-{word}") | {"action_id": f"{word}-m{n}"}
            for n, text in enumerate([f"I live in {word.title()}.", f"I live in {word.title()}ville."])
        ),
        {"agent": "desk", "user_id": user, "input": f"{word}, in a row with no type"},
        {"agent": "desk", "session_id": f"chat-{word}", "input": f"{word} again"},
    ]
    undated = [{name: value for name, value in row.items() if name != "timestamp"} for row in rows]
    return [row | {"timestamp": NOON.isoformat()} for row in undated] if dated else undated


def live_through(home, *words, dated=True):
    """The whole loop: files, the gate, a producer's junk, both tiers of the audit, reviewers and lessons."""
    gate = Gate(home)
    for word in words:
        ingest_rows(home, rows_of(word, dated=dated))
        home.log.append_raw(Topic.ACTIONS, word.encode(), f'{{"user_id": "{user_id(word)}", "cut'.encode())
        live = {"agent": "deployer", "session_id": f"deploy-{word}", "user_id": user_id(word)}
        gate.check(live | _write("a.py", f'D = "/home/{word}/a"\n') | {"action_id": f"{word}-warned"})
        gate.check(live | _write(f"{word}.py", f'TOKEN = "{GITHUB_TOKEN}"\n'))
        home.sync()
        orders.allow(home, f"{word}-warned", always=True, author="kim")
        orders.rate(home, f"{word}-warned", right=True, author="kim")
        orders.halt(home, "desk", session_id=f"chat-{word}", reason=f"{word} is rude", author="kim")
    gate.close()
    work(home)
    run_audit(home, tiers={1: Scripted(_quoting)})
    for word in words:
        reviews.resolve(home, f"{word}-u1", "kim", expected={"queue": "cards"}, comment=f"Ask {word}.")
    learn(home)
    run_all(home)


def _quoting(case):
    said = str(case.step.input)
    if case.choices:
        return {"stance": "label", "label": "cards", "confidence": 0.6, "reason": said}
    return {"stance": "wrong", "confidence": 0.6, "reason": said, "advice": said}


def _shell(command, **fields):
    return {"action_type": "shell", "input": {"command": command}, **fields}


def _write(path, content):
    return {"action_type": "file_write", "input": {"path": path, "content": content}}


def _ticket(text, queue, confidence=0.97, **fields):
    given = {"input": {"text": text}, "output": {"queue": queue, "confidence": confidence}}
    return {"agent": "router", "action_type": "route", **given, **fields}
