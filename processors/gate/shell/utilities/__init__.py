"""What common programs do to files, and what they print."""

from errata.processors.gate.shell.utilities import builtins, clients, files, text  # noqa: F401
from errata.processors.gate.shell.utilities.registry import UTILITIES

__all__ = ["UTILITIES"]
