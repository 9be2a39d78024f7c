"""What `@track` wraps a function in."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Self

from errata.sdk.running import RunningAction

_MAX_YIELDED = 10_000


def tracked(function: Any, begin: Callable[[Any], RunningAction]) -> Any:
    """Wrap a function of any of the four kinds, so that it stays of its kind."""
    arguments = _arguments_of(function)

    def plain(*args: Any, **kwargs: Any) -> Any:
        with begin(arguments(args, kwargs)) as action:
            result = function(*args, **kwargs)
            action.output = _as_output(result)
            return result

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        async with begin(arguments(args, kwargs)) as action:
            result = await function(*args, **kwargs)
            action.output = _as_output(result)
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
