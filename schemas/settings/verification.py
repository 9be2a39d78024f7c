"""Verification of answers and memories."""

from typing import Literal

from pydantic import Field

from errata.schemas.settings.base import Section, SettingsPath, Share

Rule = Literal[
    "invalid_schema",
    "inconsistent_date",
    "unresolved_entity",
    "contradicts_history",
    "date_fabrication",
    "entity_invention",
    "confidence_inflation",
    "context_mixing",
    "false_verification",
    "unsupported_claim",
]


class QualityWeights(Section):
    """How much each of the five scores counts. Only their proportions matter."""

    clarity: float = Field(0.15, gt=0)
    specificity: float = Field(0.20, ge=0)
    consistency: float = Field(0.25, ge=0)
    verifiability: float = Field(0.20, ge=0)
    completeness: float = Field(0.20, ge=0)


class QualityCalibration(Section):
    """A straight line from computed quality to people's, as `errata eval quality` fits it."""

    slope: float = Field(1.0, gt=0)
    intercept: float = 0.0


class EntailmentSettings(Section):
    """The model of the `nli` extra. The stream never uses it."""

    enabled: bool = True
    """Whether `errata verify` and the night audit use it when the extra is installed."""
    model: str = "cross-encoder/nli-deberta-v3-small"
    """Its name on the Hugging Face Hub. Its labels must include entailment and contradiction."""
    folder: SettingsPath | None = None
    """A folder that holds the model, for machines with no network."""


class VerificationSettings(Section):
    """Verification of answers and memories."""

    disabled: frozenset[Rule] = frozenset()
    """Rules that never fire."""
    personas: tuple[str, ...] = ("personal", "technical")
    """The personas that a memory may have."""
    date_order: Literal["month_first", "day_first"] = "month_first"
    """How 03/04/2026 is read. A date that works only one way, such as 21/04/2026, is read that way."""
    history_days: float = Field(7, gt=0, le=3650)
    """How far back a user's memories count as history."""
    history_memories: int = Field(5_000, ge=1)
    """The most memories that a partition, or a `Verifier`, keeps as history, over all its users."""
    hedged_confidence: Share = 0.7
    """The highest confidence that a memory of hedged words may claim."""
    unsupported_score: Share = 0.5
    """The hallucination score from which an answer is an `unsupported_claim`."""
    review_below_stars: int = Field(3, ge=1, le=5)
    """A memory of lower quality is flagged `low_quality`, and so goes to review."""
    entity_agreement: Share = 0.8
    """A panel that agrees on a smaller share of a text's entities escalates."""
    date_agreement: Share = 0.9
    """A panel that agrees on a smaller share of a text's dates escalates."""
    quality_weights: QualityWeights = Field(default_factory=QualityWeights)
    quality_calibration: QualityCalibration | None = None
    """`errata eval quality --save` writes it here."""
    entailment: EntailmentSettings = Field(default_factory=EntailmentSettings)
