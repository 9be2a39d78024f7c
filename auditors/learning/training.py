"""Corrections as training data, in the JSON Lines that TRL reads, and as a regression set."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from errata.auditors.learning.calls import answer_of, tool_of
from errata.schemas.events.actions import Action
from errata.schemas.events.findings import Correction, standing_correction
from errata.schemas.jsons import dump_json, merge_patch
from errata.streams.store import Store

Message = dict[str, Any]


class Corrected(NamedTuple):
    action: Action
    correction: Correction

    @property
    def right(self) -> Any:
        return merge_patch(self.wrong, self.correction.output)

    @property
    def wrong(self) -> Any:
        return answer_of(self.action, self.correction.output)

    @property
    def is_of_call(self) -> bool:
        """Whether a tool's arguments were corrected. The call is then the reply, and its task the prompt."""
        return self.wrong is not self.action.output

    def prompt(self) -> list[Message]:
        context = self.action.context
        task = context.get("task") if self.is_of_call and isinstance(context, dict) else None
        return [{"role": "user", "content": _content(task)}] if task else _prompt(self.action)

    def reply(self, answer: Any) -> list[Message]:
        if not self.is_of_call:
            return _reply(answer)
        function = {"name": tool_of(self.action), "arguments": answer.get("arguments")}
        return _reply({"tool_calls": [{"type": "function", "function": function}]})


def corrected_actions(store: Store, *, agent: str | None, with_auditor: bool) -> Iterator[Corrected]:
    """Each action once, with the correction that holds, unless that changes nothing."""
    by_action: dict[str, list[Correction]] = {}
    for _, event in store.scan(Correction, agent=agent):
        by_action.setdefault(event.action_id, []).append(event)
    for action_id, corrections in sorted(by_action.items()):
        action, correction = store.action(action_id), standing_correction(corrections)
        if action and correction and (with_auditor or correction.corrected_by != "auditor"):
            case = Corrected(action, correction)
            if case.reply(case.right) != case.reply(case.wrong):
                yield case


def chat(case: Corrected) -> dict[str, Any]:
    return {"messages": case.prompt() + case.reply(case.right), **_tools(case.action)}


def preference(case: Corrected) -> dict[str, Any]:
    return {
        "prompt": case.prompt(),
        "chosen": case.reply(case.right),
        "rejected": case.reply(case.wrong),
        **_tools(case.action),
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
        return [turn for message in messages for turn in _turns(message)]
    return [{"role": "user", "content": _content(action.input)}]


def _turns(message: Message) -> Iterator[Message]:
    """With its tool calls. Anthropic's blocks for calls and results become OpenAI's, which TRL reads."""
    content, calls = message.get("content") or "", message.get("tool_calls") or []
    uses, results = _blocks(content, "tool_use"), _blocks(content, "tool_result")
    for result in results:
        said = _content(result.get("content") or "")
        yield {"role": "tool", "content": said, "tool_call_id": result.get("tool_use_id")}
    if uses or results:
        content = "\n".join(str(block.get("text")) for block in _blocks(content, "text"))
        calls = [
            {
                "id": use.get("id"),
                "type": "function",
                "function": {"name": use.get("name"), "arguments": use.get("input")},
            }
            for use in uses
        ]
    if content or calls or not results:
        links = {
            name: message[name] for name in ("tool_call_id", "name", "function_call") if message.get(name)
        }
        yield {"role": str(message["role"]), "content": _content(content), **links} | (
            {"tool_calls": calls} if calls else {}
        )


def _blocks(content: Any, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _tools(action: Action) -> dict[str, Any]:
    tools = (
        action.input.get("tools") if isinstance(action.input, dict) and "messages" in action.input else None
    )
    return {"tools": tools} if tools else {}


def _reply(output: Any) -> list[Message]:
    """Without the confidence, which belonged to the wrong answer."""
    answer = {k: v for k, v in output.items() if k != "confidence"} if isinstance(output, dict) else output
    if isinstance(answer, dict) and answer.get("tool_calls"):
        said = answer.get("content") or answer.get("text")
        return list(_turns({"role": "assistant", "content": said, "tool_calls": answer["tool_calls"]}))
    return [{"role": "assistant", "content": _content(answer)}]


def _content(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1 and isinstance(only := next(iter(value.values())), str):
        return only
    return value if isinstance(value, str) else dump_json(value)
