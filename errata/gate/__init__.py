"""The gate as a service: its rules, with the halts, waivers and lessons that the log holds."""

from errata.gate.checker import Checker
from errata.gate.service import Gate
from errata.schemas.answers import Decision

__all__ = ["Checker", "Decision", "Gate"]
