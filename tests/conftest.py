"""Fixtures for every test. None can reach a user's own settings, topics or data folder."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from errata.cli.main import main
from errata.schemas.settings import Settings
from errata.streams.home import Home

pytest_plugins = [
    f"tests.support.{path.stem}" for path in sorted(Path(__file__).parent.glob("support/*_fixtures.py"))
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("ERRATA_")]:
    del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"A skip fails in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ERRATA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "110")  # readline exports its own to a parallel run's workers


@pytest.fixture
def home(tmp_path):
    """The data folder that `cli` works on, with default settings."""
    with Home(tmp_path / "home", Settings()) as opened:
        yield opened


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(capsys):
    """Run `errata` in this process: `cli("query", sql, "--format", "jsonl").rows`."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit_:
            status = exit_.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def jsonl(tmp_path):
    """Write rows to a JSON Lines file, and return its path."""

    def write(rows, name="actions.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write
