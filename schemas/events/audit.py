"""What the night audit and its reviewers record."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, Field

from errata.schemas.events.base import Event, Json, Part, Topic

Outcome = Literal["agree", "disagree", "unsure", "not_evaluated"]
Priority = Literal["high", "normal", "low"]

PRIORITY_ORDER: dict[Priority, int] = {"high": 0, "normal": 1, "low": 2}

SESSION = "session"
"""The `reason` of a review that asks about a whole session. Its answer is the session's outcome."""


class Verdict(Event):
    """One judge's opinion on one action. It is stored as it arrives, and never asked for again."""

    topic = Topic.FINDINGS

    action_id: str
    """The action judged."""
    agent: str
    """The agent that acted."""
    session_id: str | None = None
    """The action's session."""
    judge: str
    """`memory`, or the name of the model or panel."""
    tier: int
    """0 for judges that need no model server, then 1 and 2."""
    attempt: int = 1
    """Counts this tier's verdicts on the action. The highest holds."""
    outcome: Outcome
    """`agree`, `disagree`, `unsure` or `not_evaluated`."""
    confidence: float | None = None
    """Calibrated on the judge's record as it then stood; as stated where it had none."""
    stated_confidence: float | None = None
    """The judge's own figure, such as a token probability."""
    label: str | None = None
    """For a classification, the label that the judge picked without seeing the agent's."""
    probabilities: dict[str, float] = Field(default_factory=dict)
    """The judge's own chances for the likeliest labels."""
    output: Json = None
    """The change that it proposes, as a merge patch. Only a correction changes anything."""
    reason: str = ""
    """Why; for `not_evaluated`, what went wrong."""
    advice: str = ""
    """What the agent should have done."""
    evidence: list[str] = Field(default_factory=list)
    """The ids of similar settled actions that bear the label out."""
    agreement: float | None = None
    """The weighted share of a panel behind the verdict."""
    tokens: int = 0
    """Prompt and reply together."""
    duration_ms: float | None = None
    """How long the judge took, where it says."""


class SessionVerdict(Event):
    """A flagged session, read as a whole."""

    topic = Topic.FINDINGS

    action_id: str
    """The step where it first went wrong, or else the last step read."""
    agent: str
    """The agent that took that step."""
    session_id: str
    """The session."""
    judge: str
    """The name of the model or panel."""
    tier: int
    """1 or 2."""
    outcome: Outcome
    """`disagree` when a wrong step was named; else `agree`, `unsure` or `not_evaluated`."""
    steps: int
    """How many steps the session had."""
    stated_confidence: float | None = None
    """The judge's own figure, which is not calibrated."""
    reason: str = ""
    """Why; for `not_evaluated`, what went wrong."""
    advice: str = ""
    """What the agent should have done."""
    tokens: int = 0
    """Prompt and reply together."""


class Sampled(Event):
    """Tier 1 reached this action but not all like it. The latest holds; with none, the chance was 1."""

    topic = Topic.FINDINGS

    action_id: str
    """The action picked."""
    agent: str
    """The agent that acted."""
    chance: float
    """Its chance of being picked, from the day's flagged or unflagged actions."""


class Unresolved(Event):
    """A case that called for a person but didn't fit in the day's budget, until a resolution names it."""

    topic = Topic.FINDINGS

    action_id: str
    """The action left open."""
    agent: str
    """The agent that acted."""
    day: date
    """The action's day."""
    reason: str
    """Why it called for a person."""
    priority: Priority
    """`high`, `normal` or `low`."""
    value: float
    """What an answer would be worth, from 0 to 1."""


class AuditRun(Event):
    """Where the audit of one day stands. Its counts cover the whole day, so the latest holds."""

    topic = Topic.LEDGER

    day: date
    """The day audited, by the actions' own time."""
    night: date
    """The day on which the audit ran."""
    nights: int
    """On how many nights the day's remaining work has been tried."""
    tiers: list[int]
    """The model tiers that were configured."""
    actions: int
    """The day's actions."""
    audited: int
    """Those with an answer from every judge that they were due."""
    waiting: int
    """Those that the next audit takes up."""
    not_audited: int
    """Those that no judge could take, or that waited too long."""
    not_evaluated: int
    """Those on which a judge was tried and failed."""
    sessions_waiting: int = 0
    """Flagged sessions still to be read as a whole."""
    corrected: int
    """Those with a standing correction by the audit."""
    queued: int
    """Those put to a person."""
    unresolved: int
    """Those that called for a person and didn't fit."""


class Trial(Part):
    """One answer that could be checked."""

    action_id: str
    time: AwareDatetime
    right: bool
    by_person: bool
    """Checked against a person's decision, and not against an answer that the agent was sure of."""
    contested: bool = False
    """The answer differed from the agent's."""
    applied: bool = False
    """The answer had become a correction, and was not put to a person for being doubtful."""
    agent_right: bool = True
    confidence: float
    """As stated."""
    backing: float = 0
    """The log-odds that lower tiers gave the same answer."""
    lean: float = 0
    """How far the agent's own answer moved those log-odds."""


class JudgeRecord(Event):
    """What a judge has earned on one task. Complete in itself; the latest holds."""

    topic = Topic.LEDGER

    judge: str
    """The judge's name."""
    tier: int
    """Its tier."""
    agent: str
    """With `action_type`, the task."""
    action_type: str
    """With `agent`, the task."""
    has_say: bool
    """Whether it may overrule the agent, where it is sure enough."""
    reason: str
    """Why it has a say, or has none."""
    checked: int
    """The trials that count: all of them, or those since it got worse."""
    right: int
    """Those that it got right."""
    checked_by_people: int
    """Those that a person decided."""
    wins: int
    """Conflicts with the agent that a person decided for the judge."""
    losses: int
    """Conflicts that a person decided for the agent."""
    lower_bound: float
    """Its accuracy on the trials is at least this, at the configured level of confidence."""
    trials: list[Trial]
    """The latest trials, from which its calibration is fitted."""


class AgentRecord(Event):
    """How an agent fared in random spot checks on one task. Complete in itself; the latest holds."""

    topic = Topic.LEDGER

    agent: str
    """With `action_type`, the task."""
    action_type: str
    """With `agent`, the task."""
    trials: list[Trial]
    """The latest spot checks."""


class Precedent(Event):
    """An answer that a person settled, kept for the memory judge after its action is pruned."""

    topic = Topic.LEDGER

    action_id: str
    """The action that it was settled on."""
    agent: str
    """With `action_type`, the task."""
    action_type: str
    """With `agent`, the task."""
    text: str
    """What the action was about."""
    label: str | None
    """The right label, or for other actions the decision in words; null when it was undone."""


class Review(Event):
    """A question for a person. An action gets at most one, which is open until a resolution names it."""

    topic = Topic.LEDGER

    action_id: str
    """The action in question."""
    agent: str
    """The agent that acted."""
    session_id: str | None = None
    """The action's session."""
    action_type: str
    """The action's type."""
    day: date
    """The action's day, whose budget it counts against."""
    reason: str
    """`spot_check`, `conflict`, `unsure`, `low_confidence`, or the rule that fired."""
    detail: str = ""
    """The same, for a person."""
    priority: Priority
    """`high`, `normal` or `low`."""
    value: float
    """What an answer is worth, from 0 to 1: about the chance that it changes something."""
    spot_check: bool = False
    """Drawn at random from the day's actions that were not picked for being hard."""
    chance: float | None = None
    """For a spot check, its chance of being drawn."""
    quorum: int = 1
    """How many reviewers must answer."""
    input: Json = None
    """The action's input."""
    output: Json = None
    """The action's output as reported."""
    proposed: Json = None
    """The change that the judges favour, as a merge patch. Left out of a spot check, so as not to lead."""
    label_field: str | None = None
    """For a classification, the field of the output that holds the label."""
    choices: list[str] = Field(default_factory=list)
    """For a classification, the likeliest labels."""


class ReviewClaim(Event):
    """A reviewer takes a review for a while, so that nobody else is handed it. The latest holds."""

    topic = Topic.LEDGER

    action_id: str
    """The action under review."""
    reviewer: str
    """Who took it."""
    until: AwareDatetime
    """When it lapses, unless their vote ends it sooner."""


class ReviewVote(Event):
    """One reviewer's answer. Their later vote replaces it."""

    topic = Topic.LEDGER

    action_id: str
    """The action under review."""
    reviewer: str
    """Who answered."""
    correct: bool
    """Whether the agent's original answer was right."""
    expected: Json = None
    """The fields of the output that should change."""
    veto: bool = False
    """Keeps the agent's answer, whatever the other votes."""
    comment: str | None = None
    """The reviewer's own words."""


class Resolution(Event):
    """People's decision on an action, queued or not. It is final; only a later one replaces it."""

    topic = Topic.LEDGER

    action_id: str
    """The action decided."""
    agent: str
    """The agent that acted."""
    action_type: str
    """The action's type."""
    day: date
    """The action's day."""
    correct: bool
    """Whether the agent's original answer was right."""
    expected: Json = None
    """The right values, as a merge patch on the reported output; null if it was right, or none was given."""
    reviewers: list[str]
    """Those who voted for it."""
    vetoed: bool = False
    """Whether a veto decided it."""
    comment: str | None = None
    """The reviewers' own words."""
    spot_check: bool = False
    """Whether its review was a random spot check."""
    chance: float | None = None
    """For a spot check, its chance of being drawn."""
