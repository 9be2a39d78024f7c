"""How much Errata takes in one item."""

from pydantic import Field, PositiveInt

from errata.schemas.settings.base import Section


class LimitSettings(Section):
    """Past a limit, that one item is refused and the rest go on."""

    action_bytes: int = Field(2 * 2**20, gt=0, le=3 * 2**20)
    """An action as JSON, after its output has been cut."""
    output_chars: PositiveInt = 65_536
    """A longer text in an output or an error loses its middle, with a mark. The action is kept."""
    nesting: int = Field(64, gt=0, le=200)
    """Levels of lists and objects in an action."""
    document_bytes: PositiveInt = 256 * 2**20
    """One line of a file, or a file that is one JSON document, after decompression."""
