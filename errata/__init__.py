"""Errata: the audit trail and correction loop for AI agents.

Each name is imported on first use, so that an agent pays only for what it uses.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from errata.gate import Checker, Decision
    from errata.schemas.errors import ErrataError
    from errata.sdk.client import Errata
    from errata.sdk.span import Blocked
    from errata.verification import Verification, Verifier

__all__ = ["Blocked", "Checker", "Decision", "Errata", "ErrataError", "Verification", "Verifier"]

_MODULES = {
    "Blocked": "errata.sdk.span",
    "Checker": "errata.gate",
    "Decision": "errata.gate",
    "Errata": "errata.sdk.client",
    "ErrataError": "errata.schemas.errors",
    "Verification": "errata.verification",
    "Verifier": "errata.verification",
}

if not TYPE_CHECKING:  # which would take it to mean that any name is right

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'errata' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
