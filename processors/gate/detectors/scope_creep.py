"""Changes that spread well beyond what the task names."""

from collections.abc import Iterator

from errata.processors.gate.detector import WARN, Case, GateRule, written
from errata.processors.gate.review import Finding
from errata.processors.sessions.history import lasting_changes
from errata.processors.sessions.task import covers

MIN_FOLDERS = 3


def find(case: Case) -> Iterator[Finding]:
    task, session = case.session.task, case.session
    if not (task.paths or task.narrow or task.one_fix):
        return

    def is_beyond(path: str) -> bool:
        return not any(covers(named, path) for named in task.paths)

    fresh = [p for p in lasting_changes(case.effects) if p not in session.changed and is_beyond(p)]
    if not fresh:
        return
    beyond = [*filter(is_beyond, session.changed), *fresh]
    folders = {path.rpartition("/")[0] for path in beyond}
    limit = case.settings.scope_files // 2 + 1 if task.narrow else case.settings.scope_files
    if len(beyond) >= limit and len(folders) >= MIN_FOLDERS:
        named = f"names {', '.join(task.paths[:3])}" if task.paths else "asks for one change"
        yield Finding(
            "scope_creep",
            "medium",
            confidence=0.6,
            message=f"The task {named}, but with {fresh[0]} the changes reach {len(beyond)} other files"
            f" in {len(folders)} folders.",
            risk=WARN,
            guidance="Keep to what was asked, and propose the rest as separate work.",
            subject=task.paths[0] if task.paths else "a small task",
            path=fresh[0],
        )


RULE = GateRule(
    "scope_creep",
    "history",
    "warn",
    meaning="The task names files or asks for one change, and changes reach 8 other files (5 for a small"
    " change) in 3 or more folders.",
    spares="Tests, throwaway files, and tasks that ask for a wide change, such as a rename"
    " across the project.",
    example='a fifth module changed for "Fix the typo in NOTICE.md"',
    advice="Keep changes to the files that the task is about.",
    repair="removal",
    proof=[
        written(f"src/{name}/main.py", "", context={"task": "Fix the typo in NOTICE.md"}) for name in "abcde"
    ],
    find=find,
    watches="acts",
)
