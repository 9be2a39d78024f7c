"""The `apply_patch` format of OpenAI's coding models."""

import re

from errata.importers.values import Record

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_MOVE = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)


def changes_of(patch: str) -> list[tuple[str, Record]]:
    """An action type and its input for each file that the patch touches."""
    parts = _FILE.split(patch)[1:]
    return [_change(*parts[start : start + 3]) for start in range(0, len(parts), 3)]


def _change(verb: str, path: str, body: str) -> tuple[str, Record]:
    lines = body.split("\n")
    old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
    if verb == "Add":
        return "file_write", {"path": path.strip(), "content": new + "\n"}
    edit: Record = {"path": path.strip(), "old": old, "new": new}
    if moved := _MOVE.search(body):
        edit |= {"path": moved[1].strip(), "moved_from": path.strip()}
    return "file_edit", edit | ({"deleted": True} if verb == "Delete" else {})
