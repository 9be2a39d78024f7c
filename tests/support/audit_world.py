"""A small made-up help desk, scripted judges, and a home to audit them in."""

import random
from dataclasses import dataclass, field
from datetime import timedelta

from errata.auditors import reviews
from errata.auditors.audit import run_audit
from errata.auditors.dossier import load_dossier
from errata.auditors.judge import Opinion
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.events.findings import Correction
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, ManualClock

TOPICS = {
    "billing": ["my invoice is wrong", "I was charged twice", "the bill is too high", "my payment failed"],
    "delivery": ["where is my parcel", "the package is late", "the courier never came", "track my shipment"],
    "login": ["I forgot my password", "I can't sign in", "my account is locked", "the login code is lost"],
    "returns": ["I want to send it back", "how do I return this", "swap for another size", "a return label"],
}
OPENINGS = ["", "hello, ", "urgent: ", "good morning, ", "please help, ", "hi team, "]
ENDINGS = ["", " today", " again", ", thanks", " this week", ", sadly", " as of now"]


@dataclass
class Scripted:
    """A judge whose `reply(case)` gives the fields of each opinion. It notes what it was asked."""

    reply: object
    name: str = "scripted"
    version: str = "1"
    asked: list = field(default_factory=list)

    def judge(self, cases):
        for case in cases:
            self.asked.append(case)
            yield Opinion(case.id, **self.reply(case))


class World:
    def __init__(self, folder, *, memory=False, timezone="UTC", **audit):
        audit.setdefault("memory", memory if isinstance(memory, dict) else {"enabled": memory})
        self.clock = ManualClock(NOON + timedelta(days=1))
        self.home = Home(folder, Settings.model_validate({"audit": audit, "timezone": timezone}), self.clock)
        self.truth = {}

    def add(self, *rows):
        defaults = {"agent": "desk", "action_type": "route", "timestamp": NOON.isoformat()}
        assert not ingest_rows(
            self.home, [row if "feedback_on" in row else defaults | row for row in rows]
        ).rejected
        work(self.home)

    def ticket(self, action_id, text, label, confidence, *, truth=None, day=0):
        self.truth[action_id] = truth or label
        return {
            "action_id": action_id,
            "timestamp": (NOON + timedelta(days=day)).isoformat(),
            "input": {"text": text},
            "output": {"queue": label} | ({} if confidence is None else {"confidence": confidence}),
        }

    def add_day(self, day=0, *, sure=60, wrong=10, unsure=10):
        """The agent is right when it is sure, and right half the time when it is not."""
        dice, rows = random.Random(day), []
        for kind, count in (("sure", sure), ("wrong", wrong), ("unsure", unsure)):
            for number in range(count):
                truth, other = dice.sample(sorted(TOPICS), 2)
                text = "".join(map(dice.choice, (OPENINGS, TOPICS[truth], ENDINGS))) + f" #{day}{number}"
                label, confidence = other if kind == "wrong" else truth, 0.97 if kind == "sure" else 0.45
                rows.append(
                    self.ticket(f"{kind}-{day}-{number}", text, label, confidence, truth=truth, day=day)
                )
        self.add(*rows)

    def judge(self, accuracy=1.0, name="scripted", **fields):
        def reply(case):
            dice, truth = random.Random(case.id + name), self.truth[case.id]
            other = dice.choice([choice for choice in case.choices if choice != truth])
            label = truth if dice.random() < accuracy else other
            return {"stance": "label", "label": label, "confidence": 0.99} | fields

        return Scripted(reply, name)

    def audit(self, *judges, **options):
        return run_audit(self.home, tiers=dict(enumerate(judges, 1)), **options)

    def dossier(self, action_id):
        return load_dossier(self.home.store, action_id)

    def label(self, action_id):
        return self.dossier(action_id).output["queue"]

    def mistakes(self):
        return sorted(action_id for action_id, truth in self.truth.items() if self.label(action_id) != truth)

    def events(self, kind):
        return self.home.store.events(kind)

    def automatic(self):
        return [c for c in self.events(Correction) if c.corrected_by == "auditor"]

    def queue(self):
        return [item.review for item in reviews.open_reviews(self.home)]

    def answer(self, action_id, reviewer="ada"):
        return reviews.resolve(self.home, action_id, reviewer, expected={"queue": self.truth[action_id]})
