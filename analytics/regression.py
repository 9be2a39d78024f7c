"""Whether a CI job should fail: a new version is worse beyond chance, or a named rule fired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from errata.analytics.compare import Change, Comparison
from errata.analytics.engine import identifier, literal, sql_file
from errata.analytics.reader import Row, Snapshot
from errata.analytics.session_filter import FIELDS, SessionFilter
from errata.analytics.sessions import Listing, check_rule, find_sessions, session_parts, tally
from errata.schemas.errors import BadMessage
from errata.schemas.settings.policies import Policy

USUAL_MEASURES = ("success", "with_findings", "accuracy")
"""Few, since each is one more chance to fail by luck."""
MOST_NAMED = 10

_UNEVALUATED = """SELECT subject, count(DISTINCT action_id) AS actions
    FROM flags SEMI JOIN (SELECT action_id FROM actions WHERE {where}) USING (action_id)
    WHERE rule = 'not_evaluated' AND list_contains(?, subject) GROUP BY subject ORDER BY subject"""
_ASKED = """SELECT count(*) AS actions FROM actions WHERE {where}
    AND coalesce(list_has_any($tools::TEXT[], [tool, action_type]), true)
    AND coalesce(list_contains($agents::TEXT[], agent), true)"""
_BEHIND = {"success": {"show": "failed"}, "with_findings": {"show": "with_findings"}}


@dataclass(frozen=True)
class Ruling:
    comparison: Comparison | None
    rules: Sequence[str]
    tested: list[Change]
    behind: dict[str, Listing]
    """For a measure that is worse, the worst of the new sessions behind it, and their number."""
    offences: list[Row]
    obstacles: list[str]
    """Why it could not be told, which never passes as fine."""
    caveats: list[str]
    sessions: int

    @property
    def worse(self) -> list[Change]:
        return [change for change in self.tested if change.finding == "worse"]

    @property
    def status(self) -> int:
        return 1 if self.worse or self.offences else 2 if self.obstacles else 0


def rule_on(
    snapshot: Snapshot,
    comparison: Comparison | None,
    measures: Sequence[str] | None,
    rules: Sequence[str],
    policies: Sequence[Policy],
) -> Ruling:
    """Empty `measures` are the usual ones. Of a comparison, only the second side answers for `rules`."""
    side = {comparison.field: comparison.second} if comparison else {}
    if side.keys() - set(FIELDS):
        raise BadMessage(f"To fail a job, compare by one of: {', '.join(FIELDS)}.")
    for rule in rules:
        check_rule(snapshot, rule)
    where = "".join(f"{identifier(field)} = {literal(value)}" for field, value in side.items()) or "true"
    [totals] = tally(snapshot, ["agent"], where)[""]
    tested = _tested(comparison, measures) if comparison and measures is not None else []
    behind = {
        change.name: find_sessions(snapshot, SessionFilter(**side, **wanted), MOST_NAMED)
        for change in tested
        if change.finding == "worse" and (wanted := _sessions_behind(change, totals))
    }
    sql = session_parts() + sql_file("sessions/offences").format(side=where)
    obstacles = [*_unseen(snapshot, where, totals, rules), *_too_little(tested, named=bool(measures))]
    offences = snapshot.rows(sql, {"rules": list(rules)}) if rules else []
    unanswered = _unanswered(snapshot, where, rules)
    caveats = list(_caveats(totals, rules, unanswered))
    for name, asked in _asked(snapshot, where, [each for each in policies if each.name in rules]):
        if not asked:
            caveats.append(f"{name} was never asked: no action has its `tools` and `agents`.")
        elif unanswered.get(name) == asked:
            obstacles.append(f"{name} never gave an answer. `errata backtest --policies` says why.")
    return Ruling(comparison, rules, tested, behind, offences, obstacles, caveats, totals["all"])


def _tested(comparison: Comparison, measures: Sequence[str]) -> list[Change]:
    changes = {change.name: change for change in comparison.changes}
    if unknown := [name for name in measures if name not in changes]:
        raise BadMessage(f"Neither side has the measure {unknown[0]}. They have: {', '.join(changes)}.")
    return [changes[name] for name in measures or USUAL_MEASURES if name in changes]


def _sessions_behind(change: Change, totals: Row) -> dict[str, str] | None:
    if change.name in totals["findings"]:
        return {"rule": change.name}
    return (
        {"show": "priced", "sort": "costliest"}
        if change.name == "session_cost_usd"
        else _BEHIND.get(change.name)
    )


def _too_little(tested: list[Change], *, named: bool) -> Iterator[str]:
    lacking = [change for change in tested if change.gap is None]
    # Outcomes or labels that one side has and the other lacks were meant to be compared.
    lopsided = [change for change in lacking if change.first or change.second]
    if wanting := lacking if named or len(lacking) == len(tested) else lopsided:
        names = ", ".join(change.name for change in wanting)
        yield f"Not enough data on {names}. Each side needs 5 sessions, or 30 actions or labels."


def _unseen(snapshot: Snapshot, where: str, totals: Row, rules: Sequence[str]) -> Iterator[str]:
    [seen] = snapshot.rows(
        f"""SELECT count(*) AS actions,
            count(*) FILTER (phase = 'completed' AND action_confidence IS NULL) AS new,
            ARRAY(SELECT rule FROM raw.rules WHERE "group" = 'session') AS on_sessions
        FROM actions WHERE {where}"""
    )
    if not seen["actions"]:
        yield "There is no action to judge."
    if seen["new"]:
        yield f"No rule has seen {seen['new']:,} of the actions. Run `errata worker --until-idle`."
    if totals["running"]:
        yield f"Still running: {totals['running']:,} of the sessions. `errata run` takes them as finished."
    for rule in rules:
        unevaluated = totals["not_evaluated"].get(rule, 0)
        if (unevaluated or rule in seen["on_sessions"]) and unevaluated == totals["judged"]:
            yield f"{rule} could not be evaluated in any session."


def _asked(snapshot: Snapshot, where: str, policies: Sequence[Policy]) -> Iterator[tuple[str, int]]:
    for policy in policies:
        if policy.at == "action":
            [row] = snapshot.rows(
                _ASKED.format(where=where), {"tools": policy.tools, "agents": policy.agents}
            )
            yield policy.name, row["actions"]


def _unanswered(snapshot: Snapshot, where: str, rules: Sequence[str]) -> dict[str, int]:
    rows = snapshot.rows(_UNEVALUATED.format(where=where), [list(rules)]) if rules else []
    return {row["subject"]: row["actions"] for row in rows}


def _caveats(totals: Row, rules: Sequence[str], unanswered: dict[str, int]) -> Iterator[str]:
    for rule in rules:
        if 0 < (count := totals["not_evaluated"].get(rule, 0)) < totals["judged"]:
            yield f"{rule} could not be evaluated in {count:,} of the sessions."
    for rule, count in unanswered.items():
        yield f"{rule} could not be evaluated on {count:,} of the actions."
    if left_out := totals["interrupted"] + totals["unjudged"]:
        yield f"Interrupted or not judged, and so left out: {left_out:,} of the sessions."
