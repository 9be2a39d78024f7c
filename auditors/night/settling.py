"""Acting on the verdicts: corrections, questions for people, and each day's account."""

from collections.abc import Sequence
from datetime import date
from itertools import chain

from errata.auditors.dossier import Dossier
from errata.auditors.night.account import DayAccount
from errata.auditors.night.cascade import Cascade
from errata.auditors.night.run import Night
from errata.auditors.night.triage import Triage
from errata.auditors.tasks import Task
from errata.auditors.trust.rulings import Ruling
from errata.auditors.voting import correction_confidence
from errata.schemas.events.audit import Review
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction
from errata.schemas.jsons import merge_patch
from errata.streams.store import in_batches

MAX_REVISITS = 150
"""For each task and night."""
_EVENTS_AT_ONCE = 500


def heed_people(night: Night) -> set[Task]:
    """Learn from people's decisions since the last audit, and give way to them. Returns their tasks."""
    tasks = set()
    for page in night.backlog.decided():
        night.examiner.examine(page)
        withdrawals = [withdrawal for dossier in page for withdrawal in _giving_way(night, dossier)]
        _append(night, [*night.backlog.precedents(page), *withdrawals])
        tasks |= {Task.of(dossier.action) for dossier in page}
    night.backlog.catch_up()
    return tasks


def _giving_way(night: Night, dossier: Dossier) -> list[Correction]:
    """A user's word ranks below the audit's on the log, and a reviewer's "right" may race with it."""
    decision, correction = dossier.decision, dossier.correction
    if not (decision and correction and correction.corrected_by == "auditor"):
        return []
    if not decision.correct and decision.expected is None:
        return []
    wanted = dossier.action.output if decision.correct else merge_patch(dossier.output, decision.expected)
    if wanted == dossier.output:
        return []
    return _withdrawals(night, dossier, decision.source, "A person said otherwise.")


def settle_day(night: Night, cascade: Cascade, day: date) -> set[Task]:
    """Correct, queue and account for one day. Returns the tasks that it had."""
    triage, account = Triage(night, day), DayAccount(night, cascade, day)
    for page in night.pages(day):
        night.examiner.examine(page)  # first, so that a judge is held to how it did tonight
        corrections = []
        for dossier in page:
            ruling = night.arbiter.rule(dossier)
            triage.consider(dossier, ruling)
            corrections += _apply(night, dossier, ruling)
            account.count(dossier)
        _append(night, corrections)
    questions = triage.close()
    for events in in_batches(
        chain(questions, account.chances(), filter(None, [account.run(triage)])), _EVENTS_AT_ONCE
    ):
        _append(night, events)
    return account.tasks


def revisit(night: Night, task: Task) -> None:
    """Judge again the recent answers that the memory, now grown, speaks against.

    A second verdict is stored only where it changes the answer.
    """
    memory = night.memory
    if memory is None or not night.settings.memory.revisit_days or night.casebook.form(task) is None:
        return
    misfits = memory.misfits(task, night.home.clock())[:MAX_REVISITS]
    dossiers = {
        dossier.action.action_id: dossier
        for dossier in night.dossiers(misfits)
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
    added = night.home.append(events)
    night.summary.corrections += sum(isinstance(event, Correction) for event in added)
    night.summary.queued += sum(isinstance(event, Review) for event in added)


def _apply(night: Night, dossier: Dossier, ruling: Ruling) -> list[Correction]:
    """The corrections that a ruling calls for. They join the dossier."""
    verdict, action = ruling.favoured, dossier.action
    if verdict is None or not ruling.overrules:
        return []
    reported = night.arbiter.agent_confidence(dossier) if action.confidence is None else action.confidence
    backers = [v for v in dossier.answers() if (v.outcome, v.label) == (verdict.outcome, verdict.label)]
    evidence_count = len(backers) + sum(len(backer.evidence) for backer in backers)
    why = next(filter(None, (backer.reason for backer in reversed(backers))), "")
    correction = Correction(
        id=derived_id(verdict.id, "correction", len(dossier.all(Correction))),
        time=night.home.clock(),
        origin=action.origin,
        cause=verdict.id,
        made_by=verdict.made_by,
        action_id=action.action_id,
        agent=action.agent,
        corrected_by="auditor",
        output=dossier.over_stream(verdict.output),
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
