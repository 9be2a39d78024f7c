"""What describes a rule of any family, for the command line, the manual, SQL, lessons and metrics."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from errata.schemas.events.base import Severity
from errata.schemas.jsons import digest

Repair = Literal["edit", "removal", "relocation", "moving_on", "none"]


@dataclass(frozen=True)
class Rule:
    name: str
    """The `rule` of its findings. It is stored, so it never changes."""
    group: str
    default: Literal["block", "warn", "flag"]
    """What it does unless the settings say otherwise. A `flag` comes after the fact, and stops nothing."""
    _: KW_ONLY
    meaning: str
    spares: str = ""
    example: str = ""
    severity: Severity = "medium"
    """Of its flags. A gate rule gives each finding its own."""
    version: int = 1
    """Raise it when the rule finds other things, and workers replay the log."""
    after: tuple[str, ...] = ()
    """The rules, or whole groups, whose findings it reads."""
    repair: Repair = "edit"
    """What ends a mistake's step. One that concerns no file is repaired only if it was blocked."""
    mistake: bool = True
    """False for what is only a reason to look."""
    advice: str | None = None
    """The words of its lessons. Without them it gives none."""
    names_cause: bool = False
    """Whether a lesson may quote a finding's subject."""
    certain: bool = False
    """Whether a finding counts towards a lesson before a repair or a person confirms it."""
    educates: bool = False
    """Whether the gate calls its block `educate`."""


def version_of(stage: str, rules: Iterable[Rule]) -> str:
    """A stage's version, which changes when a rule is added, removed or given a new version."""
    return f"{stage}+{digest(sorted([rule.name, rule.version] for rule in rules), size_bytes=4)}"
