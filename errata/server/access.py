"""Who is calling, and what they may do."""

from dataclasses import dataclass
from hashlib import sha256
from ipaddress import ip_address
from typing import get_args

from errata.schemas.errors import ErrataError
from errata.schemas.person import person
from errata.schemas.settings.server import Right, ServerSettings


@dataclass(frozen=True)
class Caller:
    name: str
    """Recorded as the author of what the caller decides."""
    rights: frozenset[Right]


class Access:
    def __init__(self, settings: ServerSettings) -> None:
        if not settings.tokens and not is_loopback(settings.host):
            raise ErrataError(
                f"Other machines can reach {settings.host}, so it needs tokens. "
                "Name some under server.tokens in the settings file, or listen on 127.0.0.1."
            )
        self._local = None if settings.tokens else Caller(person(), frozenset(get_args(Right)))
        # Looked up by hash, so that the time taken says nothing about how close a guess was.
        self._callers = {_hash(t.secret()): Caller(name, t.rights) for name, t in settings.tokens.items()}
        if len(self._callers) < len(settings.tokens):
            raise ErrataError("Two of server.tokens hold the same token. Give each its own.")

    def caller(self, token: str | None) -> Caller | None:
        """Where no tokens are set up, everyone is the local user, with every right."""
        return self._local or self._callers.get(_hash(token or ""))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _hash(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()
