"""What a check of the seals found."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from errata.streams.seals.chain import ORIGIN, Link

MAX_LISTED = 50


@dataclass
class SealReport:
    head: Link = ORIGIN
    intact: int = 0
    """Sealed events that are there, unchanged."""
    unsealed: int = 0
    removed: Counter[str] = field(default_factory=Counter)
    """Events whose removal is on record, by the command."""
    last_removed: dict[str, datetime] = field(default_factory=dict)
    anew: Link | None = None
    breaks: int = 0
    listed: list[str] = field(default_factory=list)
    """The first breaks, each with its place."""

    def add_break(self, text: str, count: int = 1) -> None:
        self.breaks += count
        if len(self.listed) < MAX_LISTED:
            self.listed.append(text)
        elif len(self.listed) == MAX_LISTED:
            self.listed.append("There are more, which are counted and not listed.")

    def add_records(self, partition: str, problems: dict[int, str], note: str) -> None:
        """By offset. Neighbours with the same problem share a line."""
        numbered = enumerate(sorted(problems.items()))
        for (_, problem), run in groupby(numbered, lambda item: (item[1][0] - item[0], item[1][1])):
            first, *rest = (position for _, (position, _) in run)
            offsets = f"offsets {first} to {rest[-1]}" if rest else f"offset {first}"
            self.add_break(f"{partition}, {offsets}: {problem} ({note}).", 1 + len(rest))

    def summary(self) -> str:
        if not self.head.number:
            return "Nothing is sealed yet."
        parts = [f"Sealed events that are unchanged: {self.intact:,}, up to {named(self.head)}."]
        if self.unsealed:
            parts.append(f"Appended since: {self.unsealed:,}.")
        for command, count in self.removed.items():
            parts.append(f"Removed by {command}: {count:,}, last on {when(self.last_removed[command])}.")
        if self.anew:
            who = self.anew.facts["anew"]
            parts.append(f"The chain was begun anew by {who} on {when(self.anew.time)}.")
        return " ".join(parts)


def named(link: Link) -> str:
    return f"seal {link.number} of {when(link.time)}"


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"
