"""Sessions as the report, the console and `errata sessions` count and list them."""

from collections.abc import Sequence
from datetime import date
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from errata.analytics.engine import identifier, literal, sql_file
from errata.analytics.failures import CAUSE_SQL, PATTERN_SQL
from errata.analytics.reader import Row, Snapshot
from errata.analytics.session_filter import FIELDS, ORDERS, SHOWING, SessionFilter
from errata.schemas.errors import BadMessage

MOST_GROUPS = 90
MOST_TASK_CHARS = 300
_SHORT_LIST = 100

_CONDITIONS = {name: f"{name} = ${name}" for name in (*FIELDS, "day")} | {
    "since": "day >= $since",
    "until": "day <= $until",
    "rule": "(agent, session_id) IN (SELECT (agent, session_id) FROM fired WHERE rule = $rule)",
}
_WITH_EXAMPLE = """JOIN (
    SELECT agent, session_id,
        arg_min({'said': said, 'action_id': action_id}, ("timestamp", action_id)) AS example
    FROM occurrences WHERE problem = $problem GROUP BY ALL
) USING (agent, session_id)"""


class Listing(NamedTuple):
    rows: list[Row]
    total: int


@cache
def session_parts() -> str:
    """A `WITH` clause, for a query to go on from."""
    return sql_file("sessions/parts").format(cause=CAUSE_SQL, pattern=PATTERN_SQL)


def tally(snapshot: Snapshot, columns: Sequence[str], where: str = "true") -> dict[str, list[Row]]:
    """Under `""` one row for all sessions, and under each column a row for each `value` of it."""
    named = {column: identifier(column) for column in columns}
    cases = " ".join(f"WHEN grouping({name}) = 0 THEN {literal(column)}" for column, name in named.items())
    values = ", ".join(f"{name}::VARCHAR" for name in named.values())
    sql = sql_file("sessions/groups").format(
        names=f"""CASE {cases} ELSE '' END AS "column", coalesce({values}) AS value""",
        counts=", ".join(f'count(*) FILTER ({test}) AS "{name}"' for name, test in SHOWING.items()),
        where=where,
        sets=", ".join(["()", *named.values()]),
    )
    groups: dict[str, list[Row]] = {column: [] for column in ("", *columns)}
    for row in snapshot.rows(sql, {"most": MOST_GROUPS}):
        by_rule = {name: row[name] or {} for name in ("findings", "not_evaluated")}
        groups[row.pop("column")].append(row | by_rule)
    return groups


def find_sessions(snapshot: Snapshot, wanted: SessionFilter, size: int | None, offset: int = 0) -> Listing:
    given = wanted.given()
    conditions = [_one_of(SHOWING, given.pop("show", "all")), *filter(None, map(_CONDITIONS.get, given))]
    sql = sql_file("sessions/list").format(
        where=" AND ".join(f"({condition})" for condition in conditions),
        order=_one_of(ORDERS, given.pop("sort", "worst")),
        join=_WITH_EXAMPLE if wanted.problem else "",
        example="example" if wanted.problem else "NULL",
    )
    values = {name: _day(text) if name in ("day", "since", "until") else text for name, text in given.items()}
    rows = snapshot.rows(session_parts() + sql, values | {"size": size, "offset": offset})
    totals = [row.pop("total") for row in rows]
    return Listing(_with_tasks(snapshot, rows), max(totals, default=0))


def check_rule(snapshot: Snapshot, rule: str) -> None:
    """A mistyped name must not read as a rule that never fired."""
    places = ("raw.rules", "raw.flag", "session_findings")
    known = [row["rule"] for row in snapshot.rows(" UNION ".join(f"SELECT rule FROM {p}" for p in places))]
    if rule not in known:
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(rule, known, 1))
        raise BadMessage(f"There is no rule {rule}.{guess} `errata rules` lists them.")


def _with_tasks(snapshot: Snapshot, rows: list[Row]) -> list[Row]:
    """Only for those that are shown, since a task is read from the actions' inputs."""
    if not rows:
        return []
    # DuckDB applies `list_contains` before it parses any input, and a subquery only afterwards.
    ids = [row["session_id"] for row in rows]
    where = (
        "list_contains($ids, session_id)" if len(ids) <= _SHORT_LIST else "session_id IN (FROM unnest($ids))"
    )
    sql = f"SELECT agent, session_id, left(task, {MOST_TASK_CHARS}) AS task FROM sessions WHERE {where}"
    found = snapshot.rows(sql, {"ids": ids})
    tasks = {(row["agent"], row["session_id"]): row["task"] for row in found}
    return [row | {"task": tasks[row["agent"], row["session_id"]]} for row in rows]


def _one_of(choices: dict[str, str], name: str) -> str:
    if name not in choices:
        raise BadMessage(f"{name} is none of: {', '.join(choices)}.")
    return choices[name]


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadMessage("Write the day as 2026-01-31.") from None
