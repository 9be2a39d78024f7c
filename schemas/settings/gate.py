"""The gate, which reviews an action before it runs."""

from typing import Literal

from errata.schemas.settings.base import Section, Share


class GateSettings(Section):
    """The gate, which reviews an action before it runs."""

    mode: Literal["enforce", "observe"] = "enforce"
    """`observe` records what would have happened, and blocks nothing."""
    block_at: Share = 0.7
    """The risk from which an action is blocked."""
    stop_not_evaluated: bool = False
    """Whether an action that could not be evaluated is stopped."""
