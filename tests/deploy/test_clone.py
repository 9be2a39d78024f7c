import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "errata"


def test_a_clone_without_symlinks_runs_from_its_folder(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "errata", symlinks=True)
    for name in ("schemas", "streams", "processors", "analytics", "auditors"):
        shutil.copytree(PACKAGE.parent / name, tmp_path / name)
        (tmp_path / "errata" / name).unlink()
        (tmp_path / "errata" / name).write_text(f"../{name}")  # as git leaves it
    # Without `site`, the installed Errata can't stand in for what the clone lacks.
    command = [sys.executable, "-S", "-m", "errata", "topics"]
    libraries = {"PYTHONPATH": sysconfig.get_path("purelib")}
    done = subprocess.run(command, cwd=tmp_path, env=libraries, capture_output=True, text=True)
    assert "errata.actions" in done.stdout, done.stderr
