"""One item of a file."""

import re
from typing import Any, NamedTuple

from errata.schemas.jsons import dump_json

CUT_OFF = "the file ends in the middle of this row. If it is still being written, read it again later"
NOT_UTF8 = 'this is not UTF-8 text. Save the file as UTF-8 (in Excel, "CSV UTF-8")'

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Row(NamedTuple):
    """Its value, or why it has none."""

    source: str
    line: int
    value: Any
    text: str = ""
    problem: str | None = None

    @property
    def raw(self) -> bytes:
        """As the file had it, for a dead letter."""
        text = self.text or ("" if self.problem else dump_json(self.value))
        return text.encode(errors="surrogateescape")


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and bool(_STRAY_BYTE.search(text))


def too_large(limit: int) -> str:
    return f"it is longer than limits.document_bytes, which is {limit:,}"
