"""The CPU time of `errata audit` on a corpus, against another version's.

    python -m benchmarks.audit_cpu CORPUS OTHER_ERRATA [--busy PROCESSES ...]

CORPUS holds actions.jsonl.gz. Each version audits a folder that it filled itself, with default settings,
first on the machine as it is and then beside as many spinning processes as it has cores.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks._usage import ERRATA, measure


@contextmanager
def spinning(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.callback(
                stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"])).kill
            )
        yield


def audit_cpu_s(errata: Sequence[str], folder: Path) -> float:
    copy = shutil.copytree(folder, folder.with_name("copy"))
    used = measure(*errata, "audit", "--home", copy)
    shutil.rmtree(copy)
    return used.cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("other", help="the other version's `errata` command")
    parser.add_argument("--busy", type=int, nargs="+", default=[0, os.cpu_count()], metavar="PROCESSES")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        versions = {Path(scratch, "this"): ERRATA, Path(scratch, "other"): (args.other,)}
        for folder, errata in versions.items():
            measure(*errata, "ingest", args.corpus / "actions.jsonl.gz", "--home", folder)
            measure(*errata, "worker", "--until-idle", "--home", folder)
        for count in args.busy:
            with spinning(count):
                rounds = [
                    [audit_cpu_s(errata, folder) for folder, errata in versions.items()]
                    for _ in range(args.repeats)
                ]
            this, other = map(min, zip(*rounds, strict=True))
            print(f"With {count} spinning: {this:.1f} s against {other:.1f} s. Ratio {this / other:.2f}.")


if __name__ == "__main__":
    main()
