"""A patch, as one action for each file that it touches."""

from errata.processors.effects.patches import FileChange, changes_in
from errata.schemas.loose_json import Record


def changes_of(patch: str) -> list[tuple[str, Record]]:
    """Each action's type and input."""
    return [_action(change) for change in changes_in(patch)]


def _action(change: FileChange) -> tuple[str, Record]:
    if change.verb == "Add":
        return "file_write", {"path": change.path, "content": change.new + "\n"}
    edit: Record = {"path": change.path, "old": change.old, "new": change.new}
    if change.moved_from:
        edit["moved_from"] = change.moved_from
    return "file_edit", edit | ({"deleted": True} if change.verb == "Delete" else {})
