"""What the home and its auditors say to each other, as JSON."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from errata.auditors.judge import Case, Opinion
from errata.auditors.memory.embedder import Batch
from errata.schemas.events.actions import Action


class Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    format_version: Literal[1] = 1

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


class Judging(Message):
    case: Case
    memory: Action | None = None
    """The whole action of a `memory_write`, which a panel cross-validates."""


class Embedding(Message):
    embedder: str
    """The identity of the home's. Another model's vectors would look as good, and mean nothing."""
    batches: list[Batch]
    """Made at the home, so that the vectors are the same whoever works them out."""


class Reply(Message):
    opinion: Opinion | None = None
    vectors: bytes = b""
    """Little-endian 32-bit floats, text after text."""
    refusal: str = ""
    """Why this auditor can't do such work at all."""
