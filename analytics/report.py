"""Everything that the report says, as data."""

from dataclasses import dataclass
from itertools import islice

from errata.analytics.accuracy import Accuracy, accuracy_by
from errata.analytics.engine import sql_file
from errata.analytics.failures import CAUSE_SQL
from errata.analytics.learning import Learning, learning
from errata.analytics.measures import Measure, measures, safety_score
from errata.analytics.reader import Row, Snapshot
from errata.analytics.statistics import Estimate, proportion

MOST_ROWS = 20
"""Of agents and of judges' records. The snapshot has them all."""
MOST_DAYS = 90


@dataclass(frozen=True)
class Report:
    """The rows' columns are those of the files in `sql/report`."""

    overview: Row
    safety: Estimate | None
    measures: list[Measure]
    accuracy: Accuracy
    accuracy_by_agent: dict[str, Accuracy]
    calibration: dict[str, list[tuple[float, Estimate]]]
    """For the agent and each judge: the confidence stated, and the share of labelled actions right."""
    rules: list[Row]
    mistakes: list[Row]
    failures: list[Row]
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
    return Report(
        overview=rows("overview")[0],
        safety=safety_score(measured),
        measures=measured,
        accuracy=overall,
        accuracy_by_agent={str(agent): each for agent, each in islice(by_agent.items(), MOST_ROWS)},
        calibration=calibration,
        rules=rows("rules"),
        mistakes=rows("mistakes"),
        failures=snapshot.rows(sql_file("report/failures").format(cause=CAUSE_SQL)),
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
