"""Run the real-time processors.

On Kafka any number of workers share the partitions, each with a data folder of its own.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home, stop_on_signal
from errata.cli.output import ProgressLine
from errata.operations.pipeline import tick, work
from errata.schemas.progress import silent
from errata.server.logs import log_to_stderr
from errata.streams.partition_runner import Observer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--until-idle", action="store_true", help="stop once the log is caught up")
    parser.add_argument(
        "--metrics", metavar="[HOST:]PORT", help="serve /metrics there; the host is 127.0.0.1 by default"
    )


def run(args: Namespace) -> int:
    with stop_on_signal() as stop, open_home(args) as home:
        if args.until_idle:
            tick(home)
        else:
            log_to_stderr()
        observer = _serve_metrics(args.metrics) if args.metrics else None
        progress = ProgressLine() if args.until_idle else silent
        work(home, until_idle=args.until_idle, stop=stop, progress=progress, observer=observer)
    return 0


def _serve_metrics(address: str) -> Observer:
    from errata.operations.metrics.process import ProcessMetrics

    metrics = ProcessMetrics()
    metrics.serve(address)
    return metrics.on_batch
