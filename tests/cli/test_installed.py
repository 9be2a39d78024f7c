"""Errata as a wheel, away from the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
FOLDERS = ("errata", "schemas", "streams", "processors", "analytics", "auditors")


def test_the_wheel_holds_every_file_and_only_under_errata(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = [
        path.relative_to(source).as_posix() for folder in FOLDERS for path in (source / folder).rglob("*.*")
    ]
    expected = {name if name.startswith("errata/") else f"errata/{name}" for name in files}
    subprocess.run(
        [find_uv_bin(), "build", "-q", "--wheel", "--python", sys.executable], cwd=source, check=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
