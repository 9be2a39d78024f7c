"""Setting aside what can't be read."""

from datetime import datetime
from hashlib import blake2b
from uuid import uuid4

from errata.schemas.events.base import Origin, derived_id
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.redaction import Redactor

MAX_PAYLOAD_BYTES = 2**20


def dead_letter(
    payload: bytes,
    redactor: Redactor,
    *,
    source: str,
    position: int,
    reason: str,
    time: datetime,
    origin: Origin = "live",
    is_replayable: bool = True,
) -> DeadLetter:
    """In a file or a topic, which may be read again, the same bytes at the same position are the same letter.

    A request is not replayable: the same bytes in another one are another refusal.
    """
    content = blake2b(payload).hexdigest()
    return DeadLetter(
        id=derived_id("dead_letter", source, position, content) if is_replayable else uuid4().hex,
        time=time,
        origin=origin,
        source=source,
        position=position,
        reason=redactor.text(reason),
        # Redacted before the last cut, which could leave half a secret.
        payload=redactor.payload(payload[: 2 * MAX_PAYLOAD_BYTES])[:MAX_PAYLOAD_BYTES],
        size_bytes=len(payload),
    )
