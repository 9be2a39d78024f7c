"""Score the quality of memories against people's ratings, and fit a calibration to them.

Each row is a memory_write with `ratings`: stars from 1 to 5, one for each person. Ratings may also be
a row of their own, with `action_id` in place of the action. `low` to `high` is the 95% interval.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import fmean

from errata.cli.context import settings_of
from errata.cli.files import Rejections, add_files
from errata.cli.output import add_format, print_rows, say
from errata.schemas.errors import ErrataError
from errata.schemas.settings import DEFAULT_FILE


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument("--save", action="store_true", help="write the calibration into the settings file")
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.evaluation.calibration_file import as_setting, save_calibration
    from errata.evaluation.labelled import FEWEST_LABELS, read_labelled
    from errata.evaluation.quality import fit, quality_figures, ratings_in
    from errata.verification import Verifier

    settings, rejections = settings_of(args), Rejections()
    given = read_labelled(args.files, settings, ratings_in, rejections)
    labelled = given.memories()
    if not labelled:
        raise ErrataError("No memory_write has a rating. Give each `ratings`, such as [4, 5].")
    if unmatched := len(given.labels) - len(labelled):
        say(f"{unmatched:,} ratings name no memory_write in these files.")
    uncalibrated = settings.verification.model_copy(update={"quality_calibration": None})
    verifier = Verifier(settings.model_copy(update={"verification": uncalibrated}))
    scores = [verifier.verify(action).quality_score or 0 for action, _ in labelled]
    ratings = [of_memory for _, of_memory in labelled]
    figures = quality_figures(scores, ratings, settings.verification.quality_calibration)
    print_rows((figure.as_row() for figure in figures), args.format)

    line = fit(scores, [fmean(of_memory) for of_memory in ratings]) if len(scores) >= FEWEST_LABELS else None
    if line is None:
        problem = f"No calibration: it needs {FEWEST_LABELS} memories whose ratings rise with their scores."
        if args.save:
            raise ErrataError(problem)
        say(problem)
    elif args.save:
        path = Path(args.config or os.environ.get("ERRATA_CONFIG") or DEFAULT_FILE)
        save_calibration(line, path)
        say(f"Saved in {path}: {as_setting(line)}. Running workers take it up when they restart.")
    else:
        say(f"Fitted {as_setting(line)}. With --save, later scores use it.")
    return 1 if rejections.count else 0
