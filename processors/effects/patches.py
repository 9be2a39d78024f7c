"""Unified diffs, and the `*** Begin Patch` form of Codex."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from errata.processors.effects.machine import Machine

_HEADER = re.compile(
    r"^(?:\*\*\* (?P<verb>Add|Update|Delete) File: (?P<path>.+)(?:\n\*\*\* Move to: (?P<target>.+))?"
    r"|--- (?:a/)?(?P<before>[^\t\n]+).*\n\+\+\+ (?:b/)?(?P<after>[^\t\n]+).*)",
    re.MULTILINE,
)


class FileChange(NamedTuple):
    verb: str
    """`Add`, `Update` or `Delete`."""
    path: str
    old: str
    new: str
    moved_from: str | None = None


def changes_in(patch: str) -> Iterator[FileChange]:
    headers = list(_HEADER.finditer(patch))
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        lines = patch[header.end() : following.start() if following else None].split("\n")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
        path, target, before, after = (
            (header[part] or "").strip() for part in ("path", "target", "before", "after")
        )
        if header["verb"]:
            yield FileChange(header["verb"], target or path, old, new, path if target else None)
        elif after == "/dev/null":
            yield FileChange("Delete", before, old, new)
        else:
            yield FileChange("Add" if before == "/dev/null" else "Update", after, old, new)


def apply_patch(machine: Machine, patch: str) -> None:
    for change in changes_in(patch):
        if change.moved_from:
            machine.move(change.moved_from, change.path)
        if change.verb == "Delete":
            machine.delete(change.path, recursive=False)
        elif change.verb == "Add":
            machine.write(change.path, change.new + "\n")
        else:
            machine.edit(change.path, change.old, change.new)
