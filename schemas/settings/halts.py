"""When a gate halts an agent by itself."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from errata.schemas.settings.base import Section


class HaltSettings(Section):
    """When a gate halts an agent by itself."""

    scope: Literal["session", "agent"] = "session"
    """What a halt or a stop covers."""
    on_security_violation: bool = True
    """After a secret or a blocked destructive command, stop until a person resumes."""
    on_path_surge: bool = True
    """After a surge of hard-coded paths, halt for a while."""
    surge_count: PositiveInt = 5
    """More hard-coded paths than this are a surge."""
    surge_window_s: PositiveFloat = 300
    """The time within which they count."""
    surge_halt_s: PositiveFloat = 600
    """How long that halt lasts."""
