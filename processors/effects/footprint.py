"""What a session's earlier actions left behind, on which the next one's effects depend."""

from collections import OrderedDict
from dataclasses import dataclass, field

FORGOTTEN = "\0"
"""In place of a script that there was no room for. Running it is not evaluated."""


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
