"""How long a night takes with two auditors against one. A simulation: the models only wait.

    python -m benchmarks.shared_audit [--cases N] [--latency-s S]

Each auditor is an `errata auditor` process beside a stand-in model server of its own, which takes a fixed
time for each case and is asked 16 at once. The broker is real. The time is all of `errata audit`.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from benchmarks._usage import ERRATA
from errata.ingest.appending import ingest_rows
from errata.schemas.events.audit import Verdict
from errata.schemas.settings import load_settings
from errata.streams.home import Home
from errata.streams.kafka.work_topics import Work
from tests.faults import workload
from tests.support.auditors import await_auditors
from tests.support.judge_server import ModelServer
from tests.support.kafka_broker import Cluster


def night(folder: Path, kafka: str, auditors: int, cases: int, latency_s: float) -> tuple[float, set[tuple]]:
    """The seconds that it took, and its verdicts."""

    def answer(request: dict) -> object:
        time.sleep(latency_s)
        return workload.steady_answer(request)

    def config(name: str, **more: object) -> Path:
        common = {
            "kafka": {"servers": kafka, "prefix": f"of-{auditors}."},
            "audit": {"memory": {"enabled": False}},
        }
        (folder / name).write_text(yaml.safe_dump(common | more))
        return folder / name

    folder.mkdir()
    with ExitStack() as stack:
        for number in range(auditors):
            model = stack.enter_context(closing(ModelServer(answer)))
            settings = config(f"auditor-{number}.yml", judges={"tier1": {"url": model.url}})
            stack.callback(
                stack.enter_context(subprocess.Popen([*ERRATA, "auditor", "--config", settings])).terminate
            )
        home = stack.enter_context(Home(folder / "home", load_settings(config("home.yml"), {})))
        ingest_rows(home, workload.rows(cases, seed=1))
        home.sync()
        await_auditors(home, Work.TIER1, auditors)
        began_s = time.perf_counter()
        subprocess.run([*ERRATA, "audit", "--home", home.folder, "--config", folder / "home.yml"], check=True)
        took_s = time.perf_counter() - began_s
        return took_s, {
            (verdict.id, verdict.outcome, verdict.label) for verdict in home.store.events(Verdict)
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cases", type=int, default=2048)
    parser.add_argument("--latency-s", type=float, default=1.0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Cluster() as cluster:
        (one_s, by_one), (two_s, by_two) = (
            night(Path(scratch, str(count)), cluster.address, count, args.cases, args.latency_s)
            for count in (1, 2)
        )
    print(f"One auditor: {one_s:.1f} s. Two: {two_s:.1f} s. Ratio {two_s / one_s:.2f}.")
    print(f"Verdicts: {len(by_one):,} and {len(by_two):,}, of which {len(by_one & by_two):,} are the same.")


if __name__ == "__main__":
    main()
