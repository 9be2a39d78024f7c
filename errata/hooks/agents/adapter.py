"""What differs between coding agents' hooks. Errata speaks Claude Code's dialect, which the others follow."""

from pathlib import Path
from typing import Any, NamedTuple

from errata.hooks.answers import Answer

Json = dict[str, Any]

ROUTE = "/v1/hooks/"
COMMAND_TIMEOUT_S = 60


class Wiring(NamedTuple):
    """The two ways to the server. `url` is None where every hook is to be a command."""

    command: str
    url: str | None
    is_shared: bool
    with_token: bool
    fails_closed: bool


class Adapter:
    name: str
    title: str
    settings_file: Path
    can_ask = False
    """Whether a hook can leave the choice to the person at the keyboard."""

    def handlers(self, wiring: Wiring) -> tuple[dict[str, Json], list[str]]:
        """The handler of each event, and what the person should be told of them."""
        raise NotImplementedError

    def read(self, event: Json) -> Json:
        """The event as Claude Code would have sent it."""
        return event

    def write(self, answer: Answer, event: Json) -> Answer:
        """The answer to an event that `read` gave, as this agent understands it."""
        return answer
