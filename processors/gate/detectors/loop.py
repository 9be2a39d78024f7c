"""Going round in a cycle that gets nowhere."""

from collections.abc import Iterator

from errata.processors.gate.detector import WARN, Case, GateRule, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.history import describe

MAX_PERIOD = 5


def find(case: Case) -> Iterator[Finding]:
    history, turns = case.session.history, case.settings.loop_turns
    if any(finding.rule == "repetitive_errors" for finding in case.findings):
        return
    for period in range(1, min(MAX_PERIOD, len(history) // turns) + 1):
        if history[-period].fingerprint != case.fingerprint:
            continue
        recent = history[-period * turns :]
        pairs = zip(recent, recent[period:], strict=False)
        repeats = all((a.fingerprint, a.outcome) == (b.fingerprint, b.outcome) for a, b in pairs)
        # With no results to compare, only edits that undo each other are known to get nowhere.
        is_known = all(past.outcome for past in recent) or (period > 1 and bool(case.effects.writes))
        if repeats and is_known and not any(past.polls for past in recent):
            action = describe(case.action, case.effects)
            cycle = "The same action" if period == 1 else f"The same {period} actions"
            yield Finding(
                "loop",
                "medium",
                confidence=0.8,
                message=f"{cycle} gave the same results {turns} times, and `{action}` starts another turn.",
                risk=WARN,
                guidance="Another turn will teach nothing new. Sum up what is known, and take"
                " another way or ask.",
                subject=action,
            )
            return


RULE = GateRule(
    "loop",
    "history",
    "warn",
    meaning="A cycle of up to 5 actions has gone round 3 times with the same results, and starts again.",
    spares="Polling what is still under way, paging, and any cycle whose results change.",
    example="switching between two branches for the fourth time",
    advice="When steps start to undo or repeat one another, stop and choose another approach.",
    after=("repetitive_errors",),
    repair="moving_on",
    version=2,
    proof=[shell(f"git switch {name}", output={"text": "ok"}) for name in "abababa"],
    find=find,
)
