"""One pydantic model for each kind of event, in a module for each part of the pipeline."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from errata.schemas.events.base import Event


@cache
def event_kinds() -> dict[str, type[Event]]:
    """Every event model of this package, by name."""
    kinds: dict[str, type[Event]] = {}
    for module in iter_modules(__path__, f"{__name__}."):
        for name, value in vars(import_module(module.name)).items():
            is_event = isinstance(value, type) and issubclass(value, Event) and hasattr(value, "topic")
            if is_event and kinds.setdefault(name, value) is not value:
                raise TypeError(f"Two kinds of event are named {name}.")
    return dict(sorted(kinds.items()))
