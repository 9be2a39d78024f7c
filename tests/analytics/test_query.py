"""`errata query` and `errata snapshot`, as an analyst uses them."""

import io

import duckdb
import pytest

from errata.cli.commands import query
from tests.support.builders import action


@pytest.fixture(autouse=True)
def _one_action(home):
    home.append([action("a", input={"text": "=1+1"}, error="=cmd\x1b[2J")])


def test_rows_in_each_format(cli, monkeypatch):
    sql = "SELECT action_id, input, error, timestamp, a.agent, a.agent FROM actions AS a"
    assert cli("query", sql, "--format", "jsonl").rows == [
        {
            "action_id": "a",
            "input": {"text": "=1+1"},
            "error": "=cmd\x1b[2J",
            "timestamp": "2026-01-05T12:00:00+00:00",
            "agent": "router",
            "agent_1": "router",
        }
    ]
    assert cli("query", "SELECT error FROM actions", "--format", "csv").out == "error\n'=cmd\\x1b[2J\n"
    assert cli("query", "SELECT rule FROM flags", "--format", "csv").out == "rule\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("SHOW TABLES;"))
    assert "current_actions" in cli("query", "-").out
    monkeypatch.setattr(query, "MOST_TABLE_ROWS", 3)
    assert "Only the first 3 rows" in cli("query", "FROM range(5)").err


def test_it_says_when_the_snapshot_is_behind(cli, home):
    assert cli("query", "FROM actions").err == ""
    home.append([action("b")])
    stale = cli("query", "SELECT action_id FROM actions", "--format", "jsonl")
    assert (stale.rows, "Events since this snapshot: 1." in stale.err) == ([{"action_id": "a"}], True)
    cli("snapshot")
    assert cli("query", "FROM actions").err == ""


def test_a_query_cannot_write_or_reach_files(cli, tmp_path):
    private, made = tmp_path / "private.csv", tmp_path / "made"
    private.write_text("word\nswordfish\n")
    for sql in (
        "DELETE FROM raw.action",
        "SELECT 1; DROP VIEW actions",
        "EXPLAIN ANALYZE DELETE FROM raw.action",
        f"EXPLAIN ANALYZE COPY actions TO '{made}'",
        f"COPY actions TO '{made}'",
        f"ATTACH '{made}'",
        f"FROM '{private}'",
        f"FROM read_text('{private}')",
        f"FROM glob('{tmp_path}/*')",
        "SET enable_external_access = true",
        "",
    ):
        outcome = cli("query", sql)
        assert (outcome.status, outcome.out) == (2, ""), sql
    assert not made.exists()
    switch = "SELECT current_setting('enable_external_access') AS open, count(*) AS n FROM actions"
    assert cli("query", switch, "--format", "jsonl").rows == [{"open": False, "n": 1}]


def test_a_mistake_and_a_query_without_end_are_explained(cli, tmp_path):
    assert "actions" in cli("query", "FROM action_s").err
    (tmp_path / "errata.yml").write_text("analytics: {query_timeout_s: 0.2}")
    endless = cli("query", "SELECT sum(hash(range)) FROM range(1000000000000)")
    assert (endless.status, "query_timeout_s" in endless.err) == (2, True)


def test_parquet_export(cli, tmp_path):
    assert cli("snapshot", "--parquet", tmp_path / "out").out.endswith("latest.duckdb\n")
    with duckdb.connect() as elsewhere:
        sql = "SELECT action_id, input ->> 'text' FROM read_parquet(?)"
        rows = elsewhere.execute(sql, [str(tmp_path / "out" / "current_actions.parquet")]).fetchall()
    assert rows == [("a", "=1+1")]
