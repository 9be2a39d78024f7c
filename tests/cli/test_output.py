import json
import os
import subprocess
import sys

import pytest

from errata.cli.output import print_rows

HOSTILE = {"text": "=cmd()\x1b[2J\x9b\u202e", "number": -1}


@pytest.mark.parametrize("form", ["table", "jsonl", "csv"])
def test_agent_text_never_reaches_the_terminal_as_an_escape(form, capsys):
    print_rows([HOSTILE], form)
    out = capsys.readouterr().out
    assert "cmd()" in out
    assert not {"\x1b", "\x9b", "\u202e"} & set(out)


def test_json_lines_lose_nothing(capsys):
    print_rows([HOSTILE], "jsonl")
    assert json.loads(capsys.readouterr().out) == HOSTILE


def test_json_lines_are_json_even_after_a_division_by_zero(capsys):
    print_rows([{"share": float("nan"), "rates": [float("-inf")], "text": "NaN"}], "jsonl")
    assert capsys.readouterr().out == '{"share": null, "rates": [null], "text": "NaN"}\n'


def test_a_table_rounds_only_what_is_after_the_point(capsys):
    print_rows([{"tokens": 12345678.25, "share": 1 / 3}], "table")
    assert capsys.readouterr().out.splitlines()[2].split() == ["12345678.0", "0.333333"]


def test_text_in_csv_is_never_a_formula_and_a_number_stays_one(capsys):
    print_rows([{"text": "=1+1", "number": -1}], "csv")
    assert capsys.readouterr().out == "text,number\n'=1+1,-1\n"


def test_a_table_fits_the_terminal_but_keeps_ids_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_rows([{"action_id": "i" * 50, "text": "t" * 200}], "table")
    assert capsys.readouterr().out.splitlines()[2] == "i" * 50 + "  " + "t" * 27 + "…"


def test_an_ascii_locale_loses_nothing(jsonl):
    path = jsonl([{"agent": "a", "action_type": "t", "action_id": "é"}])
    command = [sys.executable, "-m", "errata", "check", path, "--format", "jsonl"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True
    )
    assert json.loads(done.stdout)["action_id"] == "é"
