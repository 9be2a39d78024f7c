"""Score an agent's dates, entities and pronouns against labels.

Each row is a memory_write with `expected`: its right `resolved_date` (null for none), its right
`entities`, or both. A label may also be a row of its own, with `action_id` in place of the action.
`low` to `high` is the 95% interval.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import settings_of
from errata.cli.files import Rejections, add_files
from errata.cli.output import add_format, print_rows, say
from errata.schemas.errors import ErrataError


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.evaluation.extraction import extraction_figures, extraction_label
    from errata.evaluation.labelled import read_labelled

    rejections = Rejections()
    given = read_labelled(args.files, settings_of(args), extraction_label, rejections)
    labelled = given.memories()
    if not any(label.keys() & {"resolved_date", "entities"} for _, label in labelled):
        raise ErrataError(
            "No memory_write has a label. Give each `expected`, with resolved_date or entities."
        )
    if unmatched := len(given.labels) - len(labelled):
        say(f"{unmatched:,} labels name no memory_write in these files.")
    print_rows((figure.as_row() for figure in extraction_figures(labelled)), args.format)
    return 1 if rejections.count else 0
