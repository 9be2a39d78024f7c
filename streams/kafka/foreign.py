"""Records that a producer wrote straight to Kafka. They passed no door, so they are redacted when read."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from errata.schemas.codec import Codec
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Event
from errata.schemas.intake import NEVER_REDACTED
from errata.schemas.redaction import Redactor
from errata.streams.log import Record

REDACTED_HEADER = ("errata.redacted", b"1")
"""On what Errata itself writes to `actions`, which its readers then don't search again."""

_KEPT = {*Event.model_fields, *NEVER_REDACTED}
_ESCAPED_ASCII = re.compile(rb"\\u00[2-7]|\\/")  # Gson writes `=` so, and PHP `/`.


class ForeignRecord(Record):
    """One without `REDACTED_HEADER`."""

    __slots__ = ()


class Screen:
    def __init__(self, codec: Codec, redactor: Redactor) -> None:
        self._codec = codec
        self._redactor = redactor
        self._plain_codec = Codec()  # Reading must need no right to register a schema.

    def redacted(self, records: Sequence[Record]) -> list[Record]:
        """A record with nothing to hide keeps its bytes."""
        return [
            Record(each.offset, each.key, self._value(each.value), each.appended_ms)
            if type(each) is ForeignRecord
            else each
            for each in records
        ]

    def _value(self, data: bytes) -> bytes:
        # Avro holds texts as they are, so most records are cleared without being decoded.
        if not (self._redactor.may_change(data) or _ESCAPED_ASCII.search(data)):
            return data
        try:
            event = self._codec.decode(data)
            texts = {
                k: v for k, v in vars(event).items() if k not in _KEPT and isinstance(v, str | list | dict)
            }
            hidden = self._redactor.value(texts)
            if hidden == texts:
                return data
            return self._plain_codec.encode(event.model_validate(vars(event) | hidden))
        except (BadMessage, ValidationError):
            return self._redactor.payload(data)  # It becomes a dead letter, but is mirrored too.
