import json
import random
from pathlib import Path

import yaml

from tests.support.library import visits
from tests.support.sessions import call, rows, user


def drafted(cli, jsonl, sessions, *arguments):
    outcomes = [{"outcome_of": s[0]["session_id"], "agent": "library", "success": ok} for s, ok in sessions]
    cli("ingest", jsonl([*(row for actions, _ in sessions for row in actions), *outcomes]))
    return cli("policies", "draft", *arguments).out


def test_drafts_name_the_habits_and_tell_other_sessions_apart(cli, jsonl):
    text = drafted(cli, jsonl, visits(150, seed=1))
    assert {policy["message"] for policy in yaml.safe_load(text)["policies"]} == {
        "Call get_member with this card first.",
        "This very call has failed before. Read its error, and change the call or tell the user.",
        "The days of lend_book is at most 40.",
        'Don\'t call lend_book when its shelf is "rare" and the record\'s tier is "child".',
    }
    assert text.count("and 0 successful ones") == 4
    Path("errata.yml").write_text(text)
    unseen = visits(60, seed=2)
    checked = cli("check", jsonl(row for actions, _ in unseen for row in actions), "--format", "jsonl").rows
    warned = {row["action_id"].partition("-")[0] for row in checked if row["decision"] != "allow"}
    assert warned == {actions[0]["session_id"] for actions, success in unseen if not success}


def test_what_is_in_force_is_not_drafted_again(cli, jsonl):
    Path("errata.yml").write_text(drafted(cli, jsonl, visits(150, seed=1)))
    again = cli("policies", "draft").out
    assert yaml.safe_load(again) == {"policies": []}
    assert "Left out what get_member_first already requires." in again


def test_a_draft_forbids_no_more_than_the_failures_show(cli, jsonl):
    """No adult has asked for a rare book, so nothing speaks against lending them one."""
    sessions = []
    for n, (tier, shelf) in enumerate([("child", "rare"), ("child", "open"), ("adult", "open")] * 12):
        steps = user(f"I am number {n}."), call("lend_book", arguments={"tier": tier, "shelf": shelf})
        sessions.append((rows(*steps, session_id=f"v{n}", agent="library"), shelf == "open"))
    [policy] = yaml.safe_load(drafted(cli, jsonl, sessions))["policies"]
    assert policy["require"] == '!(args.shelf == "rare" && args.tier == "child")'


def test_shuffled_outcomes_give_no_draft(cli, jsonl):
    sessions, outcomes = map(list, zip(*visits(150, seed=1), strict=True))
    random.Random(0).shuffle(outcomes)
    text = drafted(cli, jsonl, list(zip(sessions, outcomes, strict=True)))
    assert yaml.safe_load(text) == {"policies": []}
    assert "no rule on tool calls sets the failed ones apart" in text


def test_too_little_data_is_said(cli, jsonl):
    assert "Too little data: no session has an outcome" in cli("policies", "draft").out
    assert "Too little data. Drafting needs" in drafted(cli, jsonl, visits(6, seed=1))


def test_a_models_draft_is_compiled_and_backtested_before_it_is_shown(cli, jsonl, model_server, monkeypatch):
    written = {"a month": "args.days <= 30", "broken": "args.days <=", "too strict": "args.days < 7"}
    rules = [
        {"name": name, "require": require, "message": "Mind the days."} for name, require in written.items()
    ]
    model_server.answer = lambda body: json.dumps({"rules": rules})
    Path("rules.md").write_text("No loan is longer than 30 days.")
    assert drafted(cli, jsonl, visits(8, seed=1), "--rule-book", "rules.md") == ""
    monkeypatch.setenv("ERRATA_JUDGE", model_server.url)
    text = cli("policies", "draft", "--rule-book", "rules.md").out
    assert [policy["name"] for policy in yaml.safe_load(text)["policies"]] == ["a_month"]
    assert "broken does not compile" in text
    assert "Left out too_strict" in text
    assert "No loan is longer" in model_server.requests[0]["messages"][-1]["content"]
