"""What a person is told before and after, the same on the command line, over HTTP and in the console."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from errata.forgetting import files
from errata.forgetting.copies import Copies
from errata.forgetting.search import Search
from errata.forgetting.subject import Subject
from errata.schemas.events.erasure import Erasure, Target
from errata.schemas.events.gate import Halt
from errata.streams.home import Home


class Receipt(BaseModel):
    state: Literal["preview", "forgotten", "already_forgotten"]
    target: Target
    erasure_id: str | None = Field(None, description="The event that records it. Null in a preview.")
    author: str | None = None
    time: datetime | None = None
    actions: int = 0
    sessions: int = 0
    events: dict[str, int] = Field(default_factory=dict, description="By kind.")
    spooled: int = Field(0, description="Items that were still waiting to be sent.")
    files: list[str] = Field(default_factory=list, description="Deleted whole, within the data folder.")
    notes: list[str] = Field(default_factory=list, description="What else changes, and what stays.")
    out_of_reach: list[str] = Field(default_factory=list, description="Copies that Errata can't remove.")
    trimmed_by: date | None = Field(None, description="On Kafka, when `prune` will have trimmed the rest.")

    def headline(self, subject: Subject) -> str:
        if self.time is None:
            return f"Forgetting the {subject} would remove:"
        record = f"{self.time:%Y-%m-%d %H:%M:%S %Z} by {self.author} (erasure {self.erasure_id})"
        if self.state == "already_forgotten":
            return f"Nothing is left of the {subject}, forgotten at {record}."
        return f"The {subject} was forgotten at {record}. Removed:"

    def counts(self) -> dict[str, int]:
        counts = {"actions": self.actions, "sessions": self.sessions, "items in spools": self.spooled}
        counts |= {f"{kind} events": count for kind, count in self.events.items()}
        return {what: count for what, count in counts.items() if count}

    def signed(self, erasure: Erasure) -> "Receipt":
        return self.model_copy(
            update={"erasure_id": erasure.id, "author": erasure.author, "time": erasure.time}
        )


def trimmed_by(home: Home, erased_at: datetime) -> date | None:
    """A day later than its time, since `prune` runs once a day."""
    kept = home.settings.retention
    due = erased_at + timedelta(days=max(kept.detail_days, kept.dead_letter_days) + 1)
    return due.astimezone(home.settings.timezone).date() if home.on_kafka else None


def notes(search: Search, copies: Copies) -> Iterator[str]:
    agents = sorted({agent for agent, _ in search.sessions}) if search.subject.target == "session" else []
    staying = Counter(kind for seq, kind in search.mentions.items() if seq not in search.going)
    target = search.subject.target
    other = "session" if target == "user" else "user"
    facts = {
        f"This is the id of a {other}. Actions that stay unless you forget it as a {other}": search.mistaken,
        "Several agents have a session with this id, unless you name one": agents[1:] and ", ".join(agents),
        "Halts that keep standing, under new ids": sum(type(each) is Halt for each in copies.events),
        "Waivers that go, so that the gate stops the like again": [*search.going.values()].count("Waiver"),
        "Lessons that go, having no other evidence": len(copies.lost_lessons),
        "Those of them that a person had approved": ", ".join(
            f"{x.lesson_id} by {x.approved_by}" for x in copies.lost_lessons if x.approved_by
        ),
        "Other people's actions that lose this user's feedback, and what it corrected": len(search.disputed),
        "Sessions shared with other people, whose own actions and findings stay": len(search.shared),
        "Other people's events that mention the id, and stay": ", ".join(
            f"{count:,} {kind}" for kind, count in staying.most_common()
        ),
        f"{target.title()}s whose id differs only in letter case, and who stay": ", ".join(search.namesakes),
    }
    return (f"{what}: {value}." for what, value in facts.items() if value)


def out_of_reach(home: Home, search: Search, erased_at: datetime) -> Iterator[str]:
    yield "Exports, reports and backups, the agents' own logs, and what went to webhooks and hosted judges."
    yield "Spools on other machines. What they hold from before now is dropped when it arrives."
    if strays := ", ".join(path.name for path in files.unmanaged(home, search)):
        yield f"Files in the data folder that hold the id, and that Errata doesn't manage: {strays}."
    if files.old_mirrors(home):
        yield "Kafka topics that this folder once mirrored. Run this with their settings too, or delete them."
    if home.on_kafka:
        yield (
            "The broker's bytes, which Errata's readers skip and other consumers don't. A daily "
            f"`prune` trims them by {trimmed_by(home, erased_at)}, unless older actions wait for the audit."
        )
        yield (
            "Old values in `ledger`, `control` and `checkpoints`, until the broker compacts them away. "
            "The first two get tombstones, and each worker writes a new checkpoint as soon as it runs."
        )
        yield "Cases in the auditors' work topics, which the broker deletes within the hour."
