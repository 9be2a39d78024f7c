"""Corrections as training data, in the JSON Lines that TRL reads, and as a regression set."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from errata.schemas.events.actions import Action
from errata.schemas.events.findings import Correction, standing_correction
from errata.schemas.jsons import dump_json, merge_patch
from errata.streams.store import Store

Message = dict[str, str]


class Corrected(NamedTuple):
    action: Action
    correction: Correction

    @property
    def right(self) -> Any:
        return merge_patch(self.action.output, self.correction.output)


def corrected_actions(store: Store, *, agent: str | None, with_auditor: bool) -> Iterator[Corrected]:
    """Each action once, with the correction that holds, unless that changes nothing."""
    by_action: dict[str, list[Correction]] = {}
    for _, event in store.scan(Correction, agent=agent):
        by_action.setdefault(event.action_id, []).append(event)
    for action_id, corrections in sorted(by_action.items()):
        action, correction = store.action(action_id), standing_correction(corrections)
        if action and correction and (with_auditor or correction.corrected_by != "auditor"):
            case = Corrected(action, correction)
            if _reply(case.right) != _reply(action.output):
                yield case


def chat(case: Corrected) -> dict[str, Any]:
    return {"messages": _prompt(case.action) + _reply(case.right)}


def preference(case: Corrected) -> dict[str, Any]:
    return {
        "prompt": _prompt(case.action),
        "chosen": _reply(case.right),
        "rejected": _reply(case.action.output),
    }


def regression(case: Corrected) -> dict[str, Any]:
    action = case.action
    fields = action.model_dump(include={"action_id", "agent", "action_type", "session_id", "input", "output"})
    return {**fields, "timestamp": action.local_time.isoformat(), "expected": case.correction.output}


SHAPES: dict[str, Callable[[Corrected], dict[str, Any]]] = {
    "chat": chat,
    "preference": preference,
    "regression": regression,
}


def _prompt(action: Action) -> list[Message]:
    messages = action.input.get("messages") if isinstance(action.input, dict) else None
    if isinstance(messages, list) and messages and all(isinstance(m, dict) and "role" in m for m in messages):
        return [{"role": str(m["role"]), "content": _content(m.get("content") or "")} for m in messages]
    return [{"role": "user", "content": _content(action.input)}]


def _reply(output: Any) -> list[Message]:
    """Without the confidence, which belonged to the wrong answer."""
    answer = {k: v for k, v in output.items() if k != "confidence"} if isinstance(output, dict) else output
    return [{"role": "assistant", "content": _content(answer)}]


def _content(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1 and isinstance(only := next(iter(value.values())), str):
        return only
    return value if isinstance(value, str) else dump_json(value)
