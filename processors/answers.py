"""When two outputs are the same answer."""

from errata.schemas.events.actions import Action
from errata.schemas.jsons import digest


def answer_digest(action: Action) -> str:
    """Equal for outputs that differ only in their confidence or the order of their keys."""
    output = action.output
    if isinstance(output, dict):
        output = {key: value for key, value in output.items() if key != "confidence"}
    return digest(output, size_bytes=6)
