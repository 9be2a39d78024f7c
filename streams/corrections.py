"""The corrections topic as producers follow it: the same pages and cursors by HTTP and from the log."""

import re

from errata.schemas.answers import CorrectionPage
from errata.schemas.errors import BadMessage
from errata.schemas.events.base import Topic
from errata.schemas.events.findings import Correction
from errata.streams.cursor import Cursor
from errata.streams.home import Home

CURSOR_PATTERN = r"^[0-9]{1,18}(\.[0-9]{1,18})*$"


def read_corrections(home: Home, after: str | None, agent: str | None) -> CorrectionPage:
    """Empty only at the end of the topic."""
    offsets = (
        [int(offset) for offset in after.split(".")] if after and re.match(CURSOR_PATTERN, after) else []
    )
    ends = home.log.end_offsets(Topic.CORRECTIONS)
    past_the_end = len(offsets) > len(ends) or any(at > end for at, end in zip(offsets, ends, strict=False))
    if after and (past_the_end or not offsets):
        raise BadMessage("That cursor is not from this log. Leave it out to read from the beginning.")
    cursor = Cursor(home.log, home.codec, Topic.CORRECTIONS, offsets)
    found: list[Correction] = []
    while not found and (events := cursor.poll()):
        found = [e for e in events if isinstance(e, Correction) and agent in (None, e.agent)]
    return CorrectionPage(corrections=found, cursor=".".join(map(str, cursor.offsets)))
