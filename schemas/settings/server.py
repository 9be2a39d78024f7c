"""The HTTP server."""

import os
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from errata.schemas.errors import ErrataError
from errata.schemas.settings.base import Section, SettingsPath

Right = Literal["produce", "read", "review", "forget"]

SHORTEST_TOKEN = 16


class TokenSettings(Section):
    """What a token may do, and where it is kept: never in the settings file itself."""

    rights: frozenset[Right] = Field(min_length=1)
    """`produce` sends actions and asks the gate, `read` sees what is stored, `review` decides, and
    `forget` removes a user or a session."""
    env: str | None = None
    """The environment variable that holds it."""
    file: SettingsPath | None = None
    """A file that holds it, such as a mounted secret."""

    @model_validator(mode="after")
    def _kept_in_one_place(self) -> Self:
        if (self.env is None) == (self.file is None):
            raise ValueError("give either env or file")
        return self

    def secret(self) -> str:
        try:
            token = self.file.read_text("utf-8-sig") if self.file else os.environ.get(self.env or "", "")
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", "it is not UTF-8")
            raise ErrataError(f"Can't read the token in {self.file}: {cause}.") from None
        if len(token.strip()) < SHORTEST_TOKEN:
            raise ErrataError(
                f"{self.file or self.env} must hold a token of {SHORTEST_TOKEN} characters or more. "
                "`openssl rand -hex 24` makes one."
            )
        return token.strip()


class ServerSettings(Section):
    """The HTTP server."""

    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs `tokens`."""
    port: int = Field(8742, ge=0, le=65535)
    """The port to listen on."""
    tokens: dict[str, TokenSettings] = Field(default_factory=dict)
    """Tokens by name. The name is recorded with each decision. With any, every request needs one."""
    allowed_hosts: frozenset[str] = frozenset()
    """Names besides loopback's that `Host` may hold. Beyond loopback, none listed means any."""
    body_bytes: PositiveInt = 16 * 2**20
    """A request's body, after decompression."""
    batch_items: PositiveInt = 5000
    """Actions in one request."""
    requests_at_once: PositiveInt = 64
    """Past this many requests in progress, the answer is 429."""
    snapshot_interval_s: PositiveFloat = 60
    """How often a snapshot is published, when there is something new."""
