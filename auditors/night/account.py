"""Where the audit of one day stands: its `AuditRun`, and each sampled action's chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date

from errata.auditors.dossier import Dossier
from errata.auditors.night.cascade import Cascade
from errata.auditors.night.run import Night
from errata.auditors.night.sessions import is_troubled, unread
from errata.auditors.night.triage import Triage
from errata.auditors.tasks import Task
from errata.schemas.events.audit import AuditRun, Sampled, Verdict
from errata.schemas.events.base import derived_id
from errata.schemas.events.findings import Flag


class DayAccount:
    """Counts a day's actions by how far their audit got."""

    def __init__(self, night: Night, cascade: Cascade, day: date) -> None:
        self._night, self._cascade, self._day = night, cascade, day
        self._counts: Counter[str] = Counter()
        self._sessions: set[str] = set()
        self._group_sizes: Counter[bool] = Counter()
        self._picked: dict[bool, list[tuple[Verdict, float]]] = defaultdict(list)
        self.tasks: set[Task] = set()

    def count(self, dossier: Dossier) -> None:
        due, counts = self._cascade.due(dossier), self._counts
        missing = [seat for seat in due if not dossier.has_answer(*seat)]
        counts["actions"] += 1
        counts["waiting" if missing else "audited" if dossier.answers() else "not_audited"] += 1
        counts["not_evaluated"] += any(dossier.verdict(*seat) for seat in missing)
        counts["corrected"] += any(c.corrected_by == "auditor" for c in dossier.standing_corrections())
        self.tasks.add(Task.of(dossier.action))
        if self._cascade.tiers and dossier.action.session_id and is_troubled(self._night, dossier):
            self._sessions.add(dossier.action.session_id)
        flagged, verdict, sampled = bool(dossier.all(Flag)), dossier.verdict(1), dossier.last(Sampled)
        self._group_sizes[flagged] += 1
        if verdict and verdict.outcome != "not_evaluated":
            self._picked[flagged].append((verdict, sampled.chance if sampled else 1.0))

    def chances(self) -> Iterable[Sampled]:
        for flagged, picked in self._picked.items():
            chance = len(picked) / self._group_sizes[flagged]
            for verdict in (verdict for verdict, stored in picked if stored != chance):
                yield Sampled(
                    id=derived_id(verdict.id, "sampled", len(picked), self._group_sizes[flagged]),
                    time=self._night.home.clock(),
                    origin=verdict.origin,
                    cause=verdict.id,
                    action_id=verdict.action_id,
                    agent=verdict.agent,
                    chance=chance,
                )

    def run(self, triage: Triage) -> AuditRun | None:
        """The day's account, unless it only repeats the last."""
        night, counts, last = self._night, self._counts, self._night.backlog.last_run(self._day)
        is_new_work = (
            last is None or last.actions < counts["actions"] or last.tiers != list(self._cascade.tiers)
        )
        nights = 1 if last is None or is_new_work else last.nights + (last.night != night.date)
        sessions = sum(unread(night, session_id) for session_id in self._sessions)
        if nights > night.settings.wait_nights:
            counts["not_audited"] += counts.pop("waiting", 0)
            sessions = 0
        run = AuditRun(
            id=derived_id(last.id if last else "", "audit", str(self._day)),
            time=night.home.clock(),
            day=self._day,
            night=night.date,
            nights=nights,
            tiers=list(self._cascade.tiers),
            actions=counts["actions"],
            audited=counts["audited"],
            waiting=counts["waiting"],
            not_audited=counts["not_audited"],
            not_evaluated=counts["not_evaluated"],
            sessions_waiting=sessions,
            corrected=counts["corrected"],
            queued=triage.queued,
            unresolved=triage.unresolved,
        )
        night.summary.waiting += run.waiting
        night.summary.not_audited += run.not_audited
        night.summary.unresolved += run.unresolved
        return None if not run.actions or (last and _repeats(run, last)) else run


def _repeats(run: AuditRun, last: AuditRun) -> bool:
    ignored = {"id", "time"} if run.waiting or run.sessions_waiting else {"id", "time", "night", "nights"}
    return run.model_dump(exclude=ignored) == last.model_dump(exclude=ignored)
