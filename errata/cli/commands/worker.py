"""Run the real-time processors.

On Kafka any number of workers share the partitions, each with a data folder of its own.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home, stop_on_signal
from errata.cli.output import ProgressLine
from errata.pipeline import work


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--until-idle", action="store_true", help="stop once the log is caught up")


def run(args: Namespace) -> int:
    with open_home(args) as home, stop_on_signal() as stop:
        work(home, until_idle=args.until_idle, stop=stop, progress=ProgressLine())
    return 0
