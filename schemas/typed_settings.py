"""The settings file as people type it, and paste it from a page."""

import codecs
import re
from typing import Any

from errata.schemas.errors import BadMessage
from errata.schemas.parsing import read_share

_FENCE = re.compile(r"^```.*$", re.MULTILINE)
_PASTED_SPACE = re.compile(r"^\xa0[ \xa0]*|(?<=:)\xa0|\xa0(?=:)", re.MULTILINE)


def settings_text(data: bytes) -> str:
    """Without a code fence or no-break spaces, and with every line where it was."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadMessage(f"line {line} is not UTF-8 text. Save the file as UTF-8") from None
    return _PASTED_SPACE.sub(lambda found: " " * len(found[0]), _FENCE.sub("", text))


def share_as_written(value: Any) -> Any:
    """For a pydantic validator: 80% and 0,8 are 0.8."""
    try:
        return read_share(value) if isinstance(value, str) else value
    except BadMessage as error:
        raise ValueError(str(error)) from None
