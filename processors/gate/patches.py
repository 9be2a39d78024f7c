"""Unified diffs, and the `*** Begin Patch` form of Codex."""

import re

from errata.processors.gate.machine import Machine

_HEADER = re.compile(
    r"^(?:\*\*\* (?P<verb>Add|Update|Delete) File: (?P<path>.+)"
    r"|--- (?:a/)?(?P<before>[^\t\n]+).*\n\+\+\+ (?:b/)?(?P<after>[^\t\n]+).*)",
    re.MULTILINE,
)


def apply_patch(machine: Machine, patch: str) -> None:
    headers = list(_HEADER.finditer(patch))
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        lines = patch[header.end() : following.start() if following else None].split("\n")
        old = "".join(f"{line[1:]}\n" for line in lines if line.startswith(("-", " ")))
        new = "".join(f"{line[1:]}\n" for line in lines if line.startswith(("+", " ")))
        path = (header["path"] or header["after"]).strip()
        if header["verb"] == "Delete" or path == "/dev/null":
            machine.delete(header["before"] or path, recursive=False)
        elif header["verb"] == "Add" or header["before"] == "/dev/null":
            machine.write(path, new)
        else:
            machine.edit(path, old, new)
