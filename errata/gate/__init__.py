"""The gate as a service: its rules, with the halts, waivers and lessons that the log holds."""

from errata.gate.checker import Checker
from errata.gate.decision import Decision
from errata.gate.service import Gate

__all__ = ["Checker", "Decision", "Gate"]
