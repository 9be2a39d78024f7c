"""Take a share of the night's judging and embedding, from Kafka.

Run any number, on any machines. Each judges with the tiers in its own settings, or only embeds if it has
none. The home's audit finds them by itself, and does the work alone when there are none.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import settings_of, stop_on_signal
from errata.server.logs import log_to_stderr


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--metrics", metavar="[HOST:]PORT", help="serve /metrics there; the host is 127.0.0.1 by default"
    )


def run(args: Namespace) -> int:
    from errata.auditors.sharing.auditor import run_auditor
    from errata.operations.metrics.process import ProcessMetrics

    with stop_on_signal() as stop:
        log_to_stderr()
        metrics = ProcessMetrics()
        if args.metrics:
            metrics.serve(args.metrics)
        run_auditor(settings_of(args), stop, metrics.on_work)
    return 0
