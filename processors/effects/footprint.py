"""What a session's earlier actions left behind, on which the next one's effects depend."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from errata.processors.effects.paths import is_outside

MAX_FOLDERS_UP = 60

FORGOTTEN = "\0"
"""In place of a script that there was no room for. Running it is not evaluated."""

Presence = Literal["missing", "there", "file", "folder", "listed", "listed_all"]
"""`there` is a file or a folder. All that a `listed` folder holds is known, but for hidden files."""
FOLDERS = ("folder", "listed", "listed_all")


@dataclass(slots=True)
class Footprint:
    root: str = "."
    cwd: str = "."
    variables: dict[str, str] = field(default_factory=dict)
    scripts: OrderedDict[str, str] = field(default_factory=OrderedDict)
    """The files that it wrote and might run."""
    made: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """Its own files and folders."""
    seen: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """The files that it read or edited, and so were there before."""
    found: OrderedDict[str, Presence] = field(default_factory=OrderedDict)
    """What its listings, errors and own work showed to be at a path."""
    moved: dict[str, str] = field(default_factory=dict)
    """As in `Effects`."""

    def owns(self, path: str) -> bool:
        """Whether it made this, or a folder that this is in. That may be the workspace, or one above it."""
        for start in (path,) if is_outside(path) else (path, ".", self.root):
            for _ in range(MAX_FOLDERS_UP if self.made else 0):
                if start in self.made:
                    return True
                if not (start := start.rpartition("/")[0]):
                    break
        return False

    def presence(self, path: str, since: Mapping[str, Presence] | None = None) -> Presence | None:
        """None if nothing has shown it. `since` is what the action under way has left so far."""
        since = since or {}
        if known := since.get(path) or self.found.get(path):
            return known
        if path in self.seen:
            return "there"
        folder, _, name = path.rpartition("/")
        around = since.get(folder or ".") or self.found.get(folder or ".")
        is_absent = around in ("missing", "listed_all") or (around == "listed" and not name.startswith("."))
        return "missing" if is_absent and name not in (".", "..") and not {"*", "$"} & set(name) else None
