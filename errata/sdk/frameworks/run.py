"""One run of an agent, whichever framework drives it."""

import os
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import UTC, datetime
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from errata.schemas.loose_json import Record, present
from errata.sdk.frameworks.spans import mark_current
from errata.sdk.running import Blocked, RunningAction, running_id
from errata.sdk.session import session_fields
from errata.sdk.values import as_output, as_text, described

if TYPE_CHECKING:
    from errata.schemas.answers import Decision
    from errata.sdk.client import Errata

running_call: ContextVar["ToolCall | None"] = ContextVar("errata_running_call", default=None)


class Message(NamedTuple):
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    content: str


class Run:
    """Its session is the enclosing `session` block's, else the framework's conversation, else its own.

    A run that a tool starts is a subagent's: its prompt is not the user's word.
    """

    def __init__(self, client: "Errata", conversation_id: object = None, **fields: Any) -> None:
        self.client = client
        self.fields = present(fields) | (session_fields.get() or {})
        outer, own_id = client._session_id(), os.urandom(16).hex()
        self._ends_session = not outer
        self._is_named = bool(outer or conversation_id)
        self._instructions: set[Message] | None = None
        self._whole_session: str = str(outer or conversation_id or own_id)
        self.fields["session_id"] = self._whole_session
        if (caller := running_call.get()) and outer == caller.run.fields["session_id"]:
            self._whole_session = caller.run._whole_session
            self.fields |= {"session_id": f"{self._whole_session}/{own_id}", "tags": ["subagent"]}

    def opens_with(self, conversation: Sequence[Message]) -> None:
        """Only the user's turns after the last reply are new. Earlier runs recorded the others."""
        past = max(
            (n for n, said in enumerate(conversation, 1) if said.role in ("assistant", "tool")), default=0
        )
        if past and not self._is_named:
            self.complain(
                "A run goes on with an earlier conversation, whose calls Errata's policies can't see. "
                "Put each of its runs in `with errata.session(conversation_id)`."
            )
        for said in conversation[past:]:
            if said.role == "user":
                self.client.told(said.content, **self.fields)

    def asks_model(self, prompt: Sequence[Message], model: object) -> "ModelCall":
        """A run's first prompt is kept whole. Later ones repeat it and the run's own actions."""
        instructions = {said for said in prompt if said.role == "system"}
        known, self._instructions = self._instructions, instructions | (self._instructions or set())
        new = [said._asdict() for said in prompt if known is None or said in instructions - known]
        return ModelCall(self, {"messages": new, "earlier_messages": len(prompt) - len(new)}, model)

    def ends(self, answer: Any = None) -> None:
        if answer not in (None, ""):
            self.client.record("message", {"text": as_text(answer)}, **self.fields)
        if self._ends_session:
            self.client._end(self.fields["session_id"])

    def complain(self, message: str, *details: object) -> None:
        self.client._channel.outbox.complain(message, *details)


class ModelCall:
    """No `with` block, since some frameworks report its start and its end from different tasks."""

    def __init__(self, run: Run, prompt: Record, model: object) -> None:
        self._run, self._prompt, self._model = run, prompt, model
        self._time, self._started = datetime.now(UTC).astimezone(), perf_counter()
        self._unmark = mark_current("llm_call", and_below=True)

    def replied(self, text: str, usage: Record, model: object = None) -> None:
        self._model = model or self._model
        self._record(output={"text": text}, usage=usage or None)

    def failed(self, error: BaseException) -> None:
        self._record(error=described(error))

    def _record(self, **outcome: Any) -> None:
        self._unmark()
        if isinstance(self._model, str):
            self._run.fields["model"] = self._model
        took = {"processing_time_ms": (perf_counter() - self._started) * 1000}
        fields = self._run.fields | outcome | {"timestamp": self._time, "resource_usage": took}
        self._run.client.record("llm_call", self._prompt, **fields)


class ToolCall(RunningAction):
    """Entering it asks the gate, and may raise `Blocked`. What the tool itself records joins the session."""

    def __init__(
        self,
        run: Run,
        tool: str,
        arguments: Any,
        *,
        pauses: tuple[type[BaseException], ...] = (),
        hand_overs: tuple[type[BaseException], ...] = (),
    ) -> None:
        row = run.client._row("tool_call", {"tool": tool, "arguments": arguments}, run.fields)
        super().__init__(run.client._channel, row, gate=True)
        self.run, self._tool = run, tool
        self._pauses, self._hand_overs = pauses, hand_overs
        mark_current("tool", named=tool)

    def is_running(self, tool: str) -> bool:
        """As opposed to some other action inside it."""
        return tool == self._tool and running_id.get() == self.action_id

    def returned(self, result: Any) -> str | None:
        """Gives the warning, if there is one, that the model should read after the result."""
        self.output = as_output("" if result is None else result)
        guidance = self.decision.guidance if self.decision is not None and self.decision.enforced else None
        return guidance and f"This call ran, with a warning. {guidance}"

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        running_call.set(self._outer[0])
        session_fields.set(self._outer[1])
        if isinstance(error, self._pauses):
            self.paused()
        is_failure = not isinstance(error, self._pauses + self._hand_overs)
        super().__exit__(kind, error if is_failure else None, traceback)

    def paused(self) -> None:
        """It starts again when resumed, perhaps in another process. No policy may count this try as done."""
        self.update(consent_state={"required": True, "blocked": True})

    def _begin(self, decision: "Decision | None") -> Self:
        super()._begin(decision)
        self._outer = running_call.get(), session_fields.get()
        running_call.set(self)
        session_fields.set(self.run.fields)
        return self


def refusal(blocked: Blocked) -> str:
    """What the model reads in place of the tool's result."""
    return f"This call was blocked. {blocked}"


def followed_by(result: Any, warning: Any) -> Any:
    """A list is left one, since it may hold images."""
    if isinstance(result, str):
        return f"{result}\n\n{warning}"
    return [*result, warning] if isinstance(result, list) else [result, warning]
