"""Test your own rules, and see what they see."""

from argparse import ArgumentParser

from errata.cli.subcommands import add_subcommands


def configure(parser: ArgumentParser) -> None:
    add_subcommands(parser, "errata.cli.policies", "SUBCOMMAND")
