"""Everything that the report says, as data."""

from dataclasses import dataclass
from itertools import islice

from errata.analytics.accuracy import Accuracy, accuracy_by
from errata.analytics.engine import sql_file
from errata.analytics.learning import Learning, learning
from errata.analytics.measures import Measure, measures, safety_score
from errata.analytics.reader import Row, Snapshot
from errata.analytics.session_report import SessionReport, recurring_problems, session_report
from errata.analytics.sessions import session_parts
from errata.analytics.statistics import Estimate, proportion

MOST_ROWS = 20
"""Of agents and of judges' records. The snapshot has them all."""
MOST_DAYS = 90


@dataclass(frozen=True)
class Report:
    """The rows' columns are those of the files in `sql/report`."""

    overview: Row
    sessions: SessionReport
    problems: list[Row]
    safety: Estimate | None
    measures: list[Measure]
    accuracy: Accuracy
    accuracy_by_agent: dict[str, Accuracy]
    calibration: dict[str, list[tuple[float, Estimate]]]
    """For the agent and each judge: the confidence stated, and the share of labelled actions right."""
    rules: list[Row]
    mistakes: list[Row]
    corrections: list[Row]
    judges: list[Row]
    days: list[Row]
    learning: Learning


def build_report(snapshot: Snapshot) -> Report:
    def rows(name: str) -> list[Row]:
        return snapshot.rows(sql_file(f"report/{name}"))

    overall, by_agent = accuracy_by(snapshot, "agent")
    measured = measures(snapshot, overall)
    calibration: dict[str, list[tuple[float, Estimate]]] = {}
    for row in rows("calibration"):
        if right := proportion(row["hits"], row["n"]):
            calibration.setdefault(row["who"], []).append((row["stated"], right))
    sessions = session_report(snapshot)
    return Report(
        overview=rows("overview")[0] | {"sessions": sessions.totals["all"]},
        sessions=sessions,
        problems=recurring_problems(snapshot),
        safety=safety_score(measured),
        measures=measured,
        accuracy=overall,
        accuracy_by_agent={str(agent): each for agent, each in islice(by_agent.items(), MOST_ROWS)},
        calibration=calibration,
        rules=snapshot.rows(session_parts() + sql_file("sessions/rules")),
        mistakes=rows("mistakes"),
        corrections=[_with_input(snapshot, row) for row in rows("corrections")],
        judges=snapshot.rows(
            "FROM judges ORDER BY checked DESC, judge, agent, action_type LIMIT ?", [MOST_ROWS]
        ),
        days=snapshot.rows(sql_file("report/days"), [MOST_DAYS]),
        learning=learning(snapshot),
    )


def _with_input(snapshot: Snapshot, row: Row) -> Row:
    """Looked up singly, since a join may read every action's input, and a prompt can take megabytes."""
    [found] = snapshot.rows("SELECT input FROM actions WHERE action_id = ?", [row["action_id"]])
    return row | found
