"""The manual says what the code does: its references are current, and its examples run."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from errata.cli.main import build_parser
from errata.schemas.settings import load_settings
from tests.manual import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOT_RUN = "<!-- not run"
"""Stands on the line before an example that needs something of the reader's own, and says what."""


def examples(language):
    for page in PAGES:
        blocks = re.findall(rf"^(.*)\n\n?```{language}\n((?s:.*?))^```", page.read_text(), re.MULTILINE)
        for number, (before, code) in enumerate(blocks, 1):
            if not before.startswith(NOT_RUN):
                yield pytest.param(code, id=f"{page.name}-{number}")


@pytest.mark.parametrize("page", reference.PAGES)
def test_a_reference_page_is_current(page):
    assert (reference.DOCS / page).read_text() == reference.current(page), "Run make docs"


@pytest.mark.parametrize("code", list(examples("python")))
def test_a_python_example_runs(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("text", list(examples("yaml")))
def test_a_settings_example_is_valid(text):
    Path("errata.yml").write_text(text)
    assert load_settings(environ={}).model_dump(exclude_defaults=True)


@pytest.mark.parametrize("script", list(examples("sh")))
def test_the_commands_of_an_example_exist_with_their_flags(script):
    for line in re.findall(r"^(?:\w+=\S+ )*errata (.*)", script.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(line, comments=True)
        ends = [n for n, word in enumerate(words) if word in ("|", ">", "&", "&&", "<")]
        assert build_parser().parse_args(words[: min(ends, default=None)]).run


def test_the_documented_action_and_feedback_make_a_correction(cli, jsonl):
    blocks = re.findall(r"```json\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.DOTALL)
    cli("ingest", jsonl(map(json.loads, blocks)))
    cli("worker", "--until-idle")
    assert '{"team": "shipping", "confidence": 0.62}' in cli("explain", "a-17").out


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
