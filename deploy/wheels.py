"""Builds `agent-errata` and `agent-errata-sdk` into the given folder: `python deploy/wheels.py dist`.

Both hold `errata/`, and neither depends on the other: then `pip install .` would need a published wheel,
and upgrading 0.1.0 would delete the files that they share.
"""

import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[1]
WHOLE = ("errata", "schemas", "streams", "processors", "analytics", "auditors", "pyproject.toml")
SDK = ("errata/__init__.py", "errata/py.typed", "errata/schemas", "errata/sdk")


def copy(names: Iterable[str], source: Path) -> Path:
    """In the checkout itself, setuptools would ship whatever an earlier build left in `build/`."""
    for name in (*names, "README.md", "LICENSE"):
        target = source / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, target)
    return source


def main(dist: str) -> None:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with TemporaryDirectory() as scratch:
        whole, sdk = copy(WHOLE, Path(scratch, "whole")), copy(SDK, Path(scratch, "sdk"))
        shutil.copy(ROOT / "deploy/sdk.toml", sdk / "pyproject.toml")
        (sdk / "VERSION").write_text(version)
        for source in (whole, sdk):
            build = [find_uv_bin(), "build", "-q", "--wheel", "--python", sys.executable]
            subprocess.run([*build, "--out-dir", dist, str(source)], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
