"""The rules on whole sessions. Each module here has one, as `RULE`, and is found by itself."""

from importlib import import_module
from pkgutil import iter_modules

from errata.processors.sessions.check import Check

CHECKS: list[Check] = [import_module(f"{__name__}.{each.name}").RULE for each in iter_modules(__path__)]
