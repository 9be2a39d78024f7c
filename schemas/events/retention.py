"""What is written before detail is pruned, and outlives it."""

from datetime import date

from pydantic import AwareDatetime

from errata.schemas.events.base import Event, Part, Topic


class Count(Part):
    """One sum. Sums of the same name add up across events."""

    metric: str
    rule: str | None = None
    value: float


class SessionSummary(Part):
    """A session's actions of one day, without their text."""

    session_id: str | None
    started_at: AwareDatetime
    ended_at: AwareDatetime
    actions: int
    errors: int
    corrected: int
    rules: list[str]
    tokens: int | None = None
    cost_usd: float | None = None


class Residue(Event):
    """What remains of pruned actions. It counts only once the pruning named in `cause` is on the log."""

    day: date
    """The actions' own day."""
    agent: str
    """The agent that acted."""


class DailyAggregate(Residue):
    """The sums over an agent's pruned actions of one day."""

    topic = Topic.LEDGER

    counts: list[Count]
    """By metric, and for flags by rule."""


class DailySummary(Residue):
    """An agent's pruned sessions of one day. A busy day takes several of these."""

    topic = Topic.LEDGER

    sessions: list[SessionSummary]
    """One for each session."""


class Pruning(Event):
    """From here on, aggregates speak for the actions appended before `horizon`, deleted yet or not."""

    topic = Topic.LEDGER

    horizon: AwareDatetime
    """The time of appending before which detail goes."""
    actions: int
    """How many actions it sums up."""
