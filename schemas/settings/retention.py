"""How long events are kept."""

from typing import Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from errata.schemas.settings.base import Section


class RetentionSettings(Section):
    """How long events are kept, counted from when they were appended."""

    detail_days: PositiveInt = 30
    """Actions, with their flags, verdicts and corrections."""
    summary_days: PositiveInt = 90
    """Summaries of sessions, open reviews, and halts and waivers that have ended."""
    aggregate_days: PositiveInt = 366
    """Daily counts."""
    dead_letter_days: PositiveInt = 30
    """Input that could not be read."""
    snapshot_days: NonNegativeInt = 7
    """Dated snapshots, one a day. With 0 there is only `latest.duckdb`."""
    wait_for_audit: bool = True
    """Keep detail from the oldest action that is not yet audited. Off, such actions go, and are counted."""

    @model_validator(mode="after")
    def _coarser_lasts_longer(self) -> Self:
        if not self.detail_days <= self.summary_days <= self.aggregate_days:
            raise ValueError("detail_days can't exceed summary_days, nor that aggregate_days")
        return self
