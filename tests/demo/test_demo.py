"""The demo through the real pipeline, and the manual's worked queries on what it leaves."""

import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

QUERIES = (Path(__file__).parents[2] / "docs" / "snapshot.md").read_text()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Its output and data folder. It runs where the user has a home, broken settings and a broker."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "errata.yml").write_text("not: [settings")
    with socket.create_server(("127.0.0.1", 0)) as broker:
        users = {"ERRATA_HOME": str(folder / "mine"), "ERRATA_KAFKA": f"127.0.0.1:{broker.getsockname()[1]}"}
        environment = os.environ | users | {"TMPDIR": str(folder)}
        command = [sys.executable, "-m", "errata", "demo"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        broker.setblocking(False)
        with pytest.raises(BlockingIOError):
            broker.accept()
    assert not (folder / "mine").exists()
    return done.stdout, next(folder.glob("errata-demo-*"))


def test_it_says_it_is_made_up_and_shows_real_corrections(demo):
    text = " ".join(demo[0].split())
    assert text.startswith("Errata demo Everything here is made up")
    before, after = map(int, re.search(r"was right on (\d+) of 750 actions, and (\d+)", text).groups())
    fixes, harms = map(int, re.search(r"mended (\d+) and spoiled (\d+)", text).groups())
    assert after > before
    assert fixes > 4 * harms
    assert re.search(r"corrected by a judge \S+ input .+? before \w+ after \w+ why \w+", text)
    assert re.search(r"blocked: hardcoded_path \S+ tried .+?/home/dev.+? told .+? then .+?__file__", text)
    assert re.search(
        r'sent back: false_claim \S+ told Says "All tests pass"; .+? had 1 failure. then I was', text
    )
    assert "The receipt is for" in text
    for rule in ("hardcoded_path", "test_pollution", "repetitive_errors", "date_fabrication"):
        assert rule in text
    assert "4 actions blocked" in text
    assert "<svg" in (demo[1] / "report.html").read_text()


def test_with_no_model_it_finishes_and_says_what_is_missing(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "none"), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "errata", "demo"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | offline, capture_output=True, text=True)
    text = " ".join(done.stdout.split())
    assert done.returncode == 0, done.stderr
    assert re.search(r"! Can't download the embedder .+? Run the demo once online", text)
    assert "corrected by a reviewer" in text
    assert "the audit mended" not in text


def test_what_it_suggests_works(demo, cli):
    suggested = re.findall(r"errata ((?:explain|review|lessons|report|query) .*--home .+)", demo[0])
    assert len(suggested) == 5
    for command in suggested:
        outcome = cli(*shlex.split(command))
        assert (outcome.status, bool(outcome.out)) == (0, True), command


def test_every_worked_query_gives_rows(demo, cli):
    worked = re.findall(r"```sql\n(.+?)```", QUERIES, re.DOTALL)
    assert len(worked) == QUERIES.count("\n### ")
    for sql in worked:
        outcome = cli("query", sql, "--format", "jsonl", "--home", demo[1])
        assert outcome.rows, (sql, outcome.err)
