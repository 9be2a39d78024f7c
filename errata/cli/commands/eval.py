"""Score a judge, an extractor or a memory on labelled data."""

from argparse import ArgumentParser

from errata.cli.subcommands import add_subcommands


def configure(parser: ArgumentParser) -> None:
    add_subcommands(parser, "errata.cli.evals", "SUBJECT")
