"""What `@track` wraps a function in."""

import inspect
import re
from collections.abc import Callable, Collection
from functools import lru_cache, wraps
from typing import Any, Self

from errata.schemas.errors import ErrataError
from errata.sdk.running import RunningAction
from errata.sdk.values import as_output

_MAX_YIELDED = 10_000
_CONTEXTS = {
    "agents": ("RunContextWrapper",),
    "pydantic_ai": ("RunContext",),
    "langgraph": ("ToolRuntime", "Runtime", "BaseStore"),
    "langchain_core": ("BaseRunManager", "BaseCallbackManager"),
}
_INJECTED = re.compile(r"\b(RunnableConfig|InjectedState|InjectedToolCallId)\b")
"""LangChain passes these as plain values, so only the annotation tells."""


def tracked(function: Any, begin: Callable[[Any], RunningAction], leave_out: Collection[str]) -> Any:
    """Wrap a function of any of the four kinds, so that it stays of its kind."""
    arguments = _arguments_of(function, leave_out)

    def plain(*args: Any, **kwargs: Any) -> Any:
        with begin(arguments(args, kwargs)) as action:
            result = function(*args, **kwargs)
            action.output = as_output(result)
            return result

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        async with begin(arguments(args, kwargs)) as action:
            result = await function(*args, **kwargs)
            action.output = as_output(result)
            return result

    def generator(*args: Any, **kwargs: Any) -> Any:
        with begin(arguments(args, kwargs)) as action, _Yielded(action) as yielded:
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
        async with begin(arguments(args, kwargs)) as action:
            with _Yielded(action) as yielded:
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

    def __init__(self, action: RunningAction) -> None:
        self._action = action
        self._items: list[Any] = []
        # A generator shares its caller's context, and the caller's actions are not its own.
        action._step_aside()

    def note(self, item: Any) -> Any:
        if len(self._items) < _MAX_YIELDED:
            self._items.append(item)
        return item

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_text = all(isinstance(item, str) for item in self._items)
        self._action.output = {"text": "".join(self._items)} if is_text else {"items": self._items}


def _arguments_of(
    function: Any, leave_out: Collection[str]
) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """Names a call's arguments, at a tenth of the cost of `Signature.bind`."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):
        parameters = []
    unknown = set(leave_out) - {p.name for p in parameters}
    if unknown and not any(p.kind is p.VAR_KEYWORD for p in parameters):  # a misspelt name would be stored
        raise ErrataError(f"leave_out names {min(unknown)!r}, and {name_of(function)} has no such argument.")
    hidden = {*leave_out, *(p.name for p in parameters if _INJECTED.search(str(p.annotation)))}
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "args")

    def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in zip(names, args, strict=False) if name not in ("self", "cls")}
        given |= kwargs
        if len(args) > len(names):
            given[rest] = [value for value in args[len(names) :] if not _is_context(value.__class__)]
        return {
            n: value for n, value in given.items() if n not in hidden and not _is_context(value.__class__)
        }

    return named


@lru_cache(maxsize=1024)
def _is_context(kind: type) -> bool:
    """What a framework hands to a tool holds the program's connections and the whole chat."""
    return any(base.__name__ in _CONTEXTS.get(base.__module__.partition(".")[0], ()) for base in kind.__mro__)


def name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
