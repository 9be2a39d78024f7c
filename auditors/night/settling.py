"""Acting on the verdicts: corrections, questions for people, and each day's account."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from errata.auditors.dossier import Dossier
from errata.auditors.night.cascade import Cascade
from errata.auditors.night.run import Night
from errata.auditors.night.sessions import is_troubled, unread
from errata.auditors.night.triage import Triage
from errata.auditors.tasks import Task
from errata.auditors.trust.rulings import Ruling
from errata.auditors.voting import correction_confidence
from errata.schemas.clock import from_micros
from errata.schemas.events.audit import AuditRun, Sampled, Verdict
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.jsons import merge_patch

MAX_REVISITS = 150
"""For each task and night."""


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


def heed_people(night: Night) -> set[Task]:
    """Learn from people's decisions since the last audit, and give way to them. Returns their tasks."""
    tasks = set()
    for page in night.backlog.decided():
        night.home.append(night.backlog.precedents(page))
        night.arbiter.learn(page)
        # A user's word ranks below the audit's on the log, and a reviewer's "right" may race with it.
        for dossier in page:
            decision, correction = dossier.decision, dossier.correction
            if decision and correction and correction.corrected_by == "auditor":
                wanted = (
                    dossier.action.output
                    if decision.correct
                    else merge_patch(dossier.output, decision.expected)
                )
                if (decision.correct or decision.expected is not None) and wanted != dossier.output:
                    _append(night, _withdrawals(night, dossier, decision.source, "A person said otherwise."))
        tasks |= {Task.of(dossier.action) for dossier in page}
    night.backlog.catch_up()
    return tasks


def settle_day(night: Night, cascade: Cascade, day: date) -> set[Task]:
    """Correct, queue and account for one day. Returns the tasks that it had."""
    triage, account = Triage(night, day), DayAccount(night, cascade, day)
    for page in night.pages(day):
        night.arbiter.learn(page)  # first, so that a judge is held to how it did tonight
        corrections = []
        for dossier in page:
            ruling = night.arbiter.rule(dossier)
            triage.consider(dossier, ruling)
            corrections += _apply(night, dossier, ruling)
            account.count(dossier)
        _append(night, corrections)
    triage.close()
    night.home.append(account.chances())
    night.home.append(filter(None, [account.run(triage)]))
    return account.tasks


def revisit(night: Night, task: Task) -> None:
    """Judge again the recent answers that the memory, now grown, speaks against.

    A second verdict is stored only where it changes the answer.
    """
    memory, window = night.memory, timedelta(night.settings.memory.revisit_days)
    if memory is None or not window or night.casebook.form(task) is None:
        return
    misfits = memory.misfits(task)
    newest = min(from_micros(max((case.time_us for case in misfits), default=0)), night.home.clock())
    recent = [case.action_id for case in misfits if newest - from_micros(case.time_us) < window]
    dossiers = {
        dossier.action.action_id: dossier
        for dossier in night.dossiers(recent[:MAX_REVISITS])
        if dossier.has_answer(0, memory.name) and not dossier.is_settled
    }
    events: list[Event] = []
    for opinion in night.opinions(memory, [night.questions.bare(dossier) for dossier in dossiers.values()]):
        dossier = dossiers[opinion.case_id]
        verdict = night.verdict(dossier, memory, 0, opinion)
        dossier.events.append(verdict)
        if corrections := _apply(night, dossier, night.arbiter.rule(dossier)):
            events += [verdict, *corrections]
    _append(night, events)


def _append(night: Night, events: Sequence[Event]) -> None:
    night.summary.corrections += sum(isinstance(event, Correction) for event in night.home.append(events))


def _apply(night: Night, dossier: Dossier, ruling: Ruling) -> list[Correction]:
    """The corrections that a ruling calls for. They join the dossier."""
    verdict, action = ruling.favoured, dossier.action
    if verdict is None or not ruling.overrules:
        return []
    reported = night.arbiter.agent_confidence(dossier) if action.confidence is None else action.confidence
    backers = [v for v in dossier.answers() if (v.outcome, v.label) == (verdict.outcome, verdict.label)]
    evidence_count = len(backers) + sum(len(backer.evidence) for backer in backers)
    why = next(filter(None, (backer.reason for backer in reversed(backers))), "")
    standing = dossier.standing_corrections()
    streams = [correction.output for correction in standing if correction.corrected_by == "stream"]
    correction = Correction(
        id=derived_id(verdict.id, "correction", len(dossier.all(Correction))),
        time=night.home.clock(),
        origin=action.origin,
        cause=verdict.id,
        made_by=verdict.made_by,
        action_id=action.action_id,
        agent=action.agent,
        corrected_by="auditor",
        output=merge_patch(streams[-1], verdict.output) if streams else verdict.output,
        confidence=correction_confidence(ruling.confidence - reported, evidence_count, by_person=False),
        reason=f"{why} {verdict.judge} is {min(ruling.confidence, 0.99):.0%} sure, {ruling.grounds}.".strip(),
        author=verdict.judge,
    )
    corrections = [correction]
    if verdict.outcome == "agree":  # the agent was right after all
        corrections = _withdrawals(night, dossier, verdict, correction.reason)
    dossier.events += corrections
    return corrections


def _withdrawals(night: Night, dossier: Dossier, cause: Event, reason: str) -> list[Correction]:
    changes = {"time": night.home.clock(), "cause": cause.id, "output": None, "reason": reason}
    return [
        correction.model_copy(
            update={"id": derived_id(correction.id, "undo"), "undoes": correction.id} | changes
        )
        for correction in dossier.standing_corrections()
        if correction.corrected_by == "auditor"
    ]
