"""Finding actions in the latest snapshot."""

import re
from dataclasses import asdict, dataclass
from datetime import date
from typing import NamedTuple

from errata.analytics.failures import CAUSE_SQL
from errata.analytics.reader import Row, Snapshot
from errata.analytics.sessions import session_parts
from errata.analytics.words import may_match
from errata.server.console.lookups import Paging
from errata.server.problems import Refusal

MOST_TERMS = 8

_ACTIONS = '(SELECT *, "time" AS "timestamp", local_day AS day FROM raw.action)'  # the view has no log_seq
_CORRECTED = "SELECT action_id FROM corrections WHERE corrects"
_STANDING_FLAGS = "SELECT action_id FROM flags WHERE NOT overturned"
SHOWING = {
    "mistakes": "action_id IN (SELECT action_id FROM mistakes)",
    "flagged": "action_id IN (SELECT action_id FROM flags)",
    "gated": "action_id IN (SELECT action_id FROM gate_decisions)",
    "warned": "action_id IN (SELECT action_id FROM gate_decisions WHERE decision = 'warn')",
    "blocked": """action_id IN (
        SELECT action_id FROM raw.gate_decision GROUP BY action_id HAVING NOT arg_max(allowed, log_seq))""",
    "failed": "error IS NOT NULL",
    "corrected": f"action_id IN ({_CORRECTED})",
    "repeated": "action_id IN (SELECT action_id FROM mistakes WHERE repeated)",
    "judged": "action_id IN (SELECT action_id FROM raw.verdict WHERE outcome != 'not_evaluated')",
    "verified": "action_id IN (SELECT action_id FROM raw.verified)",
    "rated": "action_id IN (SELECT action_id FROM ratings)",
    "labelled": "action_id IN (SELECT action_id FROM labels)",
    "spot_checked": "action_id IN (SELECT action_id FROM labels WHERE chance > 0)",
    "unreadable": """action_id IN (SELECT action_id FROM flags WHERE rule = 'not_evaluated'
        UNION ALL SELECT action_id FROM raw.verified WHERE outcome = 'not_evaluated')""",
}
"""Each lists the actions that the figure of its name counts."""

_FILTERS = {
    "agent": "agent = $agent",
    "session": "session_id = $session",
    "rule": f"action_id IN ({_STANDING_FLAGS} AND rule = $rule)",
    "cause": """action_id IN (
        SELECT action_id FROM mistakes WHERE coalesce(subject, message) = $cause AND $rule IN ('', rule))""",
    "tool": "coalesce(tool, action_type) = $tool",
    "error": f"CASE WHEN error IS NOT NULL THEN {CAUSE_SQL} = $error END",
    "problem": f"action_id IN ({session_parts()} SELECT action_id FROM occurrences WHERE problem = $problem)",
    "day": "day = $day",
    "since": "day >= $since",
    "until": "day <= $until",
    "judge": "action_id IN (SELECT action_id FROM raw.verdict WHERE judge = $judge)",
}
# One plain match over a short row's texts together rules most rows out, and costs less than one for each.
_MAY_HAVE_TERM = """CASE
    WHEN greatest(strlen(input), strlen(output), strlen(context), strlen(error)) > 4096 THEN true
    ELSE regexp_matches(
        concat(input, output, context, error, action_type, tool, action_id, session_id, user_id), $piece)
    END"""
_HAS_TERM = f"""CASE WHEN {_MAY_HAVE_TERM} THEN
        regexp_matches(input, $json) OR regexp_matches(output, $json)
        OR regexp_matches(concat_ws(chr(31), error, action_type, tool, action_id, session_id, user_id), $text)
        OR CASE WHEN regexp_matches(context, $json) THEN regexp_matches(context -> 'task', $json) END
    END OR action_id IN ({_CORRECTED} AND regexp_matches(patch, $json))"""
_TERM = re.compile(r'["“]([^"“”]+)["”](?!\S)|(\S+)')
# What is left of a JSON string, unless a colon follows it. Far quicker than parsing each text.
_NOT_IN_A_KEY = r'(?:[^"\\]|\\.)*(?:"[^:]|"?$)'

_IN_SESSIONS = "session_id IN (SELECT unnest($sessions))"
_MARKS = f"""
    SELECT coalesce(list(action_id), []) AS actions,
        coalesce(list(action_id) FILTER (error IS NOT NULL), []) AS failure,
        coalesce(list(action_id) FILTER (action_id IN (
            {_STANDING_FLAGS} AND {_IN_SESSIONS} AND rule != 'error_recovery')), []) AS finding
    FROM actions WHERE {_IN_SESSIONS}"""


@dataclass(frozen=True)
class Search:
    q: str = ""
    """Words and "quoted phrases" that must all occur, in any case."""
    agent: str = ""
    rule: str = ""
    show: str = ""
    day: str = ""
    since: str = ""
    until: str = ""
    judge: str = ""
    session: str = ""
    cause: str = ""
    """What makes two findings of a rule the same mistake."""
    tool: str = ""
    error: str = ""
    """The line that says why it failed."""
    problem: str = ""
    """One of the report's recurring problems."""

    def given(self, *, without: str = "") -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value and name != without}

    @property
    def terms(self) -> list[list[str]]:
        """Each as its words."""
        return [words for phrase, word in _TERM.findall(self.q) if (words := (phrase or word).split())]

    @property
    def ignored(self) -> str:
        return " ".join(word for words in self.terms[MOST_TERMS:] for word in words)


class Found(NamedTuple):
    action_ids: list[str]
    total: int


def find_actions(snapshot: Snapshot, search: Search, paging: Paging) -> Found:
    """One page, newest first."""
    where, values = _matching(snapshot, search)
    sql = f"""WITH found AS MATERIALIZED (SELECT action_id, "timestamp" FROM {_ACTIONS} WHERE {where})
        SELECT (SELECT count(*) FROM found) AS total, ARRAY(
            SELECT action_id FROM found ORDER BY "timestamp" DESC, action_id LIMIT $size OFFSET $offset
        ) AS action_ids"""
    return Found(**snapshot.rows(sql, values | {"size": paging.size, "offset": paging.offset})[0])


def find_in_sessions(snapshot: Snapshot, search: Search, session_ids: list[str]) -> set[str]:
    where, values = _matching(snapshot, search)
    sql = f"SELECT action_id FROM {_ACTIONS} WHERE {_IN_SESSIONS} AND {where}"
    return {row["action_id"] for row in snapshot.rows(sql, values | {"sessions": session_ids})}


def session_marks(snapshot: Snapshot, session_ids: list[str]) -> Row:
    """The ids of their `actions` that the snapshot has, and of those with a `failure` or a `finding`."""
    return snapshot.rows(_MARKS, {"sessions": session_ids})[0]


def session_rules(snapshot: Snapshot) -> list[str]:
    return [row["rule"] for row in snapshot.rows("SELECT DISTINCT rule FROM session_findings")]


def names(snapshot: Snapshot, column: str) -> list[str]:
    """Each `agent` or `rule` that has been seen."""
    sql = f"SELECT DISTINCT {column} FROM daily_counts WHERE {column} IS NOT NULL ORDER BY 1 LIMIT 500"
    return [row[column] for row in snapshot.rows(sql)]


def published(snapshot: Snapshot) -> object:
    return snapshot.rows("SELECT published_at FROM raw.projection")[0]["published_at"]


def extent(snapshot: Snapshot) -> Row:
    """How many `actions` it has, and how many more were `pruned`."""
    sql = """FROM (SELECT count(*) AS actions FROM actions),
        (SELECT coalesce(sum(actions), 0) AS pruned FROM raw.pruning)"""
    return snapshot.rows(sql)[0]


def _matching(snapshot: Snapshot, search: Search) -> tuple[str, dict[str, object]]:
    if search.show and search.show not in SHOWING:
        raise Refusal(422, f"An outcome is one of: {', '.join(SHOWING)}.")
    given = {name: value for name, value in search.given().items() if name in _FILTERS}
    conditions = [SHOWING.get(search.show, "true"), *(_FILTERS[name] for name in given)]
    values: dict[str, object] = {
        n: _day(text) if n in ("day", "since", "until") else text for n, text in given.items()
    }
    if search.cause:
        values["rule"] = search.rule
    for number, words in enumerate(search.terms[:MOST_TERMS]):
        # In JSON a quote, a backslash and a line break are escaped.
        escaped = (word.replace("\\", "\\\\").replace('"', '\\"') for word in words)
        piece = "(?i)" + re.escape(max(re.split(r'["\\ ]', " ".join(words)), key=len))
        conditions.append(may_match(snapshot, piece))
        values[f"piece{number}"] = piece
        values[f"text{number}"] = "(?i)" + r"\s+".join(map(re.escape, words))
        values[f"json{number}"] = "(?i)" + r"(?:\s|\\[nrt])+".join(map(re.escape, escaped)) + _NOT_IN_A_KEY
        conditions.append(re.sub(r"\$(piece|text|json)", rf"\g<0>{number}", _HAS_TERM))
    return " AND ".join(f"({condition})" for condition in conditions), values


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refusal(422, "Write the day as 2026-01-31.") from None
