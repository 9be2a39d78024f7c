from tests.cli.test_ingest import ROW


def test_the_story_runs_from_what_was_said_to_what_it_says_now(cli, jsonl):
    feedback = {"feedback_on": "a", "agent": "router", "expected": {"to": "billing"}, "comment": "an invoice"}
    cli("ingest", jsonl([feedback, ROW | {"action_id": "a"}]))
    cli("worker", "--until-idle")
    told = cli("explain", "a").out
    assert 'Output         {"to": "sales", "confidence": 0.4}' in told
    assert "low_confidence (medium)" in told
    assert "A user gave the right value: an invoice" in told
    assert 'Now            {"to": "billing", "confidence": 0.4}' in told
    kinds = [row["kind"] for row in cli("explain", "a", "--format", "jsonl").rows]
    assert sorted(kinds) == ["Action", "Assessment", "Correction", "Feedback", "Flag", "Flag"]


def test_an_unknown_action(cli):
    result = cli("explain", "nope")
    assert (result.status, result.out) == (2, "")
    assert "no action nope" in result.err
