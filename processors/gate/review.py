"""What the gate's rules make of an action."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from errata.processors.effects import Effects
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Severity
from errata.schemas.events.gate import Outcome

NOT_EVALUATED = "not_evaluated"
"""The rule of a finding that only says why another, its subject, had no answer."""


@dataclass(frozen=True, slots=True)
class Fix:
    piece: str
    """Text that stands once in the action's input, such as a file's content or its path."""
    mend: Callable[[str], str]


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    confidence: float
    message: str
    """Quotes what was wrong, but never a secret."""
    risk: float
    """From 0 to 1. At `gate.block_at` or above it blocks, and below it warns."""
    guidance: str | None = None
    """Why it is wrong, and the fix in the file's own language."""
    subject: str | None = None
    """What makes two findings of a rule the same mistake, such as one home folder. Never a secret."""
    path: str | None = None
    """The file concerned, by which it can be waived."""
    fix: Fix | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Review:
    decision: Outcome
    """What enforcing the rules means for it. `mode: observe` is applied by the caller."""
    findings: tuple[Finding, ...] = ()
    risk: float = 0
    rationality: float = 1
    """How well the action fits the task and what just happened, from 0 to 1."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    contacts: tuple[str, ...] = ()
    guidance: str | None = None
    """For the agent: every finding's guidance, or why the action was not evaluated."""
    fixed_input: Any = None
    """The action's input, mended so that it passes, where the fix is certain."""
    effects: Effects | None = field(default=None, compare=False, repr=False)
    """Spares `record` from following the action a second time."""
    fingerprint: str = field(default="", compare=False, repr=False)


Adjust = Callable[[Action, list[Finding]], list[Finding]]
"""Lets waivers and lessons drop, add or reweigh findings before the decision."""
