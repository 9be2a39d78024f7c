"""Every speed benchmark in turn: `make bench`. Run it on an otherwise idle machine.

Those that need a corpus or a model are run one by one; docs/measurements gives their commands.
"""

import subprocess
import sys
from argparse import ArgumentParser

SELF_CONTAINED = (
    "kafka_worker",
    "embedded",
    "seals",
    "snapshot",
    "judge_client",
    "verification",
    "recording",
    "reading",
    "policies",
    "shared_audit",
    "long_chat",
)

parser = ArgumentParser(description=__doc__)
parser.add_argument("--quix-python", help="a Python that has quixstreams, whose pins clash with Errata's")
parser.add_argument("--classifications", metavar="CORPUS", help="a corpus for timing the night audit")
args = parser.parse_args()

runs = {name: [] for name in SELF_CONTAINED}
if args.quix_python:
    runs["kafka_worker"] = ["--quix-python", args.quix_python]
if args.classifications:
    runs["audit_history"] = runs["audit_agents"] = [args.classifications]
for name, arguments in runs.items():
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
