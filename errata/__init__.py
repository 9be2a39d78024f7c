"""Errata: the audit trail and correction loop for AI agents.

Each name is imported on first use, so that an agent pays only for what it uses.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from errata.gate import Checker
    from errata.schemas.answers import Decision
    from errata.schemas.errors import ErrataError
    from errata.sdk.client import Corrections, Errata
    from errata.sdk.outbox import Stats
    from errata.sdk.running import Blocked, RunningAction
    from errata.verification import Verification, Verifier

# A clone without symlinks, as is usual on Windows, has small files in place of the links to these folders.
if os.path.isfile(f"{__path__[0]}/schemas"):  # noqa: PTH113
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

__all__ = [
    "Blocked",
    "Checker",
    "Corrections",
    "Decision",
    "Errata",
    "ErrataError",
    "RunningAction",
    "Stats",
    "Verification",
    "Verifier",
]

_MODULES = {
    "Blocked": "errata.sdk.running",
    "Checker": "errata.gate",
    "Corrections": "errata.sdk.client",
    "Decision": "errata.schemas.answers",
    "Errata": "errata.sdk.client",
    "ErrataError": "errata.schemas.errors",
    "RunningAction": "errata.sdk.running",
    "Stats": "errata.sdk.outbox",
    "Verification": "errata.verification",
    "Verifier": "errata.verification",
}

if not TYPE_CHECKING:  # which would take it to mean that any name is right

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'errata' has no attribute {name!r}")
        if not find_spec(_MODULES[name]):
            raise ImportError(f"{name} is not in agent-errata-sdk. Uninstall that, and install agent-errata.")
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
