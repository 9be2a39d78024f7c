"""The night audit: its memory, its trust in judges, its budgets and its questions to people."""

from pydantic import Field

from errata.schemas.settings.base import Section, SettingsPath, Share


class TaskSettings(Section):
    """Declares an action type to be a classification. What is left out is inferred."""

    label_field: str | None = None
    """The field of the output that holds the label; dots reach into nested objects."""
    text_fields: list[str] = Field(default_factory=list)
    """The fields of the input that are classified."""
    choices: list[str] = Field(default_factory=list)
    """Every valid label."""


class AgentSettings(Section):
    """What the audit should know about one agent."""

    policy: SettingsPath | None = None
    """A text file with your rules for this agent, given to the model tiers."""
    classifications: dict[str, TaskSettings | None] = Field(default_factory=dict)
    """By action type. `null` says that a type is no classification, whatever it looks like."""


class MemorySettings(Section):
    """The judge that learns from similar settled cases."""

    enabled: bool = True
    """Without it, the model tiers get no similar cases."""
    model: str = "Xenova/all-MiniLM-L6-v2"
    """The Hugging Face repository of an ONNX sentence embedder, downloaded once."""
    folder: SettingsPath | None = None
    """Load the embedder from here, and download nothing: `tokenizer.json` and `model.onnx`."""
    max_cases: int = Field(2500, ge=10, le=10_000)
    """The distinct texts kept for each task. Time grows with its cube."""
    revisit_days: int = Field(14, ge=0)
    """For how long an action may be judged again, as the memory grows."""


class TrustSettings(Section):
    """When a judge may overrule the agent."""

    enabled: bool = True
    """Off, the bare vote decides, and a poor judge can do harm."""
    level: float = Field(0.9, ge=0.5, lt=1)
    """The confidence at which a judge's record is bounded from below."""
    min_odds: float = Field(6, ge=1)
    """At that bound, how many times likelier than the standing answer a new one must be."""
    min_trials: int = Field(20, ge=1)
    """With fewer checked answers than this, a judge only proposes."""
    sure_agent: Share = 0.9
    """The agent's answers from this confidence on test the judges, until people have."""


class VoteWeights(Section):
    """Each side scores its confidence times its weight. A person's decision is final."""

    agent: Share = 0.6
    """The agent's weight."""
    auditor: Share = 0.8
    """The judges' weight."""


class Budget(Section):
    """What one audit may spend on a tier. By default there is no limit."""

    cases: int | None = Field(None, ge=0)
    """Questions asked."""
    tokens: int | None = Field(None, ge=0)
    """Prompts and replies together."""
    minutes: float | None = Field(None, ge=0)
    """From when the tier's server is ready."""


class ReviewSettings(Section):
    """The human queue."""

    daily_budget: int = Field(8, ge=0, le=10_000)
    """Questions for each day of actions, over all agents."""
    spot_check_share: Share = 0.25
    """The part of the budget drawn at random, from which accuracy is estimated without bias."""
    low_confidence: Share = 0.5
    """An answer that is less sure than this calls for a person."""
    quorum: int = Field(1, ge=1)
    """How many reviewers must answer. A simple majority of them decides."""
    high_priority_quorum: int | None = Field(None, ge=1)
    """The same for reviews of high priority, if it differs."""
    veto: bool = False
    """Whether one reviewer may keep the agent's answer against all others."""
    claim_minutes: float = Field(30, gt=0)
    """How long a claim holds."""


class AuditSettings(Section):
    """The night audit."""

    agents: dict[str, AgentSettings] = Field(default_factory=dict)
    """By the agent's name."""
    memory: MemorySettings = Field(default_factory=MemorySettings)
    trust: TrustSettings = Field(default_factory=TrustSettings)
    weights: VoteWeights = Field(default_factory=VoteWeights)
    tier1_budget: Budget = Field(default_factory=Budget)
    tier2_budget: Budget = Field(default_factory=Budget)
    wait_nights: int = Field(3, ge=0)
    """How many more nights an action waits for a judge before it counts as not audited."""
    max_choices: int = Field(8, ge=2, le=20)
    """How many of a classification's likeliest labels a model chooses from."""
    max_corrections: int = Field(3, ge=0)
    """After this many automatic corrections of an action, only a person can change it."""
    reviews: ReviewSettings = Field(default_factory=ReviewSettings)
