"""Finding the answers that can be checked, against a person's or against the agent's sure one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from errata.auditors.dossier import Dossier
from errata.auditors.memory.casebook import Casebook, Labelled, confidence_of
from errata.auditors.tasks import Task
from errata.auditors.trust.belief import stated
from errata.auditors.trust.records import AGENT, Records
from errata.auditors.trust.rulings import Arbiter
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Review, Trial, Verdict
from errata.schemas.events.findings import Correction
from errata.schemas.jsons import merge_patch
from errata.schemas.settings.audit import TrustSettings


class Examiner:
    def __init__(
        self, casebook: Casebook, records: Records, arbiter: Arbiter, settings: TrustSettings
    ) -> None:
        self._casebook = casebook
        self._records = records
        self._arbiter = arbiter
        self._settings = settings

    def examine(self, dossiers: Sequence[Dossier]) -> None:
        """Add to the records every answer that can be checked. A tier builds on those below it."""
        spot_checks: dict[Task, list[Trial]] = defaultdict(list)
        for dossier in dossiers:
            spot_checks[Task.of(dossier.action)].extend(_spot_check(dossier))
        for task, checks in spot_checks.items():
            if checks:
                self._records.add(task, AGENT, 0, checks)
        for tier in (0, 1, 2):
            trials = defaultdict(list)
            for dossier in dossiers:
                for verdict, trial in self._trials(dossier, tier):
                    trials[Task.of(dossier.action), verdict.judge].append(trial)
            for (task, judge), of_judge in trials.items():
                self._records.add(task, judge, tier, of_judge)

    def _trials(self, dossier: Dossier, tier: int) -> Iterator[tuple[Verdict, Trial]]:
        case = self._casebook.labelled(dossier.action)
        for verdict in (verdict for verdict in dossier.answers() if verdict.tier == tier):
            # Of other actions only the objections count: agreeing with a good agent proves nothing.
            if not (case and verdict.label) and (case or verdict.outcome != "disagree"):
                continue
            if checked := self._check(dossier, verdict, case):
                yield verdict, self._trial(dossier, verdict, case, *checked)

    def _check(self, dossier: Dossier, verdict: Verdict, case: Labelled | None) -> tuple[bool, bool] | None:
        """Whether the verdict was right, and whether a person says so.

        Users' feedback is left out: they write when the agent is wrong, which flatters whoever objects.
        """
        action, resolution = dossier.action, dossier.resolution
        if resolution and case is None:
            return not resolution.correct, True
        if resolution and case and (resolution.correct or resolution.expected is not None):
            right = action.output if resolution.correct else merge_patch(action.output, resolution.expected)
            return verdict.label == case.form.label_in(right), True
        if any(undone.cause == verdict.id for undone in dossier.undone_by_people()):
            return False, True
        if case and is_sure(action, self._settings) and not resolution and not dossier.is_disputed:
            return verdict.label == case.label, False
        return None

    def _trial(
        self, dossier: Dossier, verdict: Verdict, case: Labelled | None, right: bool, by_person: bool
    ) -> Trial:
        backing = lean = 0.0
        if case and (verdict.tier or by_person):
            hearing = self._arbiter.hearing(dossier, case)
            voice = next(voice for voice in hearing.voices if voice.verdict is verdict)
            # People are asked because of what the agent said, so their trials must allow for it.
            backing, lean = hearing.backing(voice), hearing.lean(voice) if by_person else 0.0
        review = dossier.last(Review)
        was_applied = any(c.cause == verdict.id and not c.undoes for c in dossier.all(Correction))
        return Trial(
            action_id=dossier.action.action_id,
            time=verdict.time,
            right=right,
            by_person=by_person,
            contested=verdict.outcome == "disagree",
            applied=was_applied and (review is None or review.spot_check or not dossier.resolution),
            agent_right=dossier.resolution.correct if dossier.resolution else True,
            confidence=stated(verdict),
            backing=backing,
            lean=lean,
        )


def is_sure(action: Action, settings: TrustSettings) -> bool:
    """Whether the agent's answer may test a judge."""
    return action.confidence is None or action.confidence >= settings.sure_agent


def _spot_check(dossier: Dossier) -> Iterator[Trial]:
    action, resolution = dossier.action, dossier.resolution
    if resolution and resolution.spot_check:
        yield Trial(
            action_id=action.action_id,
            time=resolution.time,
            right=resolution.correct,
            by_person=True,
            agent_right=resolution.correct,
            confidence=confidence_of(action),
        )
