"""A made-up working week, lived day by day. Only the agents and their reviewer are scripted."""

import random
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from errata.auditors.audit import run_audit
from errata.auditors.learning import learn
from errata.auditors.memory.embedder import Embedder, NoEmbedder
from errata.auditors.reviews import open_reviews, resolve
from errata.demo import coding, expenses, notes
from errata.gate import Gate
from errata.gate.checker import read_action
from errata.gate.stopping import StopGate
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.answers import Decision
from errata.schemas.clock import system_clock
from errata.schemas.events.sessions import SessionEnd
from errata.schemas.intake import Intake
from errata.schemas.progress import Progress
from errata.schemas.settings import Settings
from errata.streams.home import Home

DAYS = 5
# More spot checks than the default, so that four mornings give the 30 that an estimate needs.
REVIEWS = {"daily_budget": 14, "spot_check_share": 0.65}


class Week:
    """The five days up to yesterday, on a clock of their own. It reads no settings, so it uses no Kafka."""

    def __init__(self, folder: Path) -> None:
        self.no_memory = _why_no_embedder()
        """Why the memory judge is left out, if it is."""
        audit = {"reviews": REVIEWS, "memory": {"enabled": not self.no_memory}}
        today = system_clock().replace(hour=0, minute=0, second=0, microsecond=0)
        self._now = self._start = today - timedelta(days=DAYS)
        self._rng = random.Random(1)
        self.home = Home(folder, Settings.model_validate({"audit": audit}), lambda: self._now)
        self.truth: dict[str, expenses.Expense] = {}
        """Behind each of the expense agent's actions. Only the reviewer and the user see it."""
        self.sent_back: list[tuple[Decision, str]] = []
        """Each stop that was refused, with the agent's next closing message."""

    def live(self, progress: Progress) -> None:
        for day in range(DAYS):
            progress("demo day", day + 1, DAYS)
            midnight = self._start + timedelta(days=day)
            self._now = midnight + timedelta(hours=9)
            self._answer_reviews()
            self._code(*coding.session(midnight, day))
            self._now = midnight + timedelta(hours=23)
            ingest_rows(self.home, [*self._sort_expenses(midnight), *notes.memories(midnight, day)])
            work(self.home)
            self._now = min(midnight + timedelta(hours=26), system_clock())
            run_audit(self.home)
            learn(self.home)

    def _sort_expenses(self, midnight: datetime) -> list[dict[str, Any]]:
        """A day's actions, and one user's complaint."""
        done = expenses.expenses(midnight, self._rng)
        self.truth |= {each.action["action_id"]: each for each in done}
        wrong = [each for each in done if each.action["output"]["category"] != each.category]
        noticed = max(wrong, key=lambda each: (not each.is_opaque, each.action["output"]["confidence"]))
        complaint = {
            "feedback_on": noticed.action["action_id"],
            "timestamp": self._now.isoformat(),
            "agent": expenses.AGENT,
            "correct": False,
            "expected": {"category": noticed.category},
            "comment": f"that was {noticed.category}, not {noticed.action['output']['category']}.",
        }
        return [*(each.action for each in done), complaint]

    def _code(self, steps: list[coding.Step], when_sent_back: list[coding.Step]) -> None:
        session_id = steps[0]["session_id"]
        with closing(Gate(self.home)) as gate:
            self._take(steps, gate)
            if not (stop := StopGate(self.home).check(coding.AGENT, session_id)).allowed:
                self.sent_back.append((stop, when_sent_back[-1]["input"]["text"]))
                self._take(when_sent_back, gate)
        self.home.append(
            [SessionEnd(id=session_id, time=self._now, agent=coding.AGENT, session_id=session_id)]
        )

    def _take(self, steps: list[coding.Step], gate: Gate) -> None:
        """Each step asks the gate first, and only what it lets through has a result."""
        for step in steps:
            self._now = datetime.fromisoformat(step["timestamp"])
            if step["action_type"] == "message" or gate.check(step).allowed:
                completed = read_action(Intake(self.home.settings), step, self._now, redact=True)
                gate.observe(completed)
                self.home.append([completed])

    def _answer_reviews(self) -> None:
        """Yesterday's questions. The last day's stay open, for whoever runs the demo."""
        for waiting in open_reviews(self.home):
            action_id, reviewer = waiting.review.action_id, "demo-reviewer"
            if expense := self.truth.get(action_id):
                expected, comment = {"category": expense.category}, f"The receipt is for {expense.receipt}."
                resolve(self.home, action_id, reviewer, expected=expected, comment=comment)
            else:
                failed = (action := self.home.store.action(action_id)) and action.error
                resolve(self.home, action_id, reviewer, correct=not (failed or notes.is_wrong(action_id)))


def _why_no_embedder() -> str | None:
    """Asked once, so that a machine with no network doesn't wait for it on every night."""
    try:
        Embedder(Settings().audit.memory)
    except NoEmbedder as error:
        return str(error).split(". ")[0]  # its cure names a setting, and the demo reads none
    return None
