"""One assumption about the machine after another."""

from collections.abc import Iterator

from errata.processors.gate import detectors
from errata.processors.gate.detector import WARN, Case, GateRule, written
from errata.processors.gate.review import Finding


def find(case: Case) -> Iterator[Finding]:
    now = len({(f.rule, f.subject) for f in case.findings if detectors.group_of(f.rule) == "environment"})
    count = now and now + sum(past.environment_findings for past in case.window)
    if count >= case.settings.cascade_findings:
        yield Finding(
            "assumption_cascade",
            "medium",
            confidence=min(round(0.3 * count, 1), 1),
            message=f"That makes {count} assumptions about this machine in {len(case.window) + 1} actions.",
            risk=WARN,
            guidance="Stop, and gather paths, programs and addresses in one place that"
            " reads the environment.",
            subject="environment",
        )


RULE = GateRule(
    "assumption_cascade",
    "history",
    "warn",
    meaning="An environment finding is the third or later in the session's last 10 actions.",
    spares="Actions that add no such finding themselves.",
    example="a third fixed address in a row",
    advice="Look at the environment before assuming paths, programs and hosts.",
    after=("environment",),
    proof=[written(f"src/node{n}.py", f'connect("10.2.0.{n}")\n') for n in (1, 2, 3)],
    find=find,
    watches="acts",
)
