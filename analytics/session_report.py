"""How the sessions ended, what keeps going wrong in them, and which rules foretell a failure."""

from dataclasses import dataclass

from errata.analytics.engine import sql_file
from errata.analytics.reader import Row, Snapshot
from errata.analytics.session_filter import SessionFilter
from errata.analytics.sessions import find_sessions, session_parts, tally
from errata.analytics.statistics import Estimate, difference, proportion

MOST_WORST = 3
FOREMOST_PROBLEMS, MOST_PROBLEMS = 10, 100
MIN_SESSIONS = 5
"""On each side of a difference. With fewer, its interval is too narrow."""
TREND_DAYS = 7


@dataclass(frozen=True)
class Period:
    first_day: str
    last_day: str
    ended: int
    bad: int


@dataclass(frozen=True)
class Trend:
    earlier: Period
    later: Period
    gap: Estimate | None
    """The change in the share that ended badly."""


@dataclass(frozen=True)
class RuleOutcome:
    """Among an agent's sessions that have an outcome, those in which a rule fired against the rest."""

    agent: str
    rule: str
    sessions: int
    failed: int
    other_sessions: int
    other_failed: int
    gap: Estimate | None


@dataclass(frozen=True)
class SessionReport:
    """The rows' columns are those of the files in `sql/sessions`."""

    totals: Row
    by_day: list[Row]
    by_agent: list[Row]
    by_model: list[Row]
    trend: Trend | None
    worst: list[Row]
    rule_outcomes: list[RuleOutcome]


def session_report(snapshot: Snapshot) -> SessionReport:
    groups = tally(snapshot, ("day", "agent", "model"))
    [totals] = groups[""]
    worst = find_sessions(snapshot, SessionFilter("bad"), MOST_WORST).rows if totals["bad"] else []
    days = [day for day in groups["day"] if day["ended"]]
    outcomes = _rule_outcomes(snapshot) if totals["labelled"] else []
    return SessionReport(totals, days, groups["agent"], groups["model"], _trend(days), worst, outcomes)


def recurring_problems(snapshot: Snapshot) -> list[Row]:
    sql = session_parts() + sql_file("sessions/problems")
    return snapshot.rows(sql, {"most": MOST_PROBLEMS, "foremost": FOREMOST_PROBLEMS})


def gap_between(
    first: tuple[int, int], second: tuple[int, int], fewest: int = MIN_SESSIONS
) -> Estimate | None:
    """The second share of sessions less the first, each given as (hits, sessions)."""
    a, b = proportion(*first), proportion(*second)
    return difference(a, b) if a and b and min(a.n, b.n) >= fewest else None


def _trend(days: list[Row]) -> Trend | None:
    """The latest active days against as many before them."""
    if not (length := min(TREND_DAYS, len(days) // 2)):
        return None
    earlier, later = (
        Period(
            part[0]["value"], part[-1]["value"], sum(d["ended"] for d in part), sum(d["bad"] for d in part)
        )
        for part in (days[-2 * length : -length], days[-length:])
    )
    return Trend(earlier, later, gap_between((earlier.bad, earlier.ended), (later.bad, later.ended)))


def _rule_outcomes(snapshot: Snapshot) -> list[RuleOutcome]:
    """The surest sign of failure first."""
    found = []
    for row in snapshot.rows(session_parts() + sql_file("sessions/outcomes")):
        sessions, failed = row["sessions"], row["failed"]
        others, other_failed = row["all_sessions"] - sessions, row["all_failed"] - failed
        gap = gap_between((other_failed, others), (failed, sessions), fewest=1)
        found.append(RuleOutcome(row["agent"], row["rule"], sessions, failed, others, other_failed, gap))
    return sorted(found, key=lambda r: (-r.gap.low if r.gap else 2, -r.sessions, r.agent, r.rule))
