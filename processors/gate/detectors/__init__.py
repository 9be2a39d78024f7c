"""The gate's built-in rules. Each module here has one, as `RULE`, and is found by itself."""

from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from errata.processors.gate.detector import GateRule

_GROUPS = ("environment", "organisation", "security", "context", "history")


def _discover() -> dict[str, GateRule]:
    found: list[GateRule] = [import_module(f"{__name__}.{each.name}").RULE for each in iter_modules(__path__)]
    found.sort(key=lambda rule: (_GROUPS.index(rule.group), rule.default, rule.name))
    order = TopologicalSorter[int]()
    for place, rule in enumerate(found):
        order.add(place, *(n for n, other in enumerate(found) if {other.name, other.group} & {*rule.after}))
    return {found[place].name: found[place] for place in order.static_order()}


RULES = _discover()
"""By name, in the order that they run."""


def group_of(name: str) -> str | None:
    return RULES[name].group if name in RULES else None
