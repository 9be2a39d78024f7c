"""What common programs do to files, and what they print."""

from errata.processors.effects.shell.utilities import builtins, clients, cmdlets, files, text  # noqa: F401
from errata.processors.effects.shell.utilities.registry import UTILITIES

__all__ = ["UTILITIES"]
