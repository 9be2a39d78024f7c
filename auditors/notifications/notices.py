"""What a webhook is told, read off the log."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from html import escape
from itertools import groupby
from typing import Any

from errata.schemas.events.audit import Review
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Correction
from errata.schemas.jsons import dump_json
from errata.schemas.settings.notifications import WebhookSettings
from errata.streams.seals.seal import Seal
from errata.streams.store import Store

FORMAT_VERSION = 1
MAX_LISTED_REVIEWS = 100
MAX_SUMMARY_CHARS = 1000

_KINDS: dict[str, type[Correction | Review]] = {"corrections": Correction, "reviews": Review}


@dataclass(frozen=True, slots=True)
class Notice:
    id: str  # The same on every try and every replay.
    type: str
    time: datetime
    data: dict[str, Any]
    summary: str

    def body(self, format: str) -> bytes:
        if format == "slack":
            # Escaped and unformatted, agent text can't ping a channel or pose as a link.
            text = escape(" ".join(self.summary.split())[:MAX_SUMMARY_CHARS], quote=False)
            return dump_json({"text": text, "mrkdwn": False, "unfurl_links": False}).encode()
        envelope = {"version": FORMAT_VERSION, "id": self.id, "type": self.type}
        return dump_json({**envelope, "timestamp": self.time.isoformat(), "data": self.data}).encode()


def notices(store: Store, webhook: WebhookSettings, after_seq: int) -> Iterator[tuple[int, int, Notice]]:
    """Each notice, after the `seq` of the first and the last event in it. A day's reviews share one."""
    kinds = [kind for name, kind in _KINDS.items() if name in webhook.events]
    entries = store.scan(*kinds, after_seq=after_seq) if kinds else iter(())
    wanted = ((seq, event) for seq, event in entries if _concerns(webhook, event, store))
    for _, group in groupby(wanted, key=lambda entry: getattr(entry[1], "day", entry[0])):
        seqs, events = zip(*group, strict=True)
        notice = _of_correction(events[0]) if isinstance(events[0], Correction) else _of_reviews(events)
        yield seqs[0], seqs[-1], notice


def of_seal(seal: Seal, now: datetime) -> Notice:
    return Notice(
        id=derived_id("notice", str(seal), now.date().isoformat()),
        type="log.sealed",
        time=now,
        data={"seal": str(seal)},
        summary=f"Errata: today's seal. Keep this message. To test the log: errata seal --check {seal}",
    )


def _concerns(webhook: WebhookSettings, event: Correction | Review, store: Store) -> bool:
    if event.origin != "live" or (webhook.agents and event.agent not in webhook.agents):
        return False
    # A person's decision on an imported action is live itself, but it is still about history.
    action = store.action(event.action_id)
    return action is None or action.origin == "live"


def _of_correction(correction: Correction) -> Notice:
    fields = {"id", "action_id", "agent", "corrected_by", "output", "confidence", "reason", "undoes"}
    change = (
        "had a correction undone" if correction.undoes else f"is now {dump_json(correction.output)[:300]}"
    )
    return Notice(
        id=derived_id("notice", correction.id),
        type="correction.undone" if correction.undoes else "correction.created",
        time=correction.time,
        data=correction.model_dump(mode="json", include=fields),
        summary=f"Errata: action {correction.action_id} of {correction.agent} {change} "
        f"({correction.corrected_by}). {correction.reason}",
    )


def _of_reviews(reviews: tuple[Review, ...]) -> Notice:
    day, urgent = reviews[0].day.isoformat(), sum(review.priority == "high" for review in reviews)
    fields = {"action_id", "agent", "reason", "priority"}
    listed = [review.model_dump(include=fields) for review in reviews[:MAX_LISTED_REVIEWS]]
    return Notice(
        id=derived_id("notice", *(review.id for review in reviews)),
        type="reviews.waiting",
        time=reviews[-1].time,
        data={"day": day, "count": len(reviews), "reviews": listed},
        summary=f"Errata: new reviews for {day}: {len(reviews)}, {urgent} of high priority. "
        "Open the console, or run: errata review list",
    )
