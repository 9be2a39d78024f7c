"""Errata's entries in a coding agent's settings file."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from errata.hooks.agents.adapter import ROUTE, Json
from errata.schemas.errors import ErrataError

_OURS = re.compile(rf"{ROUTE}claude-code(?:\?|$)|errata hook (?:claude-code|codex|gemini-cli)")


def with_handlers(settings: Json, handlers: dict[str, Json]) -> Json:
    """Errata's earlier entries give way to these. Everything else stays, in its order."""
    hooks: Json = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = [group for group in map(_without_ours, groups) if group is not None]
        if kept or not groups or event in handlers:
            hooks[event] = kept
    for event, handler in handlers.items():
        hooks.setdefault(event, []).append(
            ({"matcher": "*"} if "Tool" in event else {}) | {"hooks": [handler]}
        )
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return {name: value for name, value in settings.items() if name != "hooks"}


def read(path: Path) -> Json:
    try:
        data = path.read_bytes()
        settings = json.loads(data) if data.removeprefix(b"\xef\xbb\xbf").strip() else {}
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ErrataError(
            f"{path} is not plain JSON ({error}), so it was left alone. Mend it; or, if it has comments, "
            "edit it by hand: without --write or --remove, this command prints the hooks."
        ) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise ErrataError(f"{path} was left alone: its `hooks` must be an object with a list for each event.")
    return dict(settings)


def write(path: Path, settings: Json) -> None:
    target = path.resolve()  # a link into someone's dotfiles stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.draft")
    draft.touch()
    if target.exists():
        shutil.copymode(target, draft)
    draft.write_text(as_text(settings), "utf-8", errors="backslashreplace")
    draft.replace(target)


def as_text(settings: Json) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"


def _without_ours(group: Any) -> Any:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(handlers, list) or not any(map(_is_ours, handlers)):
        return group
    others = [handler for handler in handlers if not _is_ours(handler)]
    return group | {"hooks": others} if others else None


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("url") or handler.get("command"))))
