"""Objects from other packages, named by entry points."""

from importlib.metadata import EntryPoint
from typing import Any

from errata.schemas.errors import ErrataError


def load_plugin(point: EntryPoint, kind: str, texts: tuple[str, ...], method: str) -> Any:
    """The object, or an instance if it is a class. It must have the attributes `texts`, and `method`."""
    try:
        loaded = point.load()
        plugin = loaded() if isinstance(loaded, type) else loaded
    except Exception as error:
        raise ErrataError(
            f"The {kind} {point.value} can't be loaded: {error}. Mend or uninstall it."
        ) from error
    has_texts = all(isinstance(getattr(plugin, name, None), str) for name in texts)
    if not has_texts or not callable(getattr(plugin, method, None)):
        needs = ", ".join(f"a `{name}`" for name in texts)
        raise ErrataError(f"The {kind} {point.value} needs {needs} and a `{method}` method.")
    return plugin
