"""The models that judge: where each is served, and how hard it may be pressed."""

from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def checked_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("must be an http:// or https:// URL")
    return url


class StartSettings(Section):
    """Start a server when the tier has work, and stop it afterwards."""

    command: tuple[str, ...] = Field(
        ("vllm", "serve"), min_length=1, description="The model, --host and --port are appended."
    )
    args: tuple[str, ...] = Field((), description="Further arguments, such as --max-model-len=8192.")
    env: dict[str, str] = Field({}, description="Further environment variables.")
    ready_timeout_s: float = Field(900, gt=0, description="How long downloading and loading may take.")


class ModelSettings(Section):
    """One model on an OpenAI-compatible server."""

    url: str | None = Field(None, description="The API's base, usually ending in /v1.")
    start: StartSettings | None = Field(None, description="In place of url: start a server for model.")
    model: str | None = Field(None, description="Needed unless the server has only one.")
    api_key_env: str | None = Field(
        None, pattern=r"^[A-Za-z_]\w*$", description="The environment variable that holds the API key."
    )
    role: str = Field("", max_length=2000, description="What the model is told to look out for.")
    weight: float = Field(1, gt=0, le=1000, description="Its vote in a panel.")
    concurrency: int = Field(16, ge=1, le=512, description="Requests in flight at once.")
    timeout_s: float = Field(120, gt=0, le=3600, description="For one request.")
    retries: int = Field(2, ge=0, le=10, description="After a time-out, a lost connection, 429 or 5xx.")
    window_tokens: int | None = Field(
        None, ge=512, description="The most to use of the model's context. Default: what the server states, or 4096."
    )
    reply_tokens: int = Field(512, ge=16, description="The longest reply, a corrected answer included.")
    extra_body: dict[str, Any] = Field({}, description="Further fields for each request.")

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url is None:
            return None
        # A bare host is a common slip, and all of these servers keep the API under /v1.
        return url if urlsplit(checked_url(url)).path.strip("/") else url.rstrip("/") + "/v1"


class TierSettings(ModelSettings):
    """One model, or a panel whose members take from here whatever they don't set."""

    panel: tuple[ModelSettings, ...] = Field((), max_length=9, description="Models asked in parallel.")
    min_agreement: float = Field(
        1, gt=0.5, le=1, description="The share of a panel's weight that a verdict needs; less escalates."
    )

    def members(self) -> list[ModelSettings]:
        return [self._completed(member) for member in self.panel or (ModelSettings(),)]

    def _completed(self, member: ModelSettings) -> ModelSettings:
        inherited = ModelSettings.model_fields.keys() - member.model_fields_set
        if member.url or member.start:  # A server of its own, which must never get the tier's key.
            inherited -= {"url", "start", "model", "api_key_env", "extra_body"}
        return member.model_copy(update={name: getattr(self, name) for name in inherited})

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        for member in self.members():
            if (member.url is None) == (member.start is None):
                raise ValueError("give each model either url or start")
            if member.start and not member.model:
                raise ValueError("start needs a model")
        return self
