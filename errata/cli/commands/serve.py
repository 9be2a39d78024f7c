"""Serve metrics, and run the worker."""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8742, help="default %(default)s")


def run(args: Namespace) -> int:
    import uvicorn

    from errata.pipeline import work
    from errata.server.app import create_app
    from errata.server.duties import Duty, running, write_ticks
    from errata.server.services import Services

    duties: dict[str, Duty] = {
        "worker": lambda home, stop: work(home, until_idle=False, stop=stop),
        "ticker": write_ticks,
    }
    with open_home(args) as home, running(home, duties):
        uvicorn.run(create_app(Services(home)), host="127.0.0.1", port=args.port, access_log=False)
    return 0
