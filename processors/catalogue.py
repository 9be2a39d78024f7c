"""Every rule's description, for `errata rules`, the manual, the snapshot, lessons and metrics."""

from collections.abc import Sequence

from errata.processors import triggers
from errata.processors.gate import detectors
from errata.processors.gate.detector import Detector
from errata.processors.policies.policy import described
from errata.processors.rule import Rule
from errata.processors.sessions.checks import CHECKS
from errata.processors.verification import rules as verification
from errata.schemas.settings import Settings

FAMILIES: dict[str, Sequence[Rule]] = {
    "Gate rules": [*detectors.RULES.values()],
    "Whole sessions": CHECKS,
    "Triggers": triggers.RULES,
    "Memories and answers": verification.RULES,
}
"""The built-in rules, by their heading in the manual."""

BUILT_IN = {rule.name: rule for family in FAMILIES.values() for rule in family}


def catalogue(settings: Settings) -> list[Rule]:
    """The rules that exist under these settings, whether on or off."""
    return [*BUILT_IN.values(), *map(described, settings.policies)]


def rule_rows(settings: Settings, extra_detectors: Sequence[Detector] = ()) -> list[dict[str, str]]:
    """`does` is what a rule does under these settings."""
    gate = settings.gate

    def does(name: str, default: str) -> str:
        if name in {
            *gate.disabled,
            *settings.sessions.disabled,
            *settings.triggers.disabled,
            *settings.verification.disabled,
        }:
            return "off"
        if name in gate.risks:
            return "block" if gate.risks[name] >= gate.block_at else "warn"
        return default

    rows = [
        (r.name, r.group, does(r.name, r.default), r.example, r.meaning, r.spares)
        for r in catalogue(settings)
    ]
    installed = [
        (d.name, "installed", does(d.name, ""), "", (d.__doc__ or "").strip(), "") for d in extra_detectors
    ]
    columns = ("rule", "group", "does", "example", "meaning", "spares")
    return [dict(zip(columns, row, strict=True)) for row in rows + installed]
