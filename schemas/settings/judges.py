"""The models that judge: where each is served, and how hard it may be pressed."""

from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from errata.schemas.errors import ErrataError
from errata.schemas.settings.base import Section

KEY_VARIABLE = "ERRATA_JUDGE_KEY"
_LIMITS = ("concurrency", "timeout_s", "retries", "window_tokens", "reply_tokens")


def checked_url(url: str) -> str:
    parts = urlsplit(url)
    is_plain = url.isprintable() and " " not in url
    if not (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain):
        raise ValueError("must be an http:// or https:// URL")
    return url


Url = Annotated[str, AfterValidator(checked_url)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class StartSettings(Section):
    """Start a server when the tier has work, and stop it afterwards."""

    command: tuple[str, ...] = Field(default=("vllm", "serve"), min_length=1)
    """The model's name, `--host` and `--port` are appended."""
    args: tuple[str, ...] = ()
    """Further arguments, such as `--max-model-len=8192`."""
    env: dict[str, str] = Field(default_factory=dict)
    """Further environment variables."""
    ready_timeout_s: float = Field(default=900, gt=0)
    """How long downloading and loading the model may take."""


class ModelSettings(Section):
    """One model on an OpenAI-compatible server."""

    url: Url | None = None
    """The API's base, usually ending in `/v1`."""
    start: StartSettings | None = None
    """In place of `url`: start a server for `model`."""
    model: str | None = None
    """The model's name; needed unless the server has only one."""
    api_key_env: VariableName | None = None
    """The environment variable that holds the API key."""
    role: str = Field(default="", max_length=2000)
    """What the model is told to look out for."""
    weight: float = Field(default=1, gt=0, le=1000)
    """Its vote in a panel."""
    concurrency: int = Field(default=16, ge=1, le=512)
    """Requests in flight at once."""
    timeout_s: float = Field(default=120, gt=0, le=3600)
    """The time allowed for one request."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further tries after a time-out, a lost connection or 5xx. With 0, a 429 isn't waited out either."""
    window_tokens: int | None = Field(default=None, ge=512)
    """The most to use of the model's context. By default what the server states, or else 32,768."""
    reply_tokens: int = Field(default=512, ge=16)
    """The longest reply, a corrected answer included."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further fields for each request, such as `reasoning_effort: none`."""

    @field_validator("url")
    @classmethod
    def _with_api_path(cls, url: str | None) -> str | None:
        """A bare host is a common slip, and every local server keeps the API under /v1."""
        return url if url is None or urlsplit(url).path.strip("/") else url.rstrip("/") + "/v1"


class PanelSettings(ModelSettings):
    """One model, or a panel whose members take from here whatever they don't set."""

    panel: tuple[ModelSettings, ...] = Field(default=(), max_length=9)
    """Models, or roles of one model, that are asked in parallel."""
    min_agreement: float = Field(default=1, gt=0.5, le=1)
    """The share of a panel's weight that a verdict needs. With less, the case escalates."""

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


class TierSettings(PanelSettings):
    """One model, a panel, or a judge from another package."""

    plugin: str | None = Field(default=None, min_length=1)
    """In place of a model: the name of an entry point in the group `errata.judges`."""

    def members(self) -> list[ModelSettings]:
        return [] if self.plugin else super().members()

    @model_validator(mode="after")
    def _plugin_stands_alone(self) -> Self:
        if self.plugin and (self.url or self.start or self.panel):
            raise ValueError("give either plugin, or url, start or panel")
        return self


class GatePanelSettings(PanelSettings):
    """Models that join the gate's decision on risky actions. The agent waits for them."""

    start: SkipJsonSchema[StartSettings | None] = None  # refused below, so the manual leaves it out
    timeout_s: float = Field(default=3, gt=0, le=60)
    """The longest that an action waits for the panel."""
    retries: int = Field(default=0, ge=0, le=10)
    """Further tries within that time."""

    @model_validator(mode="after")
    def _is_already_running(self) -> Self:
        if any(member.start for member in self.members()):
            raise ValueError("the gate can't wait for a server to start; give a url")
        return self


class JudgeSettings(Section):
    """The language models. Without any, the audit has the memory judge and people."""

    tier1: TierSettings | None = None
    """Reviews every action. `ERRATA_JUDGE` replaces its model and keeps its limits."""
    tier2: TierSettings | None = None
    """Takes tier 1's conflicts with the agent and its unsure verdicts."""
    gate: GatePanelSettings | None = None
    """Joins the gate's decision on risky actions. Each of its models needs a `url`."""

    @classmethod
    def with_environment(cls, values: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
        url, model = environ.get("ERRATA_JUDGE", "").strip(), environ.get("ERRATA_JUDGE_MODEL") or None
        tier = values["tier1"] if isinstance(values.get("tier1"), dict) else {}
        if not url:
            return {**values, "tier1": {**tier, "model": model}} if tier and model else values
        try:
            checked_url(url)
        except ValueError as error:
            raise ErrataError("ERRATA_JUDGE must be a URL such as http://127.0.0.1:8000/v1.") from error
        key = KEY_VARIABLE if environ.get(KEY_VARIABLE) else None
        limits = {name: tier[name] for name in _LIMITS if name in tier}
        return {**values, "tier1": {**limits, "url": url, "model": model, "api_key_env": key}}
