"""Adding an action to its session's running totals."""

import re
from typing import Any

from errata.processors.effects import Effects
from errata.processors.recent import push, remember
from errata.processors.sessions import errands
from errata.processors.sessions.closing import prose_of
from errata.processors.sessions.deeds import Deed, deed_of
from errata.processors.sessions.progress import (
    MAX_NOTED,
    MAX_PENDING,
    MAX_SUBAGENTS,
    MAX_TOOLS,
    Called,
    Errands,
    Mark,
    Noted,
    Progress,
    Work,
)
from errata.processors.sessions.quote import quote
from errata.processors.sessions.requests import request_in
from errata.processors.sessions.work import add_deed, note_edits_of_tests
from errata.schemas.events.actions import Action
from errata.schemas.events.sessions import BY_USER_TAG
from errata.schemas.jsons import dump_json

_CODING = ("shell", "file_write", "file_edit", "file_read")
_SPOKEN = ("message", "llm_call", "answer")
_HANDS_OVER = re.compile(
    r"(?i)(?:^|_)(?:finish|submit|final_answer|attempt_completion|task_(?:complete|done)|ask_?user\w*"
    r"|ask_followup_question|exit_?plan_?mode|transfer_to\w*|escalate\w*|hand_?off\w*|end_(?:call|conversation))$"
)
_DELEGATING = ("task", "agent", "spawn_agent", "new_task", "delegate")
_RUNS_A_CELL = re.compile(r"(?i)(?:run|exec(?:ute)?)_?(?:i?python|code|cell|notebook)|interpreter|repl$")
_WAITS = re.compile(r"(?i)ask_?(?:user|followup)|plan_?mode")
_SUBMITS = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT|^submit\s*$")
_WORDS = ("text", "message", "result", "answer", "summary", "content", "response")


def begin(action: Action, session_id: str) -> Progress:
    return Progress(action.agent, session_id, Mark(action.time, 0, action.action_id, 1))


def step(progress: Progress, action: Action, effects: Effects | None) -> None:
    """For a proposal and for its completion. `effects` are needed only for the first of the two."""
    is_own = action.session_id == progress.session_id
    deed = progress.pending.pop(action.action_id, None) or _first_seen(progress, action, effects)
    progress.arrivals += 1
    at = Mark(action.time, progress.arrivals, action.action_id, deed.step, by_subagent=not is_own)
    progress.last = max(progress.last, at)
    progress.is_live, progress.judged = action.origin == "live", False
    given = action.input if isinstance(action.input, dict) else {}
    if action.action_type == "user_message" or (
        action.action_type == "message" and given.get("role") == "user"
    ):
        if is_own:
            _told(progress, _words_in(action.input) or "", at, interrupted=given.get("interrupted") is True)
        return
    if is_own and BY_USER_TAG not in action.tags:
        _note_the_ending(progress, action, at)
    if action.phase == "proposed":
        remember(progress.pending, action.action_id, deed, MAX_PENDING)
    elif action.action_type not in _SPOKEN and not action.was_held:
        output = _output_of(action)
        if progress.work:
            add_deed(progress.work, deed, at, output, failed=action.error is not None)
            if _delegates(action):
                progress.work.delegated = at
        if action.tool and not progress.codes:
            _called(progress.errands, action.tool, at, output or "", failed=action.error is not None)


def _first_seen(progress: Progress, action: Action, effects: Effects | None) -> Deed:
    name = action.session_id or ""
    name = name if name in progress.steps or len(progress.steps) < MAX_SUBAGENTS else ""
    progress.steps[name] = number = progress.steps.get(name, 0) + 1
    progress.codes |= action.action_type in _CODING
    has_folder = isinstance(action.context, dict) and "cwd" in action.context
    if progress.work is None and (has_folder or progress.codes or (effects and effects.writes)):
        progress.work = Work()
    if progress.work is None or effects is None:
        return Deed(number)
    deed = deed_of(effects, number)
    deed.runs_code |= _RUNS_A_CELL.search(action.tool or "") is not None
    note_edits_of_tests(progress.work, deed, effects)
    return deed


def _delegates(action: Action) -> bool:
    """Whether it hands work, and not only a search, to a subagent."""
    if (action.tool or "").lower() not in _DELEGATING or action.error is not None:
        return False
    arguments = action.input.get("arguments") if isinstance(action.input, dict) else None
    return not (isinstance(arguments, dict) and arguments.get("subagent_type") in ("Explore", "Plan"))


def _told(progress: Progress, text: str, at: Mark, *, interrupted: bool) -> None:
    progress.talks, progress.told_at = True, max(progress.told_at or at, at)
    if progress.ending is None or progress.ending < at:  # whoever speaks while the agent is at work cuts in
        progress.interrupted = interrupted or (progress.ending is not None and progress.closing is None)
    if not interrupted:
        _asked(progress, text, at)


def _asked(progress: Progress, text: str, at: Mark) -> None:
    if progress.request != "change" and (request := request_in(text)):
        progress.request, progress.asked_at = request, progress.asked_at or at


def _note_the_ending(progress: Progress, action: Action, at: Mark) -> None:
    task = action.context.get("task") if isinstance(action.context, dict) else None
    if isinstance(task, str) and progress.request is None:
        _asked(progress, task, at)
    is_wrapper = action.action_type not in (*_CODING, *_SPOKEN) and not action.tool
    if is_wrapper or (progress.ending and progress.ending > at):
        return
    said = _said_to_the_user(action)
    is_silent = action.action_type in _SPOKEN and not said
    if is_silent and action.action_type == "llm_call" and progress.closing is not None:
        return  # only the tokens of a reply that is recorded by itself
    progress.replies |= action.action_type == "message"
    progress.talks |= progress.replies
    progress.waits = _WAITS.search(action.tool or "") is not None
    progress.ending, progress.lacks_content = at, is_silent
    progress.interrupted &= action.action_type not in _SPOKEN and action.error is not None
    progress.closing = None if said is None or is_silent else prose_of(said)
    if said and not progress.codes and (action.action_type == "message" or progress.errands.shown):
        _claimed(progress.errands, said, at)


def _said_to_the_user(action: Action) -> str | None:
    """Empty for a call that hands the work over without a word."""
    if action.action_type in _SPOKEN:
        return _words_in(action.input if action.action_type == "message" else action.output)
    given = action.input if isinstance(action.input, dict) else {}
    if action.tool and _HANDS_OVER.search(action.tool):
        return (
            _words_in(given.get("arguments")) or (action.tool == "finish" and _words_in(action.output)) or ""
        )
    return "" if action.action_type == "shell" and _SUBMITS.search(str(given.get("command"))[:200]) else None


def _words_in(value: Any) -> str | None:
    if isinstance(value, dict):
        return next((value[name] for name in _WORDS if isinstance(value.get(name), str)), None)
    return value if isinstance(value, str) else None


def _output_of(action: Action) -> str | None:
    output = action.output
    if isinstance(output, dict):
        texts = [
            output[name]
            for name in ("text", "output", "stdout", "stderr")
            if isinstance(output.get(name), str)
        ]
        output = "\n".join(texts) if texts else dump_json(output)
    return action.error if output is None else str(output) or action.error or ""


def _called(done: Errands, tool: str, at: Mark, result: str, *, failed: bool) -> None:
    failed, tool = failed or errands.was_turned_down(result), tool[:100]
    done.shown = sorted({*done.shown, "call", *(() if failed else errands.errands_shown(result))})
    if errands.only_looks(tool) or _HANDS_OVER.search(tool):
        return
    remember(done.calls, tool, Called(at, failed), MAX_TOOLS)
    if not failed:
        if tool not in done.succeeded:
            push(done.succeeded, tool, MAX_TOOLS)
        done.unfounded = [claim for claim in done.unfounded if not errands.can_do(tool, claim.subject)]


def _claimed(done: Errands, text: str, at: Mark) -> None:
    for errand, sentence in errands.claims_in(text):
        is_shown = errand in done.shown and not failed_call(done, errand)
        if not is_shown and (
            failed_call(done, errand) or not any(errands.can_do(t, errand) for t in done.succeeded)
        ):
            push(done.unfounded, Noted(at, errand, quote(sentence)), MAX_NOTED)


def failed_call(done: Errands, errand: str) -> tuple[str, Called] | None:
    """The latest call that could have done the errand, if it failed."""
    able = [(tool, call) for tool, call in done.calls.items() if errands.can_do(tool, errand)]
    able = [(tool, call) for tool, call in able if errands.is_named_for(tool, errand)] or able
    return able[-1] if able and able[-1][1].failed else None
