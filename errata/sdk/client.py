"""The SDK's client."""

import os
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, overload

from errata.schemas.errors import ErrataError, Unavailable
from errata.sdk.frameworks.run import running_call
from errata.sdk.running import AlreadyRecorded, RunningAction, running_id
from errata.sdk.session import Session, session_fields
from errata.sdk.tracking import name_of, tracked

if TYPE_CHECKING:
    from errata.schemas.answers import CorrectionPage, Decision
    from errata.schemas.events.findings import Correction
    from errata.sdk.outbox import Stats

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_POLL_S = 1


class Errata:
    """One agent's client. Share it between threads, tasks and forked processes.

    It reports to the server at `url`, to the brokers in `kafka`, or else to the embedded log in `home`,
    each of which can also come from the environment or the settings file. Any other keyword, such as
    `version`, is a field of every action. Bad settings raise here; recording never raises and never waits.
    """

    def __init__(
        self,
        agent: str,
        *,
        url: str | None = None,
        token: str | None = None,
        kafka: str | None = None,
        home: str | Path | None = None,
        config: str | Path | None = None,
        **fields: Any,
    ) -> None:
        from errata.sdk.channel import Channel
        from errata.sdk.destination import folder_for, settings_for

        if not (isinstance(agent, str) and agent.strip()):
            raise ErrataError(f"The first argument is the agent's name, such as 'router', and not {agent!r}.")
        self.agent = agent.strip()  # as it is stored, or no correction would be found under it
        self._fields = {"agent": self.agent, **fields}
        self._channel = Channel(folder_for(home), settings_for(config, url, kafka), token)

    def record(self, action_type: str, input: Any = None, output: Any = None, **fields: Any) -> str:
        """Report an action that is done, and return its id."""
        row = self._row(action_type, input, fields)
        row["output"] = output
        self._channel.send(row)
        return cast(str, row["action_id"])

    def action(
        self, action_type: str, input: Any = None, *, gate: bool = False, **fields: Any
    ) -> RunningAction:
        """For `with` or `async with`. With `gate` it asks first, and may raise `Blocked`."""
        return RunningAction(self._channel, self._row(action_type, input, fields), gate)

    @overload
    def track(self, action_type: F, /) -> F: ...
    @overload
    def track(
        self,
        action_type: str = ...,
        /,
        *,
        gate: bool = ...,
        leave_out: str | Collection[str] = ...,
        **fields: Any,
    ) -> Callable[[F], F]: ...
    def track(
        self,
        action_type: Any = "tool_call",
        /,
        *,
        gate: bool = False,
        leave_out: str | Collection[str] = (),
        **fields: Any,
    ) -> Any:
        """A decorator: the arguments are the input, by name, and the result is the output.

        A framework's context is no part of the input, and nor are the arguments named in `leave_out`.
        """
        if callable(action_type):
            return self.track(gate=gate, leave_out=leave_out, **fields)(action_type)

        def decorate(function: Any) -> Any:
            tool = name_of(function)

            def begin(arguments: Any) -> RunningAction:
                if action_type != "tool_call":
                    return self.action(action_type, arguments, gate=gate, **fields)
                if (call := running_call.get()) and call.is_running(tool):
                    return AlreadyRecorded(self._channel, {"action_id": call.action_id}, gate=False)
                return self.action(action_type, {"tool": tool, "arguments": arguments}, gate=gate, **fields)

            return tracked(function, begin, [leave_out] if isinstance(leave_out, str) else leave_out)

        return decorate

    def openai_agents(self, agent: T) -> T:
        """Record and gate this agent of the OpenAI Agents SDK, and those it calls on. It is given back."""
        from errata.sdk.frameworks.openai_agents import watch

        watch(self, agent)
        return agent

    def pydantic_ai(self) -> Any:
        """A capability that records and gates the Pydantic AI agent that has it."""
        from errata.sdk.frameworks.pydantic_ai import ErrataCapability

        return ErrataCapability(self)

    def langchain(self, graph: T) -> T:
        """Record and gate what `create_agent` or a LangGraph graph's `compile` gave. It is given back."""
        from errata.sdk.frameworks.langchain import watch

        watch(self, graph)
        return graph

    def session(
        self,
        session_id: str | None = None,
        *,
        task: str | None = None,
        cwd: str | Path | None = None,
        **fields: Any,
    ) -> Session:
        """Actions in the block, in this thread or task and by any client, share a session and `fields`."""
        context = {name: str(value) for name, value in {"task": task, "cwd": cwd}.items() if value}
        return Session(
            session_id or _new_id(), _layered({"context": context} if context else {}, fields), self._end
        )

    def check(self, action_type: str, input: Any = None, **fields: Any) -> "Decision":
        """Ask the gate before acting, then `record` under the decision's `action_id`. It never raises."""
        return self._channel.check(self._row(action_type, input, fields))

    def check_stop(self, message: str | None = None) -> "Decision":
        """Record the closing `message`, and ask whether the session may end on it. It never raises.

        If not, give the agent the decision's `guidance`. The same evidence never sends it back twice.
        """
        if message is not None:
            self.record("message", {"text": message})
        return self._channel.check_stop(self.agent, str(self._session_id() or ""))

    def told(self, text: str, **fields: Any) -> str:
        """Record what the user said."""
        return self.record("user_message", {"text": text}, **fields)

    def outcome(self, success: bool, *, session_id: str | None = None, comment: str | None = None) -> None:
        """Say how a session went, by default the present one. The latest word stands."""
        self._channel.send(
            {
                "agent": self.agent,
                "outcome_of": session_id or self._session_id() or "",
                "timestamp": datetime.now(UTC),
            }
            | {"success": success, "comment": comment}
        )

    def feedback(
        self,
        action_id: str,
        *,
        correct: bool | None = None,
        expected: Any = None,
        comment: str | None = None,
        **fields: Any,
    ) -> None:
        """Pass on a user's word. `expected` holds the right values of the output's wrong fields."""
        session = session_fields.get() or {}
        self._channel.send(
            {"agent": self.agent, "session_id": session.get("session_id"), "user_id": session.get("user_id")}
            | {"feedback_on": action_id, "feedback_id": _new_id(), "timestamp": datetime.now(UTC)}
            | {"correct": correct, "expected": expected, "comment": comment, **fields}
        )

    def corrections(self, after: str | None = None, *, follow: bool = False) -> "Corrections":
        """This agent's corrections, for `for` or `async for`. With `follow`, it waits for more for ever."""
        return Corrections(lambda at: self._channel.destination.corrections(at, self.agent), after, follow)

    def briefing(self, task: str, *, user_id: str | None = None) -> str:
        """The lessons that bear on a task, for the agent's prompt. Empty if there are none, or no answer.

        It quotes no user's cases but those of `user_id`, which by default is the session's or the client's.
        """
        user = (self._fields | (session_fields.get() or {})).get("user_id") if user_id is None else user_id
        try:
            return self._channel.destination.briefing(task, self.agent, None if user is None else str(user))
        except Exception as error:
            self._channel.outbox.complain("Errata has no briefing to give: %s", error)
            return ""

    def flush(self, timeout_s: float = 10) -> bool:
        """Wait until the log has all that was recorded. If time runs out, False; the rest is spooled."""
        return self._channel.outbox.flush(timeout_s)

    async def acheck(self, action_type: str, input: Any = None, **fields: Any) -> "Decision":
        return cast("Decision", await _in_thread(self.check, action_type, input, **fields))

    async def acheck_stop(self, message: str | None = None) -> "Decision":
        return cast("Decision", await _in_thread(self.check_stop, message))

    async def abriefing(self, task: str, *, user_id: str | None = None) -> str:
        return cast(str, await _in_thread(self.briefing, task, user_id=user_id))

    async def aflush(self, timeout_s: float = 10) -> bool:
        return cast(bool, await _in_thread(self.flush, timeout_s))

    @property
    def stats(self) -> "Stats":
        return replace(self._channel.outbox.stats)

    def close(self) -> None:
        """Spool what is in memory and wait a little for its delivery. Exit does this by itself."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await _in_thread(self.close)

    def _session_id(self) -> Any:
        return (self._fields | (session_fields.get() or {})).get("session_id")

    def _end(self, session_id: str) -> None:
        self._channel.send({"agent": self.agent, "end_of": session_id, "timestamp": datetime.now(UTC)})

    def _row(self, action_type: str, input: Any, fields: dict[str, Any]) -> dict[str, Any]:
        row = {
            "timestamp": datetime.now(UTC).astimezone(),  # with its offset, from which "yesterday" is counted
            "action_type": action_type,
            "input": input,
            "parent_id": running_id.get(),
            **_layered(self._fields, session_fields.get() or {}, fields),
        }
        row["action_id"] = row.get("action_id") or _new_id()
        return row


class Corrections:
    """Each action's corrections come in order. One may come twice, with the same `id`."""

    def __init__(
        self, read: Callable[[str | None], "CorrectionPage"], after: str | None, follow: bool
    ) -> None:
        self.cursor = after
        """Keep it, and pass it as `after` to go on. It never moves past a correction not yet handed out."""
        self._read = read
        self._follow = follow

    def __iter__(self) -> Iterator["Correction"]:
        while (page := self._next_page()) or self._follow:
            if page:
                yield from page.corrections
                self.cursor = page.cursor
            else:
                time.sleep(_POLL_S)

    async def __aiter__(self) -> AsyncIterator["Correction"]:
        from asyncio import sleep

        while (page := await _in_thread(self._next_page)) or self._follow:
            if page:
                for correction in page.corrections:
                    yield correction
                self.cursor = page.cursor
            else:
                await sleep(_POLL_S)

    def _next_page(self) -> "CorrectionPage | None":
        try:
            page = self._read(self.cursor)
        except Unavailable:
            if self._follow:
                return None
            raise
        if page.corrections:
            return page
        self.cursor = page.cursor
        return None


def _layered(*layers: dict[str, Any]) -> dict[str, Any]:
    """Later fields win, but contexts add up, or one of the caller's own would hide `cwd` from the gate."""
    fields: dict[str, Any] = {}
    for layer in layers:
        outer, inner = fields.get("context"), layer.get("context")
        fields |= layer
        if isinstance(outer, Mapping) and isinstance(inner, Mapping):
            fields["context"] = {**outer, **inner}
    return fields


def _new_id() -> str:
    return os.urandom(16).hex()


async def _in_thread(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    from asyncio import to_thread  # which takes longer to import than all of this module

    return await to_thread(function, *args, **kwargs)
