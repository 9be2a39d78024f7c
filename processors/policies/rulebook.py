"""Policies as the gate and the judge of sessions host them."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from errata.processors.gate.detector import Case
from errata.processors.gate.review import NOT_EVALUATED, Finding
from errata.processors.policies.language import Scope
from errata.processors.policies.policy import GROUP, Compiled, binds, covers, digest_of, severity_of
from errata.processors.policies.variables import action_variable, calls_variable, require_whole
from errata.processors.sessions.check import Check, Found, NotEvaluated, Stopped
from errata.processors.sessions.scribe import Moment, Only, Reading, args_of
from errata.schemas.events.actions import Action
from errata.schemas.jsons import digest
from errata.schemas.settings.policies import Policy

Verdict = bool | NotEvaluated
"""Whether a policy holds, or why that can't be said."""

_WHICH_CALLS = Reading(said=False, args=frozenset(), result=frozenset())


class Rulebook:
    """The policies on actions. They are asked together, to share the work of handing CEL the session."""

    def __init__(self, policies: Sequence[Policy], disabled: Collection[str] = ()) -> None:
        self.names = [policy.name for policy in policies]
        self._policies = [each for each in map(Compiled, policies) if each.policy.name not in disabled]
        self.version = digest([digest_of(each.policy) for each in self._policies], size_bytes=4)

    def covers(self, action: Action) -> bool:
        return any(covers(each.policy, action) for each in self._policies)

    def readings(self, agent: str) -> list[Reading]:
        readings = (each.reading for each in self._policies if binds(each.policy, agent))
        return [reading for reading in readings if reading.said or reading.tools != frozenset()]

    def verdicts(self, moment: Moment) -> Iterator[tuple[Policy, Verdict]]:
        scopes: dict[Only, Scope] = {}
        shared: dict[str, Any] = {}
        for each in self._policies:
            if not covers(each.policy, moment.given):
                continue
            reading = each.reading
            if reading.tools not in scopes:
                shared = shared or _of_the_action(moment)
                calls = [call for call in moment.calls if reading.tools is None or call.tool in reading.tools]
                scopes[reading.tools] = Scope(shared | {"calls": calls_variable(calls)})
            try:
                require_whole(moment.transcript, reading)
                yield each.policy, each.holds(scopes[reading.tools])
            except NotEvaluated as reason:
                yield each.policy, reason

    def detect(self, case: Case) -> Iterator[Finding]:
        risks = {"block": 1.0, "warn": min(0.4, case.settings.block_at / 2)}
        for policy, verdict in self.verdicts(case.moment):
            if verdict is False:
                yield Finding(policy.name, severity_of(policy), 1, policy.message, risks[policy.decision])
            elif verdict is not True and policy.on_error == "not_evaluated":
                yield Finding(NOT_EVALUATED, "low", 0, _unanswered(policy, verdict), 0, subject=policy.name)
            elif verdict is not True:
                message, risk = _unanswered(policy, verdict), risks[policy.on_error]
                yield Finding(policy.name, "medium", 0, message, risk, policy.message, subject=NOT_EVALUATED)


def _of_the_action(moment: Moment) -> dict[str, Any]:
    action = moment.action
    return {
        "action": action_variable(action),
        "args": args_of(action),
        "said": moment.said,
        "now": action.time,
    }


def _unanswered(policy: Policy, reason: Verdict) -> str:
    return f"The policy {policy.name} could not be evaluated: {reason}."


def check_of(compiled: Compiled) -> Check:
    """A policy with `at: end`."""
    policy = compiled.policy
    return Check(
        policy.name,
        GROUP,
        "flag",
        meaning=policy.message,
        severity=severity_of(policy),
        version=int(digest_of(policy), 16),
        find=partial(_find, compiled),
        sends_back=lambda session: _blocks(compiled, session),
    )


def readings_at_the_end(policies: Sequence[Compiled], agent: str) -> list[Reading]:
    """With `tools`, a policy is asked only of sessions that called one, so all calls are noted."""
    bound = [each for each in policies if binds(each.policy, agent)]
    return [each.reading for each in bound] + [_WHICH_CALLS for each in bound if each.policy.tools]


def verdict_at_the_end(compiled: Compiled, session: Stopped) -> Verdict | None:
    """None if the policy isn't for this session."""
    policy, transcript, reading = compiled.policy, session.transcript, compiled.reading
    if not binds(policy, session.progress.agent):
        return None
    ran = [call for call in transcript.calls.values() if call.status == "ran"]
    called = {name for call in ran for name in (call.tool, call.type)}
    try:
        if policy.tools and called.isdisjoint(policy.tools):
            require_whole(transcript, _WHICH_CALLS)
            return None
        require_whole(transcript, reading)
        calls = calls_variable(call for call in ran if reading.reads(call.tool))
        said = [each.text for each in transcript.said.values()]
        return compiled.holds(Scope({"calls": calls, "said": said, "now": session.progress.last.time}))
    except NotEvaluated as reason:
        return reason


def _find(compiled: Compiled, session: Stopped) -> Found | None:
    policy, verdict, last = compiled.policy, verdict_at_the_end(compiled, session), session.progress.last
    if not isinstance(verdict, NotEvaluated):
        return Found(policy.message, [last]) if verdict is False else None
    if policy.on_error == "not_evaluated":
        raise verdict
    return Found(f"{_unanswered(policy, verdict)} {policy.message}", [last], NOT_EVALUATED)


def _blocks(compiled: Compiled, session: Stopped) -> bool:
    is_breach = verdict_at_the_end(compiled, session) is False
    return (compiled.policy.decision if is_breach else compiled.policy.on_error) == "block"
