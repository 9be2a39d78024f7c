"""Who is told of corrections, waiting reviews and seals."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from errata.schemas.settings.base import Section
from errata.schemas.settings.judges import Url, VariableName


class WebhookSettings(Section):
    """One receiver."""

    url: Url | None = None
    """Where to post."""
    url_env: VariableName | None = None
    """In place of `url`: the environment variable that holds it. A Slack URL is a secret."""
    format: Literal["json", "slack"] = "json"
    """Plain JSON, or the form of Slack's incoming webhooks."""
    secret_env: VariableName | None = None
    """The environment variable that holds the signing secret. Only Slack's form can do without."""
    events: tuple[Literal["corrections", "reviews", "seals"], ...] = Field(
        default=("corrections", "reviews", "seals"), min_length=1
    )
    """What it is told of."""
    agents: tuple[str, ...] = ()
    """Only these agents; by default all. It then gets the daily seal only if `events` names it."""

    @property
    def gets_seals(self) -> bool:
        return "seals" in self.events and (not self.agents or "events" in self.model_fields_set)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either url or url_env")
        if self.format == "json" and self.secret_env is None:
            raise ValueError("give secret_env, the environment variable that holds the signing secret")
        return self


class NotificationSettings(Section):
    """Webhooks. Imported history never causes one."""

    webhooks: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")], WebhookSettings] = Field(
        default_factory=dict, max_length=32
    )
    """By a name of your choice."""
    timeout_s: float = Field(default=10, gt=0, le=120)
    """The time allowed for one delivery."""
    keep_trying_hours: float = Field(default=24, gt=0)
    """A notice this old that still fails is recorded as undelivered."""
