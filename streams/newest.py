"""The latest actions, read from the log itself, for a process that has no store or must not build one."""

from collections.abc import Iterator
from contextlib import suppress

from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Topic
from errata.streams.home import Home

NEWEST_RECORDS = 20_000
"""Of each partition."""


def newest_actions(home: Home, *, appended_since_ms: float = 0) -> Iterator[Action]:
    for partition, end in enumerate(home.log.end_offsets(Topic.ACTIONS)):
        offset = max(0, end - NEWEST_RECORDS)
        while offset < end and (records := home.log.read(Topic.ACTIONS, partition, offset)):
            offset = records[-1].offset + 1
            for value in (record.value for record in records if record.appended_ms >= appended_since_ms):
                with suppress(BadMessage):  # the worker makes its dead letter
                    if isinstance(event := home.codec.decode(value), Action):
                        yield event
