"""What the commands that read a user's files have in common."""

from argparse import ArgumentParser
from pathlib import Path

from errata.cli.output import say
from errata.schemas.events.delivery import DeadLetter

MAX_REJECTIONS_SHOWN = 20


def add_files(parser: ArgumentParser, *, optional: bool = False) -> None:
    about = "a file, gzipped or not; a folder; or - for stdin"
    parser.add_argument("files", nargs="*" if optional else "+", type=Path, metavar="FILE", help=about)


class Rejections:
    """Names the first bad rows with their file, line and cause, and counts them all."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, letter: DeadLetter) -> None:
        self.count += 1
        if self.count <= MAX_REJECTIONS_SHOWN:
            say(f"{letter.source}:{letter.position}: {letter.reason}")
        elif self.count == MAX_REJECTIONS_SHOWN + 1:
            say("More rows were rejected than are shown here.")
