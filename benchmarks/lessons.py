"""What is learned from real coding sessions, and whether it helps later ones.

    python -m benchmarks.lessons CORPUS [MORE_CORPORA…]

Each corpus is a folder with `actions.jsonl.gz`. The first is split in time: lessons come from its earlier
half and brief its later half. Then the gate, with all that every corpus teaches, reviews them all.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from errata.analytics.statistics import wilson_bounds
from errata.auditors.learning import commands, learn
from errata.auditors.learning.briefing import brief
from errata.auditors.learning.library import read_book
from errata.ingest.appending import ingest_rows
from errata.ingest.files.events import read_events
from errata.operations.backtest import Replay, placed
from errata.operations.pipeline import work
from errata.processors.lessons import LessonBook
from errata.schemas.events.findings import Flag
from errata.schemas.settings import Settings
from errata.streams.home import Home

Session = list[dict[str, Any]]

PATTERN_STEPS = 3
HORIZON_STEPS = 5


def sessions_of(corpus: Path) -> list[Session]:
    sessions: dict[str, Session] = defaultdict(list)
    with gzip.open(corpus / "actions.jsonl.gz") as lines:
        for row in map(json.loads, lines):
            sessions[row["session_id"]].append(row)
    return sorted(sessions.values(), key=lambda session: session[0]["timestamp"])


@contextmanager
def taught_by(sessions: list[Session]) -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder), Settings()) as home:
        ingest_rows(home, (row for session in sessions for row in session))
        work(home)
        learn(home)
        yield home


def failure_causes(session: Session) -> Iterator[str | None]:
    editor = None
    for row in session:
        if row["action_type"] == "shell":
            editor = commands.editor_after(row["input"]["command"], editor)
            if row.get("error"):
                command = commands.parse(row["input"]["command"])
                yield command and commands.cause_of(command, row["error"], editor)


def report_coverage(home: Home, later: list[Session]) -> None:
    """A lesson covers a failed command that has its cause."""
    lessons = sorted(read_book(home).lessons.values(), key=lambda lesson: -len(lesson.evidence))
    for size in (1, 5):
        covered: Counter[str] = Counter()
        for session in later:
            briefed = brief(home, session[0].get("context", {}).get("task", ""), session[0]["agent"]).lessons
            for cause in failure_causes(session):
                covered["failed"] += 1
                covered["briefed"] += cause in [lesson.subject for lesson in briefed[:size]]
                covered["commonest"] += cause in [lesson.subject for lesson in lessons[:size]]
        shares = {name: f"{covered[name] / covered['failed']:.1%}" for name in ("briefed", "commonest")}
        print(
            f"Of {covered['failed']} failed commands, covered by {size} of {len(lessons)} lessons: {shares}"
        )


def moments(sessions: list[Session], troubled: set[str]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """The shape of a session's last steps, and whether a gate rule fires within the next few."""
    for session in sessions:
        parsed = [commands.parse(row["input"].get("command") or "") for row in session]
        shapes = [
            (command.tool if command else row["action_type"]) + "!" * bool(row.get("error"))
            for row, command in zip(session, parsed, strict=True)
        ]
        for end in range(PATTERN_STEPS, len(session)):
            ahead = session[end : end + HORIZON_STEPS]
            yield tuple(shapes[end - PATTERN_STEPS : end]), any(row["action_id"] in troubled for row in ahead)


def report_early_warning(earlier: list[Session], later: list[Session], troubled: set[str]) -> None:
    """Fitted on the earlier sessions: a shape warns if trouble followed it at twice the base rate."""
    fitted, tested = list(moments(earlier, troubled)), list(moments(later, troubled))
    seen, followed = Counter(shape for shape, _ in fitted), Counter(shape for shape, bad in fitted if bad)
    threshold = 2 * followed.total() / len(fitted)
    warning = {shape for shape in followed if seen[shape] >= 10 and followed[shape] / seen[shape] > threshold}
    warned = [bad for shape, bad in tested if shape in warning]
    low, high = wilson_bounds(sum(warned) / len(warned), len(warned)) if warned else (0, 1)
    print(
        f"Early warning: trouble followed {sum(warned)} of {len(warned)} warnings ({low:.1%} to {high:.1%}); "
        f"the base rate is {sum(bad for _, bad in tested) / len(tested):.1%}"
    )


def report_blocks(home: Home, corpus: Path) -> None:
    for name, book in (("without lessons", LessonBook()), ("with lessons", read_book(home))):
        replay, actions = Replay(home.settings, book, home.clock()), 0
        for partition, event, _ in placed(
            read_events([corpus / "actions.jsonl.gz"], home.settings), home.settings
        ):
            replay.feed(partition, event)
            actions += 1
        blocked = len({action_id for action_id, _ in replay.gate.blocked})
        print(f"{corpus.name}, {name}: {blocked} of {actions} blocked ({blocked / actions:.2%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    corpora = parser.parse_args().corpora
    sessions = sessions_of(corpora[0])
    earlier, later = sessions[: len(sessions) // 2], sessions[len(sessions) // 2 :]
    with taught_by(earlier) as home:
        report_coverage(home, later)
    with taught_by([session for corpus in corpora for session in sessions_of(corpus)]) as home:
        report_early_warning(
            earlier, later, {flag.action_id for flag in home.store.events(Flag) if flag.guidance}
        )
        for corpus in corpora:
            report_blocks(home, corpus)
        for lesson in read_book(home).lessons.values():
            print(f"{lesson.agent} ×{len(lesson.evidence)} {lesson.rule} [{lesson.subject}]: {lesson.text}")


if __name__ == "__main__":
    main()
