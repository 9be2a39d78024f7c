"""Finding actions and sessions in the latest snapshot."""

from dataclasses import asdict, dataclass
from datetime import date

from errata.analytics.reader import Row, Snapshot
from errata.server.console.lookups import Paging
from errata.server.problems import Refusal

MOST_WORDS = 8

SHOWING = {
    "mistakes": "action_id IN (SELECT action_id FROM mistakes)",
    "flagged": "action_id IN (SELECT action_id FROM flags)",
    "blocked": "action_id IN (SELECT action_id FROM gate_decisions WHERE NOT allowed)",
    "failed": "error IS NOT NULL",
    "corrected": "action_id IN (SELECT action_id FROM corrections WHERE status = 'applied')",
}
_SEARCHED = dict.fromkeys(("input", "output"), "json") | dict.fromkeys(
    ("error", "action_type", "tool", "action_id", "session_id", "user_id"), "text"
)
_SESSIONS = """
    WITH listed AS (
        SELECT session_id, min(agent) AS agent, count(*) AS actions, count(error) AS failed,
            max("timestamp") AS ended_at, sum(cost_usd) AS cost_usd
        FROM actions WHERE session_id IS NOT NULL
        GROUP BY session_id ORDER BY ended_at DESC, session_id LIMIT ? OFFSET ?
    )
    SELECT * FROM listed LEFT JOIN (
        SELECT session_id, count(DISTINCT action_id) AS mistakes FROM mistakes GROUP BY session_id
    ) USING (session_id)
    ORDER BY ended_at DESC, session_id"""


@dataclass(frozen=True)
class Search:
    q: str = ""
    """Words that must all occur, in any case."""
    agent: str = ""
    rule: str = ""
    show: str = ""
    day: str = ""

    def given(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}


def find_actions(snapshot: Snapshot, search: Search, paging: Paging) -> list[str]:
    """Newest first, and one more than a page if there is another."""
    conditions = [SHOWING.get(search.show, "true")]
    values: dict[str, object] = {"limit": paging.size + 1, "offset": paging.offset}
    for name, value, condition in (
        ("agent", search.agent, "agent = $agent"),
        ("rule", search.rule, "action_id IN (SELECT action_id FROM flags WHERE rule = $rule)"),
        ("day", search.day and _day(search.day), "day = $day"),
    ):
        if value:
            conditions.append(condition)
            values[name] = value
    for number, word in enumerate(search.q.split()[:MOST_WORDS]):
        # Inputs and outputs are JSON, where a quote and a backslash are escaped.
        values |= {f"text{number}": word, f"json{number}": word.replace("\\", "\\\\").replace('"', '\\"')}
        # Matched literally and in any case, which is several times quicker than lowering each text.
        places = (f"regexp_matches({column}, ${form}{number}, 'il')" for column, form in _SEARCHED.items())
        conditions.append(f"({' OR '.join(places)})")
    sql = f"""SELECT action_id FROM actions WHERE {" AND ".join(conditions)}
        ORDER BY "timestamp" DESC, action_id LIMIT $limit OFFSET $offset"""
    return [row["action_id"] for row in snapshot.rows(sql, values)]


def find_sessions(snapshot: Snapshot, paging: Paging) -> list[Row]:
    return snapshot.rows(_SESSIONS, [paging.size + 1, paging.offset])


def names(snapshot: Snapshot, column: str) -> list[str]:
    """Each `agent` or `rule` that has been seen."""
    sql = f"SELECT DISTINCT {column} FROM daily_counts WHERE {column} IS NOT NULL ORDER BY 1 LIMIT 500"
    return [row[column] for row in snapshot.rows(sql)]


def published(snapshot: Snapshot) -> object:
    return snapshot.rows("SELECT published_at FROM raw.projection")[0]["published_at"]


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refusal(422, "Write the day as 2026-01-31.") from None
