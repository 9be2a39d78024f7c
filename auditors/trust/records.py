"""Earned trust: each judge's record on each task, and the say that it gives."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from statistics import NormalDist

from errata.auditors.memory.casebook import confidence_of
from errata.auditors.tasks import Task
from errata.auditors.trust import calibration
from errata.auditors.trust.calibration import Mark
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import AgentRecord, JudgeRecord, Trial, Verdict
from errata.schemas.events.base import derived_id
from errata.schemas.jsons import digest
from errata.schemas.settings.audit import TrustSettings

AGENT = ""
"""Stands for the judge's name in the agent's own record."""

MAX_TRIALS = 400
"""Of each sort: those checked by people, and those checked against the agent."""

_RECENT_TRIALS = (10, 20, 40, 80, 160, 320)
_DECLINE_Z = 4.0  # high, because it is tested at several lengths on every night
_MIN_OVERTURNED = 3
_OVERTURNS_REMEMBERED = 100  # decisions; a judge without a say makes no corrections that could clear it
_SAME_NIGHT = timedelta(hours=24)
_UNCHECKED = calibration.Calibration([], calibration.AGENT)


class Standing:
    """What a judge's trials show."""

    def __init__(self, trials: Sequence[Mark], settings: TrustSettings) -> None:
        self.trials = since_decline(trials)
        self.z = NormalDist().inv_cdf(settings.level)
        self.has_record = len(self.trials) >= settings.min_trials
        self.right = sum(trial.right for trial in self.trials)
        self.lower_bound = wilson_low(self.right, len(self.trials), self.z)
        self.has_say, self.reason = self._say(settings)

    @cached_property
    def calibration(self) -> calibration.Calibration:
        return calibration.Calibration(self.trials, calibration.JUDGE)

    def covers(self, verdict: Verdict) -> bool:
        """Whether the record speaks for the judge as it was when it gave this verdict."""
        return self.has_say and verdict.time >= self.trials[0].time - _SAME_NIGHT

    def _say(self, settings: TrustSettings) -> tuple[bool, str]:
        if not self.has_record:
            return (
                False,
                f"only {len(self.trials)} of the {settings.min_trials} checked answers that it needs",
            )
        # People are asked about the hardest cases, on which every judge looks bad.
        fair = [trial for trial in self.trials if not trial.by_person]
        fair = fair if len(fair) >= settings.min_trials else list(self.trials)
        hits = sum(trial.right for trial in fair)
        if wilson_low(hits, len(fair), self.z) <= 0.5:
            return False, f"matched only {hits} of {len(fair)} checked answers"
        recent = [trial for trial in self.trials if trial.by_person][-_OVERTURNS_REMEMBERED:]
        seen = [trial for trial in recent if trial.applied]
        upheld, overturned = sum(trial.right for trial in seen), sum(trial.agent_right for trial in seen)
        if overturned >= max(_MIN_OVERTURNED, upheld + 1):
            return False, f"people overturned {overturned} of the {len(seen)} corrections that they saw"
        return True, f"matched {self.right} of {len(self.trials)} checked answers"


def wilson_low(hits: int, count: int, z: float) -> float:
    if not count:
        return 0.0
    return (hits + z * z / 2 - z * math.sqrt(hits * (count - hits) / count + z * z / 4)) / (count + z * z)


def since_decline(trials: Sequence[Mark]) -> Sequence[Mark]:
    """The trials since the judge got clearly worse, or all of them. A good past must not hide a bad night."""
    worst, start = _DECLINE_Z, None
    for by_person in (False, True):
        alike = [trial for trial in trials if trial.by_person is by_person]
        errors = [not trial.right for trial in alike]
        for recent in (count for count in _RECENT_TRIALS if count + _RECENT_TRIALS[0] <= len(alike)):
            rate, earlier = sum(errors) / len(errors), len(errors) - recent
            rise = sum(errors[-recent:]) / recent - sum(errors[:-recent]) / earlier
            spread = math.sqrt(max(rate * (1 - rate), 0.05) * (1 / recent + 1 / earlier))
            if rise / spread > worst:
                worst, start = rise / spread, alike[-recent]
    return trials[trials.index(start) :] if start else trials


class Records:
    """The records as of the last audit, with tonight's trials added."""

    def __init__(
        self, stored: Callable[[Task, str], JudgeRecord | AgentRecord | None], settings: TrustSettings
    ) -> None:
        self._stored = stored
        self._settings = settings
        self._trials: dict[tuple[Task, str], list[Mark]] = {}
        self._tiers: dict[tuple[Task, str], int] = {}
        self._standings: dict[tuple[Task, str], Standing] = {}
        self._agents: dict[Task, calibration.Calibration] = {}

    def standing(self, task: Task, judge: str) -> Standing:
        if (task, judge) not in self._standings:
            self._standings[task, judge] = Standing(self._trials_of(task, judge), self._settings)
        return self._standings[task, judge]

    def agent_confidence(self, action: Action) -> float:
        """What it reported, or an assumed accuracy, as spot checks bear it out."""
        task = Task.of(action)
        if task not in self._agents:
            checks = self._trials_of(task, AGENT)
            self._agents[task] = calibration.Calibration(checks, calibration.AGENT) if checks else _UNCHECKED
        return self._agents[task].accuracy(confidence_of(action))

    def add(self, task: Task, judge: str, tier: int, trials: Iterable[Trial]) -> None:
        """Adding the same trial again changes nothing. A person's replaces the agent's."""
        before = self._trials_of(task, judge)
        merged = {trial.action_id: trial for trial in before}
        for trial in trials:
            known = merged.get(trial.action_id)
            if known is None or (known.by_person, known.right) != (trial.by_person, trial.right):
                merged[trial.action_id] = Mark(**vars(trial))
        # Within a batch the order is a hash, so that ids sorted by topic don't look like a decline.
        ordered = sorted(merged.values(), key=lambda trial: (trial.time, derived_id(trial.action_id)))
        kept = {
            trial.action_id
            for by_person in (False, True)
            for trial in [trial for trial in ordered if trial.by_person is by_person][-MAX_TRIALS:]
        }
        after = [trial for trial in ordered if trial.action_id in kept]
        if after != before:
            self._trials[task, judge], self._tiers[task, judge] = after, tier
            self._standings.pop((task, judge), None)
            if judge == AGENT:
                self._agents.pop(task, None)

    def changed(self, now: datetime) -> Iterator[JudgeRecord | AgentRecord]:
        return (self._record(task, judge, now) for task, judge in self._tiers)

    def _trials_of(self, task: Task, judge: str) -> list[Mark]:
        if (task, judge) not in self._trials:
            record = self._stored(task, judge)
            self._trials[task, judge] = [Mark(**vars(trial)) for trial in record.trials] if record else []
        return self._trials[task, judge]

    def _record(self, task: Task, judge: str, now: datetime) -> JudgeRecord | AgentRecord:
        trials = [Trial(**mark._asdict()) for mark in self._trials[task, judge]]
        earlier = self._stored(task, judge)
        content = digest([(trial.action_id, trial.right, trial.by_person) for trial in trials])
        id_ = derived_id(earlier.id if earlier else "", "record", *task, judge, content)
        if judge == AGENT:
            return AgentRecord(
                id=id_, time=now, agent=task.agent, action_type=task.action_type, trials=trials
            )
        standing = self.standing(task, judge)
        conflicts = [trial for trial in standing.trials if trial.by_person and trial.contested]
        return JudgeRecord(
            id=id_,
            time=now,
            judge=judge,
            tier=self._tiers[task, judge],
            agent=task.agent,
            action_type=task.action_type,
            has_say=standing.has_say,
            reason=standing.reason,
            checked=len(standing.trials),
            right=standing.right,
            checked_by_people=sum(trial.by_person for trial in standing.trials),
            wins=sum(trial.right for trial in conflicts),
            losses=sum(trial.agent_right for trial in conflicts),
            lower_bound=standing.lower_bound,
            trials=trials,
        )
