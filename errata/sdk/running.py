"""An action while it runs."""

from collections.abc import Mapping
from contextvars import ContextVar
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

from errata.schemas.errors import ErrataError
from errata.sdk.values import described, frozen

if TYPE_CHECKING:
    from errata.schemas.answers import Decision
    from errata.sdk.channel import Channel

running_id: ContextVar[str | None] = ContextVar("errata_running_id", default=None)


class Blocked(ErrataError):
    """The gate stopped an action that was started with `gate=True`. The message is its guidance."""

    def __init__(self, decision: "Decision") -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return self.decision.guidance or "The gate stopped this action."

    def __repr__(self) -> str:
        """Which is what LangGraph shows to the model."""
        return f"Blocked({str(self)!r})"


class RunningAction:
    """What `Errata.action` returns. It records its block, with the time taken and any exception."""

    def __init__(self, channel: "Channel", row: dict[str, Any], gate: bool) -> None:
        self.action_id: str = row["action_id"]
        self.output: Any = row.get("output")
        self.error: str | BaseException | None = row.get("error")
        """Set it for a failure that is not raised."""
        self.decision: Decision | None = None
        """With `gate=True`, the gate's answer, which may hold a warning for the agent."""
        self._channel = channel
        self._row = row
        self._gate = gate

    def update(self, **fields: Any) -> None:
        """Add fields that are known only now, such as `usage`."""
        self.output = fields.pop("output", self.output)
        self.error = fields.pop("error", self.error)
        self._row.update(fields)

    def __enter__(self) -> Self:
        return self._begin(self._channel.check(self._row) if self._gate else None)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        took_ms = (perf_counter() - self._started) * 1000
        if isinstance(used := self._row.get("resource_usage") or {}, Mapping):
            self._row["resource_usage"] = {"processing_time_ms": took_ms, **used}
        self._step_aside()
        if error is not None and not isinstance(error, GeneratorExit):
            self.error = described(error)
        self._channel.send(self._row | {"output": self.output, "error": self.error})

    async def __aenter__(self) -> Self:
        from asyncio import to_thread

        return self._begin(await to_thread(self._channel.check, self._row) if self._gate else None)

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _step_aside(self) -> None:
        """Stop being the parent of the actions that follow."""
        if running_id.get() == self.action_id:
            running_id.set(self._parent)

    def _begin(self, decision: "Decision | None") -> Self:
        self.decision = decision
        if decision is not None and not decision.allowed:
            raise Blocked(decision)
        # The block may well change its input, as a chat loop does with its list of messages.
        self._row["input"] = frozen(self._row["input"])
        self._parent = running_id.get()
        running_id.set(self.action_id)
        self._started = perf_counter()
        return self


class AlreadyRecorded(RunningAction):
    """What `@track` makes of a tool whose call a framework's adapter records."""

    def __enter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def _step_aside(self) -> None:
        pass
