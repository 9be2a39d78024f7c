import pytest

from errata.schemas.events.audit import ReviewClaim, ReviewVote, Sampled, SessionVerdict, Unresolved
from errata.schemas.events.gate import GateDecision, Halt, Rating, Waiver
from errata.schemas.events.steps import Step
from tests.cli.test_ingest import ROW
from tests.support.builders import NOON, action
from tests.support.traffic import fix, resolution, review, verdict

ABOUT = {"time": NOON, "action_id": "a", "agent": "router"}


def story(cli):
    return " ".join(cli("explain", "a").out.split())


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


@pytest.mark.parametrize(
    ("agents", "judges", "applied", "expected"),
    [
        (0.72, 0.88, True, "the agent 0.72 × 0.6 = 0.432, memory 0.88 × 0.8 = 0.704 The judge prevails."),
        (0.72, 0.88, False, "= 0.704 Only a proposal"),
        (0.8, 0.6, False, "= 0.480, memory 0.6 × 0.8 = 0.480 The agent's answer stands."),
        (None, 0.9, True, "its measured accuracy stands in. The judge prevails."),
    ],
)
def test_the_vote(cli, home, agents, judges, applied, expected):
    said = action("a", output={"kind": "dining", "confidence": agents})
    objection = verdict(said, "disagree", judges, output={"kind": "groceries"})
    home.append([said, objection, *[fix(said, objection.output, cause=objection.id)] * applied])
    assert expected in story(cli)


def test_a_block_its_repair_and_what_people_made_of_it(cli, home):
    block = {"decision": "block", "intervention": "educate", "guidance": "Use ~.", "writes": ["a.py"]}
    step = {"step_id": "s", "kind": "mistake", "started_at": NOON, "rule": "secret", "guided": True}
    home.append([
        action("a", phase="proposed"),
        GateDecision(id="g", allowed=False, risk=0.9, **block, **ABOUT),
        GateDecision(id="g2", allowed=True, enforced=False, **block, **ABOUT),
        Halt(id="h", session_id="s-1", reason="A secret.", author="gate", **ABOUT),
        Step(id="s", status="repaired", actions=2, last_action_id="b", **step, **ABOUT),
        Rating(id="r", rule="secret", right=False, author="kim", **ABOUT),
        Waiver(id="w", fingerprint="f", author="kim", **ABOUT),
    ])  # fmt: skip
    told = story(cli)
    for words in (
        "Blocked, and told why. Risk 0.9",
        "writes a.py told the agent: Use ~.",
        "Allowed, as the gate only observes; it would block",
        "gate halted its session until a person resumes it",
        "Repaired by b, in 2 actions and 0 s, after guidance.",
        "kim: the secret finding was wrong.",
        "kim let it through once.",
    ):
        assert words in told
    assert "{" not in told


def test_a_review_is_told_even_without_its_action(cli, home):
    gone, session = action("a"), {"session_id": "s", "judge": "big", "tier": 2, "steps": 9}
    home.append([
        Sampled(id="s", chance=0.25, **ABOUT),
        SessionVerdict(id="v", outcome="disagree", **session, **ABOUT),
        Unresolved(id="u", day=NOON.date(), reason="conflict", priority="low", value=0.1, **ABOUT),
        review(gone),
        ReviewClaim(id="c", time=NOON, action_id="a", reviewer="kim", until=NOON),
        ReviewVote(id="k", time=NOON, action_id="a", reviewer="kim", correct=False, comment="no"),
        resolution(gone, correct=False),
    ])  # fmt: skip
    told = story(cli)
    for words in (
        "a (pruned, or not yet reported)",
        "first went wrong here",
        "kim: wrong; no",
        "Decided by kim",
    ):
        assert words in told
    assert "{" not in told
