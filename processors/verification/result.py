"""What verification finds."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from errata.processors.verification.rules import RULES
from errata.schemas.events.base import Severity
from errata.schemas.settings.verification import Rule

MAX_QUOTE_CHARS = 200


@dataclass(frozen=True, slots=True)
class Words:
    """The words that caused a finding: a field of the action, and a stretch of it if it is text."""

    field: str
    quote: str
    start: int | None = None
    end: int | None = None

    @classmethod
    def within(cls, field: str, text: str, start: int, end: int) -> "Words":
        return cls(field, text[start:end][:MAX_QUOTE_CHARS], start, end)

    @classmethod
    def whole(cls, field: str, value: object) -> "Words":
        return cls(field, "" if value is None else str(value)[:MAX_QUOTE_CHARS])


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    message: str
    words: Words
    confidence: float = 1.0

    @property
    def severity(self) -> Severity:
        return next((rule.severity for rule in RULES if rule.name == self.rule), "medium")

    def as_dict(self) -> dict[str, Any]:
        head = {"rule": self.rule, "severity": self.severity, "confidence": round(self.confidence, 3)}
        return head | {"message": self.message} | asdict(self.words)


@dataclass(frozen=True, slots=True)
class Verification:
    """The outcome for one answer or memory."""

    action_id: str
    findings: tuple[Finding, ...] = ()
    hallucination_score: float = 0.0
    """From 0 to 1. It ranks actions, and is not a probability."""
    quality_score: float | None = None
    """From 0 to 1; None for an action that is neither an answer nor a memory."""
    dates: tuple[dict[str, str | None], ...] = ()
    """A `text` and a `value` for each date phrase of the input."""
    not_evaluated: dict[str, str] = field(default_factory=dict)
    """The rules that could not run, each with the reason."""
    evaluated: bool = True
    """False when no rule could run, so that `passed` says nothing."""
    correction: dict[str, Any] | None = None
    """The fields of the output whose right value is certain, as a JSON merge patch."""

    def __bool__(self) -> bool:
        return self.passed

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def outcome(self) -> Literal["passed", "failed", "not_evaluated"]:
        return "failed" if self.findings else "passed" if self.evaluated else "not_evaluated"

    @property
    def quality(self) -> int | None:
        """From 1 to 5 stars."""
        return None if self.quality_score is None else stars(self.quality_score)

    def as_dict(self) -> dict[str, Any]:
        return {
            "action_id": self.action_id,
            "passed": self.passed,
            "outcome": self.outcome,
            "hallucination_score": round(self.hallucination_score, 4),
            "quality": self.quality,
            "quality_score": None if self.quality_score is None else round(self.quality_score, 4),
            "findings": [finding.as_dict() for finding in self.findings],
            "dates": list(self.dates),
            "not_evaluated": self.not_evaluated,
            "correction": self.correction,
        }


def stars(quality_score: float) -> int:
    """A half rounds up, whatever the floating point made of it."""
    return int(1.5 + 4 * quality_score + 1e-9)


def quoted(value: object) -> str:
    text = str(value)
    return f"“{text[:80]}…”" if len(text) > 80 else f"“{text}”"
