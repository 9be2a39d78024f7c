"""The triggers that look at a completed action."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from errata.processors.answers import answer_digest
from errata.processors.recent import push, recall, remember
from errata.processors.rule import Rule, version_of
from errata.processors.stage import Gone, flag
from errata.schemas.events.actions import Action
from errata.schemas.events.base import Event, Severity
from errata.schemas.jsons import digest
from errata.schemas.settings.triggers import TriggerSettings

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


def _trigger(name: str, severity: Severity, example: str, meaning: str, mistake: bool = False) -> Rule:
    return Rule(name, "trigger", "flag", severity=severity, example=example, meaning=meaning, mistake=mistake)


RULES = (
    _trigger("low_confidence", "medium", "a confidence of 0.6",
             "The agent reported a confidence below 0.75."),
    _trigger("user_disagreement", "high", "a user names another team",
             "Feedback disputes the action. If it gives the right value, that becomes a correction at"
             " once."),
    _trigger("inconsistency", "medium", "one ticket given two labels",
             "Over 20% of the last 10 outputs for one agent, type and input differ from the commonest,"
             " whatever their key order and confidence. Commands, file operations and tool calls are left"
             " out, since their output is the world's reply."),
    _trigger("resource_anomaly", "medium", "900 ms where 200 ms is usual",
             "Time, memory or GPU use is over 1.5 times the median of the last 50 for that agent and type."
             " It needs 10 to start, and an excess of over 50 ms, 16 MB or 10 points."),
    _trigger("timeout", "medium", "an answer that took 8 s",
             "It took over 5 s, or was allowed and had not completed 15 minutes later."),
    _trigger("error_recovery", "low", "a command that exits with 1",
             "It failed, or is its session's first action after a failure."),
    _trigger("consent_missing", "high", "a payment that nobody confirmed",
             "Consent was required and not given, and the action was not blocked.",
             mistake=True),
    _trigger("not_evaluated", "low", "a command with 2,000 pipes",
             "The action is past the limits of the gate's rules."),
)  # fmt: skip
"""Those without a check here are raised in `feedback.py` and `gate/stage.py`."""

_CHECKS = {
    check.__name__: check
    for check in (low_confidence, inconsistency, resource_anomaly, timeout, error_recovery, consent_missing)
}


class Triggers:
    version = version_of("triggers/1", RULES)
    state_type = TriggerState

    def __init__(self, settings: TriggerSettings) -> None:
        self._settings = settings
        self._triggers = [
            rule for rule in RULES if rule.name in _CHECKS and rule.name not in settings.disabled
        ]

    def forget(self, state: TriggerState, gone: Gone) -> None:
        gone.drop_sessions(state.failure_by_session)  # the rest is hashes and numbers

    def step(self, state: TriggerState, event: Event) -> Iterator[Event]:
        if type(event) is Action and event.phase == "completed":
            for rule in self._triggers:
                if message := _CHECKS[rule.name](event, state, self._settings):
                    yield flag(event, rule.name, rule.severity, message, made_by=self.version)
