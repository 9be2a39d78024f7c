"""An agent's sessions with their outcomes, from the store."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from errata.processors.sessions.errands import only_looks
from errata.processors.sessions.scribe import args_of
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import SESSION, Resolution, Review
from errata.schemas.events.sessions import SessionOutcome
from errata.schemas.jsons import digest
from errata.streams.store import Store

MAX_SESSIONS = 1_000
"""Of one agent, the latest are learned from."""
MAX_ACTIONS = 500

_IDENTIFIER = re.compile(r"\S{4,80}")


class Labelled(NamedTuple):
    session_id: str
    actions: Sequence[Action]
    failed: bool


def standing_outcomes(store: Store) -> dict[tuple[str, str], bool]:
    """Success by agent and session, oldest first."""
    said = [(o.time, (o.agent, o.session_id), o.success) for o in store.events(SessionOutcome)]
    for review in store.events(Review):
        if review.reason == SESSION and review.session_id:
            answers = store.events(Resolution, action_id=review.action_id)
            said += [(answer.time, (review.agent, review.session_id), answer.correct) for answer in answers]
    latest = {key: success for _, key, success in sorted(said, key=lambda each: each[0])}
    return {key: success for key, success in latest.items() if success is not None}


def actions_of(store: Store, agent: str, session_id: str) -> list[Action]:
    """Its first actions, each once, in order. Prompts are left out, since each repeats the history."""
    found: dict[str, Action] = {}
    for _, action in store.scan(Action, session_id=session_id, agent=agent):
        if len(found) == MAX_ACTIONS and action.action_id not in found:
            break
        if action.phase == "completed" or action.action_id not in found:
            has_prompt = action.action_type == "llm_call"
            found[action.action_id] = action.model_copy(update={"input": None}) if has_prompt else action
    return sorted(found.values(), key=lambda action: action.time)


def labelled_sessions(store: Store, outcomes: dict[tuple[str, str], bool], agent: str) -> Iterator[Labelled]:
    own = [(session_id, success) for (name, session_id), success in outcomes.items() if name == agent]
    for session_id, success in own[-MAX_SESSIONS:]:
        if actions := actions_of(store, agent, session_id):
            yield Labelled(session_id, actions, not success)


def names_of(actions: Sequence[Action]) -> list[str]:
    """What repeats of its request would share: people word one anew, but name the same account or order."""
    said = [text_of(action).lower() for action in actions if action.action_type == "user_message"]
    arguments = (args_of(action) for action in actions if action.tool and only_looks(action.tool))
    keys = (
        str(value).lower()
        for args in arguments
        if isinstance(args, dict) and len(args) == 1
        for value in args.values()
    )
    named = [key for key in keys if _IDENTIFIER.fullmatch(key) and any(key in text for text in said)]
    task = next(
        (a.context["task"] for a in actions if isinstance(a.context, dict) and "task" in a.context), None
    )
    return named or [digest(said[:1] or task or actions[0].session_id)]


def requests_of(sessions: Sequence[list[str]]) -> list[str]:
    """From each session's `names_of`, a name for its request, so that no test has repeats on both sides."""
    merged: dict[str, str] = {}

    def root(name: str) -> str:
        while name in merged:
            name = merged[name]
        return name

    for names in sessions:
        first, *others = sorted(set(map(root, names)))
        merged |= dict.fromkeys(others, first)
    return [root(names[0]) for names in sessions]


def text_of(action: Action) -> str:
    text = action.input.get("text") if isinstance(action.input, dict) else action.input
    return text if isinstance(text, str) else ""
