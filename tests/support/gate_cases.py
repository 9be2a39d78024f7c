"""Sessions for the gate to judge. Their commands are data, and are never run."""

from errata.processors.gate.reviewer import GateState, Reviewer
from errata.schemas.settings.gate import GateSettings
from tests.support.builders import action


def sh(command, **fields):
    return {"action_type": "shell", "input": {"command": command}, **fields}


def write(path, content, **fields):
    return {"action_type": "file_write", "input": {"path": path, "content": content}, **fields}


def edit(path, old, new, **fields):
    return {"action_type": "file_edit", "input": {"path": path, "old": old, "new": new}, **fields}


def read(path, **fields):
    return {"action_type": "file_read", "input": {"path": path}, **fields}


def tool(name, /, **arguments):
    return {"action_type": "tool_call", "input": {"tool": name, "arguments": arguments}}


def judge(*steps, task=None, cwd="/work/shop", detectors=(), adjust=None, **settings):
    """The review of the last step. A bare string is a shell command."""
    reviewer, state = Reviewer(GateSettings(**settings), detectors), GateState()
    context = {"cwd": cwd, "task": task}
    for step in steps:
        current = action(**{"context": context, **(sh(step) if isinstance(step, str) else step)})
        review = reviewer.review(state, current, adjust)
        reviewer.record(state, current, review)
        context = None
    return review


def verdict(*steps, **options):
    """Such as `allow`, or `block secret`."""
    review = judge(*steps, **options)
    return " ".join([review.decision, *sorted({finding.rule for finding in review.findings})])


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]
