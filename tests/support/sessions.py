"""Whole sessions, written as the steps that a person would list."""

from datetime import UTC, datetime, timedelta

from errata.processors.stream import StreamProcessor
from errata.schemas.events.sessions import SessionEnd, SessionJudgement
from errata.schemas.intake import Intake
from errata.schemas.settings import Settings

START = datetime(2026, 1, 5, 12, tzinfo=UTC)
PASSES = "========== 12 passed in 0.31s =========="
FAILS = "FAILED tests/test_cart.py::test_total\n========== 2 failed, 10 passed in 0.31s =========="


def user(text, **more):
    return {"action_type": "user_message", "input": {"text": text, **more}}


def says(text):
    return {"action_type": "message", "input": {"text": text}}


def ran(command, output="", **fields):
    return {"action_type": "shell", "input": {"command": command}, "output": {"text": output}, **fields}


def edit(path="shop/cart.py", old="total = 0", new="total = 1", **fields):
    return {"action_type": "file_edit", "input": {"path": path, "old": old, "new": new}, **fields}


def write(path, content="print(1)"):
    return {"action_type": "file_write", "input": {"path": path, "content": content}}


def call(tool, result="{}", arguments=None, **fields):
    given = {"tool": tool, "arguments": arguments or {}}
    return {"action_type": "tool_call", "input": given, "output": {"text": result}, **fields}


def rows(*steps, session_id="s", agent="coder", start=START):
    return [
        {"agent": agent, "session_id": session_id, "action_id": f"{session_id}-{n}"}
        | {"timestamp": (start + timedelta(seconds=n)).isoformat()}
        | step
        for n, step in enumerate(steps, 1)
    ]


def events(actions, origin="live"):
    intake = Intake(Settings())
    return [intake.event(row, origin=origin, now=START, new_id=str) for row in actions]


def end(session_id="s", agent="coder", id="end", **fields):
    return SessionEnd(id=id, time=START, agent=agent, session_id=session_id, **fields)


def judgements(inputs, settings=None):
    processor = StreamProcessor(settings or Settings())
    state = processor.start()
    return [
        out for event in inputs for out in processor.step(state, event)[1] if type(out) is SessionJudgement
    ]


def judged(*steps, **fields):
    [judgement] = judgements([*events(rows(*steps)), end(**fields)])
    return judgement


def found(*steps):
    return {finding.rule for finding in judged(*steps).findings}
