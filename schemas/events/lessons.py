"""What has been learned from mistakes."""

from typing import Literal

from pydantic import AwareDatetime, Field

from errata.schemas.events.base import Event, Topic

LessonKind = Literal["mistake", "repair", "correction", "advice"]
LessonStatus = Literal["forming", "active", "shadow", "retired"]


class Lesson(Event):
    """One revision of a lesson, complete in itself. The highest revision holds."""

    topic = Topic.CONTROL

    lesson_id: str
    """The same in every revision."""
    revision: int = 1
    """Counts from 1."""
    kind: LessonKind
    """A rule's findings (`mistake`), a failed command's `repair`, a `correction`, or a person's `advice`."""
    rule: str
    """The rule whose findings it is drawn from; `learned` if none."""
    agent: str | None = None
    """The agent that it holds for; null for all."""
    subject: str = ""
    """The mistake's cause, such as one home folder or one failing command."""
    text: str
    """What agents are told."""
    pattern: str | None = None
    """An RE2 expression for commands that repeat the mistake."""
    draft_text: str | None = None
    """A model's wording. No agent reads it until a person approves it."""
    status: LessonStatus
    """`forming` (too weak to use), `active`, `shadow` (waits for a person) or `retired`."""
    confidence: float
    """From 0 to 1."""
    auto_block: bool = False
    """Whether the gate blocks this mistake on its account."""
    evidence: list[str] = Field(default_factory=list)
    """The latest actions in which the mistake was confirmed."""
    overturned: list[str] = Field(default_factory=list)
    """The latest actions in which a person found it no mistake."""
    shadow_matches: list[str] = Field(default_factory=list)
    """The first actions that its pattern matched while it waited for approval."""
    cues: list[str] = Field(default_factory=list)
    """Words that mark the tasks in which it happened."""
    active_since: AwareDatetime | None = None
    """The time of the mistake or decision that first made it usable."""
    expires: AwareDatetime | None = None
    """Each repeat puts this off. Null never comes."""
    approved_by: str | None = None
    """The person who approved or wrote it."""
    retired_by: str | None = None
    """The person who last retired it."""
    learned_block: bool = False
    """Of an approved lesson: whether it blocks by its evidence, and not on the approver's order."""

    @property
    def has_ordered_block(self) -> bool:
        return self.auto_block and bool(self.approved_by) and not self.learned_block


class Sensitivity(Event):
    """Whether the gate eases a rule that people often overturn. A person's holds, or else the latest."""

    topic = Topic.CONTROL

    rule: str
    """The rule."""
    lowered: bool
    """If so, its blocks become warnings and its warnings go, but for findings that are critical and sure."""
    findings: int
    """Its recent findings."""
    overturned: int
    """Those that a person found wrong."""
    restored_by: str | None = None
    """The person who undid the easing. Errata does not ease that rule again."""
