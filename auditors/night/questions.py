"""Turning an action into a question for a judge, and the judge's opinion into a verdict."""

import re
from collections.abc import Collection
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from errata.auditors.dossier import Dossier
from errata.auditors.judge import Case, Judge, Opinion, Step
from errata.auditors.llm.text import clip, plain
from errata.auditors.memory.casebook import Casebook, Labelled
from errata.auditors.memory.judge import MEMORY, MemoryJudge
from errata.auditors.tasks import Task
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Outcome, Verdict
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Flag
from errata.schemas.events.sessions import SessionJudgement
from errata.streams.home import Home

MAX_SESSION_STEPS = 500
MAX_STEPS_BEFORE = 50
MAX_SESSION_BYTES = 4 * 2**20
"""Of a larger session, each step gets an equal share of this, and keeps its start and end."""
MAX_REASON_CHARS = 2000
OUTCOMES: dict[str, Outcome] = {"right": "agree", "wrong": "disagree", "unsure": "unsure"}

_SESSIONS_IN_MEMORY = 32
_SIZES_IN_MEMORY = 4096
_MIN_STEP_CHARS = 200


class Questions:
    def __init__(self, home: Home, casebook: Casebook, memory: MemoryJudge | None) -> None:
        self._home = home
        self._settings = home.settings.audit
        self._casebook = casebook
        self._memory = memory
        self._policies = {name: _read_policy(home, name) for name in self._settings.agents}
        self._labels = cache(casebook.labels)
        self.session = lru_cache(_SESSIONS_IN_MEMORY)(self._load_session)
        self.findings = lru_cache(_SIZES_IN_MEMORY)(self._load_findings)
        self._session_size = lru_cache(_SIZES_IN_MEMORY)(home.store.session_size)

    def bare(self, dossier: Dossier) -> Case:
        """The action alone, for judges that look up the rest themselves."""
        return self._case(dossier)

    def session_bytes(self, session_id: str | None) -> int:
        """The most that a session adds to a case."""
        return min(self._session_size(session_id)[1], MAX_SESSION_BYTES) if session_id else 0

    def full_cases(self, dossiers: Collection[Dossier]) -> list[Case]:
        """In the order given, but built so that each agent's memory and each session is loaded once."""
        if self._memory:
            actions = (dossier.action for dossier in dossiers)
            self._memory.prepare([(Task.of(action), self._casebook.text(action)) for action in actions])
        grouped = sorted(
            dossiers, key=lambda dossier: (dossier.action.agent, dossier.action.session_id or "")
        )
        cases = {dossier.action.action_id: self.full(dossier) for dossier in grouped}
        return [cases[dossier.action.action_id] for dossier in dossiers]

    def full(self, dossier: Dossier) -> Case:
        action = dossier.action
        labelled, text = self._casebook.labelled(action), self._casebook.text(action)
        choices = self._shortlist(dossier, labelled) if labelled else ()
        similar = (
            self._memory.similar(Task.of(action), action.action_id, text, choices) if self._memory else []
        )
        session = self.session(action.session_id) if action.session_id else []
        place = next((i for i, step in enumerate(session) if step.action_id == action.action_id), 0)
        return self._case(
            dossier,
            choices=choices,
            policy=self._policies.get(action.agent, ""),
            task=_task_of([*session[:place], action]),
            similar=tuple(example for example in similar if not choices or example.answer in choices),
            session=tuple(map(_step, session[max(0, place - MAX_STEPS_BEFORE) : place])),
        )

    def whole_session(self, session_id: str) -> Case:
        actions = self.session(session_id)[:MAX_SESSION_STEPS]  # the first mistake is what is sought
        policies = (self._policies.get(agent) for agent in dict.fromkeys(a.agent for a in actions))
        return Case(
            session_id,
            "session",
            actions[-1].agent,
            _step(actions[-1]),
            policy="\n\n".join(dict.fromkeys(filter(None, policies))),
            task=_task_of(actions),
            session=tuple(map(_step, actions)),
            findings=self.findings(session_id),
        )

    def _load_findings(self, session_id: str) -> tuple[str, ...]:
        latest = {
            each.agent: each for each in self._home.store.events(SessionJudgement, session_id=session_id)
        }
        return tuple(f"{f.rule}: {f.message}" for judgement in latest.values() for f in judgement.findings)

    def verdict(self, dossier: Dossier, judge: Judge, tier: int, opinion: Opinion, now: datetime) -> Verdict:
        action = dossier.action
        earlier = dossier.verdict(tier, None if tier else judge.name)
        attempt = earlier.attempt + 1 if earlier else 1
        return Verdict(
            id=derived_id(action.id, "verdict", tier or judge.name, attempt),
            time=now,
            origin=action.origin,
            cause=action.id,
            made_by=opinion.version or judge.version,
            action_id=action.action_id,
            agent=action.agent,
            session_id=action.session_id,
            judge=opinion.judge or judge.name,
            tier=tier,
            attempt=attempt,
            stated_confidence=opinion.confidence,
            reason=opinion.reason[:MAX_REASON_CHARS],
            advice=opinion.advice[:MAX_REASON_CHARS],
            evidence=list(opinion.evidence),
            agreement=opinion.agreement,
            tokens=opinion.tokens,
            duration_ms=opinion.duration_ms,
            **self._finding(action, opinion),
        )

    def _finding(self, action: Action, opinion: Opinion) -> dict[str, Any]:
        case, label = self._casebook.labelled(action), opinion.label
        if case and label and opinion.stance == "label":
            chances = opinion.probabilities
            likeliest = sorted(chances, key=lambda name: -chances[name])[: self._settings.max_choices]
            return {
                "outcome": "agree" if label == case.label else "disagree",
                "label": label,
                "probabilities": {
                    name: chances[name] for name in (*likeliest, case.label) if name in chances
                },
                "output": None if label == case.label else case.form.patch(label, action.output),
            }
        text, output = opinion.corrected_text, action.output
        patch = None
        if opinion.stance == "wrong" and text and action.action_type == "answer":
            patch = {"text": text} if isinstance(output, dict) else text
        return {"outcome": OUTCOMES.get(opinion.stance, "not_evaluated"), "output": patch}

    def _case(self, dossier: Dossier, **details: Any) -> Case:
        action = dossier.action
        if case := self._casebook.labelled(action):
            blind = Step(action.action_id, action.action_type, action.input, agent=action.agent)
            return Case(action.action_id, "classification", action.agent, blind, case.text, **details)
        flags = tuple(dict.fromkeys(flag.rule for flag in dossier.all(Flag)))
        is_answer = action.action_type == "answer"
        return Case(
            action.action_id,
            "answer" if is_answer else "step",
            action.agent,
            _step(action),
            flags=flags,
            **details,
        )

    def _shortlist(self, dossier: Dossier, case: Labelled) -> tuple[str, ...]:
        """The agent's label and the likeliest others, in an order that gives nothing away."""
        remembered = dossier.verdict(0, MEMORY)
        chances, words = (
            remembered.probabilities if remembered else {},
            _words(case.text) | _words(case.label),
        )
        ranked = sorted(
            self._labels(Task.of(dossier.action)),
            key=lambda label: (label != case.label, -chances.get(label, 0), -len(words & _words(label))),
        )
        own = [] if case.form.choices else [case.label]  # a label outside the declared ones is no choice
        return tuple(sorted(list(dict.fromkeys(own + ranked))[: self._settings.max_choices]))

    def _load_session(self, session_id: str) -> list[Action]:
        latest: dict[str, Action] = {}
        steps, size_bytes = self._session_size(session_id)
        share = (
            max(MAX_SESSION_BYTES // (2 * steps), _MIN_STEP_CHARS) if size_bytes > MAX_SESSION_BYTES else 0
        )
        for _, action in self._home.store.scan(Action, session_id=session_id):
            if action.phase == "completed" or action.action_id not in latest:
                latest[action.action_id] = _abridged(action, share) if share else action
        return sorted(latest.values(), key=lambda action: action.time)


def _step(action: Action) -> Step:
    return Step(action.action_id, action.action_type, action.input, action.output, action.error, action.agent)


def _abridged(action: Action, max_chars: int) -> Action:
    def fitted(value: Any) -> Any:
        text = plain(value)
        return value if len(text) <= max_chars else clip(text, max_chars)

    shown = {"input": fitted(action.input), "output": fitted(action.output), "error": fitted(action.error)}
    rest: dict[str, Any] = {
        "context": {"task": fitted(_task_of([action]))},
        "reasoning_trace": [],
        "extra": None,
    }
    return action.model_copy(update=shown | rest)


def _task_of(actions: list[Action]) -> str:
    contexts = (action.context for action in reversed(actions) if isinstance(action.context, dict))
    return next((str(context["task"]) for context in contexts if context.get("task")), "")


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]+", text.lower())}


def _read_policy(home: Home, agent: str) -> str:
    path = home.settings.audit.agents[agent].policy
    try:
        return path.read_text(encoding="utf-8-sig") if path else ""
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ErrataError(f"Can't read {path} (audit.agents.{agent}.policy): {cause}.") from error
