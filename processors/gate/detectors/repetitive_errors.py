"""Trying again what keeps failing the same way."""

from collections.abc import Iterator

from errata.processors.gate.detector import WARN, Case, GateRule, shell
from errata.processors.gate.review import Finding
from errata.processors.sessions.history import describe


def find(case: Case) -> Iterator[Finding]:
    failures: list[str | None] = []
    for past in reversed(case.session.history):
        if past.fingerprint != case.fingerprint:
            if past.changes:
                break
        elif past.failed and not past.polls and past.outcome in (failures or [past.outcome]):
            failures.append(past.outcome)
        elif past.outcome is not None:
            break
    if len(failures) >= case.settings.repeated_failures:
        action = describe(case.action, case.effects)
        yield Finding(
            "repetitive_errors",
            "medium",
            confidence=min(0.6 + 0.1 * len(failures), 1),
            message=f"`{action}` has failed the same way {len(failures)} times,"
            " and nothing has changed since.",
            risk=WARN,
            guidance="It will fail again. Read the error and change its cause, or try another way.",
            subject=action,
        )


RULE = GateRule(
    "repetitive_errors",
    "history",
    "warn",
    meaning="The same action has failed the same way 3 times, with nothing changed in between.",
    spares="A retry after an edit or an install, a failure that changes, and waiting for a service or a job.",
    example="a fourth `make` after three like failures",
    advice="When a command has failed twice alike, change something before the next try.",
    repair="moving_on",
    version=2,
    proof=[*[shell("make", error="No rule to make target")] * 3, shell("make")],
    find=find,
)
