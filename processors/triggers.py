"""The triggers that look at a completed action."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median

from errata.processors.answers import answer_digest
from errata.processors.recent import push, recall, remember
from errata.processors.stage import flag
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, Severity
from errata.schemas.jsons import digest
from errata.schemas.settings.triggers import TriggerName, TriggerSettings

MAX_INPUTS = 10_000
MAX_BASELINES = 1_000
MAX_FAILED_SESSIONS = 5_000


@dataclass(slots=True)
class TriggerState:
    answers_by_input: OrderedDict[str, list[str]] = field(default_factory=OrderedDict)
    baselines: OrderedDict[str, list[float]] = field(default_factory=OrderedDict)
    failure_by_session: OrderedDict[str, str] = field(default_factory=OrderedDict)


def low_confidence(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    confidence, threshold = action.confidence, settings.low_confidence_below
    if confidence is None or confidence >= threshold:
        return None
    return f"The agent's confidence was {confidence:g}, below {threshold:g}."


def inconsistency(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    rule = settings.inconsistency
    if action.input is None or action.output is None or action.action_type in rule.ignore_action_types:
        return None
    question = digest([action.agent, action.action_type, action.input])
    answers = recall(state.answers_by_input, question, list, MAX_INPUTS)
    push(answers, answer_digest(action), rule.window)
    differing = len(answers) - max(map(answers.count, set(answers)))
    if differing / len(answers) <= rule.max_differing:
        return None
    return f"{differing} of the last {len(answers)} outputs for this input differ from the commonest."


def resource_anomaly(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    rule, usage = settings.resource_anomaly, action.resource_usage
    if usage is None:
        return None
    excesses = []
    for name, unit, value, floor in (
        ("Time", " ms", usage.processing_time_ms, rule.floor_ms),
        ("Memory", " MB", usage.memory_mb, rule.floor_memory_mb),
        ("GPU use", "%", usage.gpu_utilization, rule.floor_gpu_points),
    ):
        if value is None:
            continue
        earlier = recall(
            state.baselines, f"{action.agent}\x1f{action.action_type}\x1f{name}", list, MAX_BASELINES
        )
        if value > floor and len(earlier) >= rule.warm_up:
            usual = median(earlier)  # so that one spike doesn't hide the next
            if value > max(usual * rule.factor, usual + floor):
                excesses.append(f"{name} was {value:g}{unit}, where {usual:g}{unit} is usual.")
        push(earlier, value, max(rule.window, rule.warm_up))
    return " ".join(excesses) or None


def timeout(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    limit_s = settings.timeout.by_action_type.get(action.action_type, settings.timeout.seconds)
    if (duration_ms := action.duration_ms) is None or duration_ms <= limit_s * 1000:
        return None
    return f"It took {duration_ms / 1000:g} s; the limit is {limit_s:g} s."


def error_recovery(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    if action.error is not None:
        remember(state.failure_by_session, action.session_key, action.action_id, MAX_FAILED_SESSIONS)
        return f"It failed: {' '.join(action.error[:400].split())[:160]}"
    failed = state.failure_by_session.pop(action.session_key, None)
    return failed and f"It is the session's first action after the failure of {failed}."


def consent_missing(action: Action, state: TriggerState, settings: TriggerSettings) -> str | None:
    consent = action.consent_state
    if consent is None or not consent.required or consent.user_confirmed or consent.blocked:
        return None
    return "It needed the user's consent, and ran without."


_Check = Callable[[Action, TriggerState, TriggerSettings], str | None]

TRIGGERS: dict[TriggerName, tuple[_Check, Severity]] = {
    "low_confidence": (low_confidence, "medium"),
    "inconsistency": (inconsistency, "medium"),
    "resource_anomaly": (resource_anomaly, "medium"),
    "timeout": (timeout, "medium"),
    "error_recovery": (error_recovery, "low"),
    "consent_missing": (consent_missing, "high"),
}


class Triggers:
    version = "triggers/1"
    state_type = TriggerState

    def __init__(self, settings: TriggerSettings) -> None:
        self._settings = settings
        self._triggers = {rule: how for rule, how in TRIGGERS.items() if rule not in settings.disabled}

    def step(self, state: TriggerState, event: Event) -> Iterator[Event]:
        if type(event) is Action and event.phase == "completed":
            for rule, (check, severity) in self._triggers.items():
                if message := check(event, state, self._settings):
                    yield flag(event, rule, severity, message, made_by=self.version)
