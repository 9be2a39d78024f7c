"""Errata's two wheels, away from the checkout."""

import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import Distribution
from pathlib import Path

import pytest
from uv import find_uv_bin

from errata.auditors import reviews

ROOT = Path(__file__).parents[2]
FOLDERS = ("errata", "schemas", "streams", "processors", "analytics", "auditors")

AGENT = """
import sys
from errata import Errata

with Errata("router", url=sys.argv[1]) as errata:
    errata.record("route", {"query": "Where is my parcel?"}, {"team": "billing"}, action_id="a-1")
    assert errata.flush(60)
    for command in ("ls", "git push --force origin main"):
        print(errata.check("shell", {"command": command}).decision)
    print([correction.output for correction in errata.corrections()])
"""


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "deploy/wheels.py", dist], check=True)
    return {wheel.name.partition("-")[0]: wheel for wheel in dist.glob("*.whl")}


@pytest.fixture(scope="module")
def bare(wheels, tmp_path_factory):
    """An environment with the SDK's wheel, and only what that requires."""
    folder, uv = tmp_path_factory.mktemp("bare"), [find_uv_bin(), "-q"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    install = ["pip", "install", "--compile-bytecode", "--python", folder, "-c", ROOT / "constraints.txt"]
    subprocess.run([*uv, *install, wheels["agent_errata_sdk"]], check=True)
    return folder


def python(environment, *arguments):
    return subprocess.run([environment / "bin/python", "-I", *arguments], capture_output=True, text=True)


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def test_the_whole_wheel_holds_every_file_and_only_under_errata(wheels):
    files = [path.relative_to(ROOT).as_posix() for folder in FOLDERS for path in (ROOT / folder).rglob("*.*")]
    assert files_in(wheels["agent_errata"]) == {
        name if name.startswith("errata/") else f"errata/{name}"
        for name in files
        if "__pycache__" not in name
    }


def test_the_light_wheel_holds_all_of_the_sdk_and_the_schemas(wheels):
    wanted = ("errata/sdk/", "errata/schemas/", "errata/__init__.py", "errata/py.typed")
    whole = files_in(wheels["agent_errata"])
    assert files_in(wheels["agent_errata_sdk"]) == {name for name in whole if name.startswith(wanted)}


def test_the_wheels_agree_on_version_licence_and_requirements(wheels):
    whole, light = (
        next(iter(Distribution.discover(path=[str(wheels[name])])))
        for name in ("agent_errata", "agent_errata_sdk")
    )
    assert set(light.requires) < set(whole.requires)
    assert light.version == whole.version
    assert light.metadata["Requires-Python"] in whole.metadata["Requires-Python"].split(
        ","
    )  # which has a ceiling
    for wheel in (whole, light):
        assert wheel.metadata["License-Expression"] == "Apache-2.0"
        assert wheel.read_text("licenses/LICENSE") == (ROOT / "LICENSE").read_text()


def test_a_release_is_not_built_among_the_files_of_the_one_before():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert project["tool"]["distutils"]["build"]["build-base"] == f"build/{project['project']['version']}"


def test_the_sdk_adds_under_40_mb(bare):
    assert sum(path.stat().st_size for path in (bare / "lib").rglob("*") if path.is_file()) < 40e6


def test_the_sdk_alone_records_checks_and_reads_corrections(bare, server):
    first = python(bare, "-c", AGENT, server.url)
    assert (first.stderr, first.stdout.splitlines()) == ("", ["allow", "block", "[]"])
    reviews.resolve(server.home, "a-1", "reviewer", expected={"team": "shipping"})
    assert python(bare, "-c", AGENT, server.url).stdout.splitlines()[-1] == "[{'team': 'shipping'}]"


@pytest.mark.parametrize(
    "code",
    [
        "from errata import Errata; Errata('router')",
        "from errata import Errata; Errata('router', kafka='127.0.0.1:9092')",
        "from errata import Checker",
        "from errata import Verifier",
        "import errata; errata.Verification",
    ],
)
def test_the_sdk_alone_says_what_to_install_for_the_rest(bare, code, tmp_path):
    assert python(bare, "-c", code).stderr.endswith("install agent-errata.\n")
    assert list(tmp_path.iterdir()) == []


def test_the_sdk_alone_has_the_clients_other_names(bare):
    code = "from errata import Blocked, Corrections, Decision, ErrataError, RunningAction, Stats"
    assert python(bare, "-c", code).stderr == ""
