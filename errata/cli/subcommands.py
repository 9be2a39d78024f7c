"""Turning a package of modules into subcommands."""

import ast
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from pkgutil import iter_modules
from typing import Any


class Parser(ArgumentParser):
    """Takes `--home` and `--config` at every level, so they may stand anywhere on the line."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would be broken by tomorrow's new flag.
        super().__init__(**options, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False)
        where = self.add_argument_group("where")
        where.add_argument(
            "--home",
            type=Path,
            default=SUPPRESS,
            help="the data folder (ERRATA_HOME, or ./.errata; for hooks ~/.errata)",
        )
        where.add_argument(
            "--config", type=Path, default=SUPPRESS, help="the settings file (ERRATA_CONFIG, or ./errata.yml)"
        )


def module_names(package: str) -> list[str]:
    return [module.name for module in iter_modules(import_module(package).__path__)]


def list_subcommands(parser: ArgumentParser, package: str, metavar: str) -> None:
    """Only for the help, which then imports none of them."""
    subparsers = parser.add_subparsers(metavar=metavar, required=True)
    for name in module_names(package):
        description = ast.get_docstring(ast.parse((files(package) / f"{name}.py").read_bytes())) or ""
        subparsers.add_parser(name, help=description.partition("\n")[0])


def add_subcommands(parser: ArgumentParser, package: str, metavar: str, only: str | None = None) -> None:
    subparsers = parser.add_subparsers(metavar=metavar, required=True)
    for name in [only] if only else module_names(package):
        module = import_module(f"{package}.{name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(name, help=description.partition("\n")[0], description=description)
        subparser.set_defaults(run=getattr(module, "run", None))
        module.configure(subparser)
