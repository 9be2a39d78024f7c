"""Every console page and every worked query, on a data folder that has a snapshot.

    python -m benchmarks.console FOLDER

`benchmarks.embedded` and `benchmarks.snapshot` each leave such folders under `--keep`. The pages come over
HTTP from the real server, without its worker, audit and pruner, so the folder stays as it is. Each query
opens the snapshot anew, as `errata query` does.
"""

import re
import statistics
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from errata.analytics.reader import open_snapshot
from errata.auditors.learning.library import read_book
from errata.ingest import dead_letters
from errata.schemas.settings import Settings
from errata.server.console.text import link
from tests.support.server_fixtures import Server

QUERIES = Path(__file__).parents[1] / "docs" / "snapshot.md"
REPEATS = 5
_PLACEHOLDER = "Working out the figures"
_SAMPLE = """SELECT action_id, session_id, agent, day, input::VARCHAR AS input FROM actions
    WHERE session_id IS NOT NULL ORDER BY "timestamp" LIMIT 1"""


class Timing(NamedTuple):
    name: str
    first_s: float
    median_s: float | None
    """Of the requests after the first. None for what is done once for each snapshot."""


def measure(home_folder):
    """A `Timing` for each page, and then for each query."""
    server = Server(Path(home_folder), Settings(), is_home=True)
    with ExitStack() as stack:
        stack.callback(server.home.close)
        stack.callback(server.stop)
        pages = _pages(server.home)
        get = partial(_get, server.start().http)
        timings = _overview(get) + [_timed(name, partial(get, path)) for name, path in pages.items()]
        worked = re.findall(r"^### (.+?)\n.*?```sql\n(.+?)```", QUERIES.read_text(), re.DOTALL | re.MULTILINE)
        return timings + [_timed(title, partial(_query, server.home, sql)) for title, sql in worked]


def table(timings):
    rows = [
        f"| {name} | {first_s:.2f} | {'' if median_s is None else format(median_s, '.2f')} |"
        for name, first_s, median_s in timings
    ]
    return "\n".join([f"| Page or query | First, s | Median of {REPEATS} more, s |", "|---|---|---|", *rows])


def _pages(home):
    """Paths by name. A lesson's page and a dead letter's are among them if the folder has one."""
    [oldest] = _query(home, _SAMPLE)
    word = re.findall(r"\w+", oldest["input"])[-1]
    pages = {
        "Report": "/report",
        "Review queue": "/review",
        "Review of an action": link("/review", id=oldest["action_id"]),
        "Actions": "/actions",
        "Actions, page 100": "/actions?page=100",
        "Actions of an agent": link("/actions", agent=oldest["agent"]),
        "Actions of a day": link("/actions", day=oldest["day"]),
        "Actions flagged by a rule": "/actions?rule=low_confidence",
        "Actions with a mistake": "/actions?show=mistakes",
        "Actions that were corrected": "/actions?show=corrected",
        "Search for a word of the oldest action": link("/actions", q=word),
        "Search for a word that no action has": "/actions?q=xylophonist",
        "An action": link("/action", id=oldest["action_id"]),
        "Sessions": "/sessions",
        "A session": link("/session", id=oldest["session_id"]),
        "Gate": "/gate",
        "Lessons": "/lessons",
        "Dead letters": "/dead-letters",
    }
    for lesson_id in list(read_book(home).lessons)[:1]:
        pages["A lesson"] = link("/lesson", id=lesson_id)
    for letter in dead_letters.open_letters(home, 1):
        pages["A dead letter"] = link("/dead-letter", id=letter.id)
    return pages


def _overview(get):
    """It answers with a placeholder while its figures take long, so the wait for them has its own row."""
    started = time.perf_counter()
    page = get("/")
    first_s = time.perf_counter() - started
    while _PLACEHOLDER in page:
        page = get("/")
    figures = Timing("The overview's figures, once for each snapshot", time.perf_counter() - started, None)
    return [Timing("Overview", first_s, _median_s(partial(get, "/"))), figures]


def _get(http, path):
    return http.get(path).raise_for_status().text


def _query(home, sql):
    with open_snapshot(home) as snapshot:
        return snapshot.rows(sql)


def _timed(name, work):
    return Timing(name, _seconds(work), _median_s(work))


def _median_s(work):
    return statistics.median(_seconds(work) for _ in range(REPEATS))


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a data folder")
    folder = parser.parse_args().folder
    if not (folder / "snapshots" / "latest.duckdb").exists():
        parser.error(f"{folder} has no snapshot")
    print(table(measure(folder)))


if __name__ == "__main__":
    main()
