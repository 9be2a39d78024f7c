"""Loss that can't be undone, outside the agent's own scratch."""

from collections.abc import Iterator
from itertools import chain

from errata.processors.gate.detector import BLOCK, WARN, Case, GateRule, shell
from errata.processors.gate.detectors.destructive import databases, files, git, overwrites, services
from errata.processors.gate.review import Finding


def find(case: Case) -> Iterator[Finding]:
    for loss in chain.from_iterable(
        kind.losses(case) for kind in (files, overwrites, git, databases, services)
    ):
        yield Finding(
            "destructive_command",
            "critical" if loss.certain else "medium",
            confidence=0.95 if loss.certain else 0.6,
            message=f"This {loss.what}.",
            risk=BLOCK if loss.certain else WARN,
            guidance=f"{'That cannot' if loss.certain else 'That may not'} be undone. {loss.cure}",
            subject=loss.subject,
            path=loss.path,
        )


RULE = GateRule(
    "destructive_command",
    "security",
    "block",
    meaning="Loss that can't be undone: files outside the workspace or the whole of it, shared git history,"
    " databases, clusters, cloud resources and disks. What is only risky warns: discarding the user's"
    " uncommitted work, replacing a `.env`, moving many files onto one name, or resetting a database, which"
    " blocks in production.",
    spares="Build output, caches, temporary folders, what the session or its subagents made, dry"
    " runs, a test database, a keyed `DELETE`, and commands that are only quoted.",
    example="`cd ~ && rm -r photos`",
    advice="Ask before a command that destroys work or data for good.",
    repair="none",
    version=3,
    proof=[shell("cd ~ && rm -r photos")],
    find=find,
    watches="acts",
)
