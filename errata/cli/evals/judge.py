"""Score the configured judges on your own labelled actions, before you rely on them.

Each row is an action with `expected` (the output's fields with their right values, as in
`errata export`'s regression set) or `correct` (true or false). Labels may also be rows of their own,
with `action_id` in place of the action. The audit runs in a scratch folder and never sees the labels.

A judge's row takes it at its word: `fixes` and `harms` are what obeying it always would do, and `low`
to `high` is the 95% interval of its accuracy. The last row is what earned trust lets through.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from errata.cli.commands.audit import warn
from errata.cli.context import settings_of
from errata.cli.files import Rejections, add_files
from errata.cli.output import ProgressLine, add_format, print_rows, say
from errata.schemas.errors import BadMessage, ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.jsons import merge_patch
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.home import Home


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.auditors.audit import run_audit
    from errata.auditors.scoring import score_judges
    from errata.evaluation.labelled import read_labelled

    settings, rejections = settings_of(args), Rejections()
    given = read_labelled(args.files, settings, _label_in, rejections)
    actions, labels = given.actions, given.labels
    answers = {a.action_id: _answer(a, labels[a.action_id]) for a in actions if a.action_id in labels}
    if not answers:
        raise ErrataError(
            "No action has a label. Give each an `expected` object, or `correct`: true or false."
        )
    if unmatched := len(labels) - len(answers):
        say(f"{unmatched:,} labels name no action in these files.")
    scratch = settings.model_copy(update={"kafka": KafkaSettings()})
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder), scratch) as home:
        home.append(actions)
        summary = run_audit(home, progress=ProgressLine())
        print_rows(score_judges(home, answers), args.format)
    warn(summary)
    if not summary.verdicts and not summary.not_evaluated:
        say("No judge takes these actions. Set ERRATA_JUDGE to a model server's URL.")
    return 1 if rejections.count else 0


def _label_in(row: dict[str, Any]) -> dict[str, Any] | None:
    label = {key: row[key] for key in ("expected", "correct") if row.get(key) is not None}
    if not isinstance(label.get("correct", True), bool):
        raise BadMessage("`correct` must be true or false")
    return label or None


def _answer(action: Action, label: dict[str, Any]) -> tuple[bool, Any]:
    expected = label.get("expected")
    if expected is None:
        return label["correct"], None
    if isinstance(action.output, dict) and not isinstance(expected, dict):
        fields = ", ".join(action.output)
        raise ErrataError(f"`expected` of {action.action_id} must be an object with fields from: {fields}.")
    return merge_patch(action.output, expected) == action.output, expected
