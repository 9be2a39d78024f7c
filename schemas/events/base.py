"""What every event has in common."""

from enum import StrEnum
from hashlib import blake2b
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

JSON_TEXT = "json"

Json = Annotated[Any, JSON_TEXT]
"""Any JSON value. On the wire it is a string of JSON."""

Origin = Literal["live", "import"]
Severity = Literal["low", "medium", "high", "critical"]


class Topic(StrEnum):
    ACTIONS = "actions"
    FINDINGS = "findings"
    CORRECTIONS = "corrections"
    LEDGER = "ledger"
    CONTROL = "control"
    CHECKPOINTS = "checkpoints"
    DEAD_LETTERS = "dead-letters"


class Part(BaseModel):
    """An Avro record. Docstrings under its fields become the schema's and the snapshot's comments."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


class Event(Part):
    """One fact on the log. The store indexes its `action_id`, `agent` and `session_id`, if it has them."""

    topic: ClassVar[Topic]

    id: str
    """Readers keep the first event of each id."""
    time: AwareDatetime
    """When it happened, which for imported history is long before it was appended."""
    origin: Origin = "live"
    """`live` or `import`. Imported history never causes a halt, an alert or a webhook."""
    cause: str | None = None
    """The id of the event that this one was derived from."""
    made_by: str | None = None
    """The version of the rule, prompt or model that made it."""


def derived_id(*parts: str | int) -> str:
    """The id of a derived event, from its cause, its rule and a discriminator: the same on every replay."""
    return blake2b("\x1f".join(map(str, parts)).encode(), digest_size=16).hexdigest()
