from pathlib import Path

from tests.support.gate_cases import sh, write
from tests.support.secrets import AWS_KEY


def rows(*steps):
    return [{"agent": "coder", "action_id": f"a{n}", **step} for n, step in enumerate(steps)]


def test_check_answers_for_each_action_and_stores_nothing(cli, jsonl, tmp_path):
    path = jsonl(rows(sh("ls"), write("a.py", f'KEY = "{AWS_KEY}"\n'), {"action_type": "other"}))
    result = cli("check", path, "--format", "jsonl")
    assert [row["decision"] for row in result.rows] == ["allow", "block", "allow"]
    assert result.rows[1]["fixed_input"]["content"] == 'import os\nKEY = os.environ["KEY"]\n'
    assert result.status == 1
    assert AWS_KEY not in result.out + cli("check", path).out
    assert not (tmp_path / "home").exists()


def test_the_exit_status_follows_the_settings(cli, jsonl):
    def status(command, settings="{}"):
        Path("errata.yml").write_text(f"gate: {settings}")
        return cli("check", jsonl(rows(sh(command)))).status

    assert status("git reset --hard") == status("echo 'a") == status("rm -rf ~", "{mode: observe}") == 0
    assert status("echo 'a", "{stop_not_evaluated: true}") == 1
    assert status("ls", "{disabled: [nothing]}") == 2


def test_a_bad_row_is_named_and_the_rest_are_checked(cli, jsonl):
    result = cli("check", jsonl([{"agent": "coder"}, *rows(sh("ls"))]), "--format", "jsonl")
    assert (result.status, len(result.rows)) == (1, 1)
    assert "actions.jsonl:1" in result.err


def test_rules_shows_what_the_settings_make_of_them(cli):
    Path("errata.yml").write_text("gate: {disabled: [loop], risks: {insecure_code: 1}}")
    does = {row["rule"]: row["does"] for row in cli("rules", "--format", "jsonl").rows}
    assert (does["loop"], does["insecure_code"], does["secret"]) == ("off", "block", "block")
    assert "Polling" in cli("rules", "loop").out
    assert cli("rules", "nothing").status == 2


def test_check_hides_private_text_in_the_side_effects_too(cli, jsonl):
    Path("errata.yml").write_text(r"redaction: {patterns: ['case-\d+']}")
    (row,) = cli("check", jsonl(rows(sh("cat case-4711.txt"))), "--format", "jsonl").rows
    assert row["reads"] == ["[redacted:private].txt"]


def test_a_lasting_order_needs_an_action(cli):
    assert cli("allow", "--always").status == cli("allow", "--revoke").status == 2
