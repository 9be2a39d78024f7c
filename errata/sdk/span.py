"""An action while it runs."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

import orjson

from errata.schemas.errors import ErrataError
from errata.sdk.values import as_json

if TYPE_CHECKING:
    from errata.gate import Decision
    from errata.sdk.channel import Channel

running_action: ContextVar[str | None] = ContextVar("errata_running_action", default=None)

_MAX_YIELDED = 10_000


class Blocked(ErrataError):
    """The gate stopped an action that was started with `gate=True`. The message is its guidance."""

    def __init__(self, decision: "Decision") -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return self.decision.guidance or "The gate stopped this action."


class Span:
    """Records its block, with the time taken and any exception, which it lets through."""

    def __init__(self, channel: "Channel", row: dict[str, Any], gate: bool) -> None:
        self.action_id: str = row["action_id"]
        self.output: Any = row.get("output")
        self.error: str | None = row.get("error")
        """Set it for a failure that is not an exception."""
        self.decision: Decision | None = None
        """With `gate=True`, the gate's answer, which may hold a warning for the agent."""
        self._channel = channel
        self._row = row
        self._gate = gate

    def update(self, **fields: Any) -> None:
        """Add fields that are known only now, such as `usage`."""
        self._row.update(fields)

    def __enter__(self) -> Self:
        return self._begin(self._channel.check(self._row) if self._gate else None)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._row["resource_usage"] = {
            "processing_time_ms": (perf_counter() - self._started) * 1000,
            **(self._row.get("resource_usage") or {}),
        }
        self.step_aside()
        if error is not None and not isinstance(error, GeneratorExit):
            self.error = _described(error)
        self._channel.send(self._row | {"output": self.output, "error": self.error})

    async def __aenter__(self) -> Self:
        from asyncio import to_thread

        return self._begin(await to_thread(self._channel.check, self._row) if self._gate else None)

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def step_aside(self) -> None:
        """Stop being the parent of the actions that follow."""
        if running_action.get() == self.action_id:
            running_action.set(self._parent)

    def _begin(self, decision: "Decision | None") -> Self:
        self.decision = decision
        if decision and not decision.allowed:
            raise Blocked(decision)
        # The block may well change its input, as a chat loop does with its list of messages.
        self._row["input"] = orjson.Fragment(as_json({"": self._row["input"]})[4:-1])
        self._parent = running_action.get()
        running_action.set(self.action_id)
        self._started = perf_counter()
        return self


def tracked(function: Any, open_span: Callable[[Any], Span]) -> Any:
    """Wrap a function of any of the four kinds, so that it stays of its kind."""
    arguments = _arguments_of(function)

    def plain(*args: Any, **kwargs: Any) -> Any:
        with open_span(arguments(args, kwargs)) as span:
            result = function(*args, **kwargs)
            span.output = _as_output(result)
            return result

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        async with open_span(arguments(args, kwargs)) as span:
            result = await function(*args, **kwargs)
            span.output = _as_output(result)
            return result

    def generator(*args: Any, **kwargs: Any) -> Any:
        with open_span(arguments(args, kwargs)) as span, _Yielded(span) as yielded:
            running = function(*args, **kwargs)
            try:
                item = next(running)
                while True:
                    try:
                        sent = yield yielded.note(item)
                    except BaseException as thrown:
                        item = running.throw(thrown)
                    else:
                        item = running.send(sent)
            except StopIteration as end:
                return end.value

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        async with open_span(arguments(args, kwargs)) as span:
            with _Yielded(span) as yielded:
                running = function(*args, **kwargs)
                try:
                    item = await anext(running)
                    while True:
                        try:
                            sent = yield yielded.note(item)
                        except BaseException as thrown:
                            item = await running.athrow(thrown)
                        else:
                            item = await running.asend(sent)
                except StopAsyncIteration:
                    return

    kinds: dict[Callable[[Any], bool], Any] = {
        inspect.iscoroutinefunction: coroutine,
        inspect.isgeneratorfunction: generator,
        inspect.isasyncgenfunction: async_generator,
    }
    return wraps(function)(next((wrapper for is_it, wrapper in kinds.items() if is_it(function)), plain))


class _Yielded:
    """A generator's output: a streamed text whole, or else the items."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._items: list[Any] = []
        span.step_aside()  # a generator shares its caller's context, and the caller's actions are not its own

    def note(self, item: Any) -> Any:
        if len(self._items) < _MAX_YIELDED:
            self._items.append(item)
        return item

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_text = all(isinstance(item, str) for item in self._items)
        self._span.output = {"text": "".join(self._items)} if is_text else {"items": self._items}


def _arguments_of(function: Any) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """Names a call's arguments, at a tenth of the cost of `Signature.bind`."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "args")

    def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in zip(names, args, strict=False) if name not in ("self", "cls")}
        return given | kwargs | ({rest: args[len(names) :]} if len(args) > len(names) else {})

    return named


def _as_output(result: Any) -> Any:
    return {"text": result} if isinstance(result, str) else result


def _described(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        return type(error).__name__
