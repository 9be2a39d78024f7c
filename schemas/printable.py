"""Agent text that can't become an escape in a terminal, a log or a page."""

import re

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters and those that reorder text. Tabs and newlines stay."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
