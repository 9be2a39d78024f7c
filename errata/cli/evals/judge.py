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
from errata.files.events import events_of
from errata.files.rows import Row, read_rows
from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter
from errata.schemas.jsons import merge_patch
from errata.schemas.settings import Settings
from errata.schemas.settings.kafka import KafkaSettings
from errata.streams.home import Home

MAX_ROWS = 200_000
_LABEL_KEYS = ("expected", "correct")


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    from errata.auditors.audit import run_audit
    from errata.auditors.scoring import score_judges

    settings, rejections = settings_of(args), Rejections()
    actions, labels = _read(args.files, settings, rejections)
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


def _read(
    paths: list[Path], settings: Settings, rejections: Rejections
) -> tuple[list[Action], dict[str, dict[str, Any]]]:
    labels: dict[str, dict[str, Any]] = {}
    rows: list[Row] = []
    for row in read_rows(paths, settings.limits):
        value = row.value if isinstance(row.value, dict) else {}
        label = {key: value[key] for key in _LABEL_KEYS if value.get(key) is not None}
        action_id = str(value.get("action_id") or f"{row.source}:{row.line}")
        if not isinstance(label.get("correct", True), bool):
            rows.append(row._replace(problem="`correct` must be true or false"))
        elif not label or "feedback_on" in value:
            rows.append(row)
        else:
            labels[action_id] = label
            if "action_type" in value or "action_id" not in value:
                unlabelled = {key: item for key, item in value.items() if key not in _LABEL_KEYS}
                rows.append(row._replace(value=unlabelled | {"action_id": action_id}))
        if max(len(rows), len(labels)) > MAX_ROWS:
            raise ErrataError(f"There are more than {MAX_ROWS:,} rows. Score a sample of them.")
    actions = []
    for event in events_of(rows, settings):
        if isinstance(event, DeadLetter):
            rejections(event)
        elif isinstance(event, Action):  # feedback would give the answers away
            actions.append(event)
    return actions, labels


def _answer(action: Action, label: dict[str, Any]) -> tuple[bool, Any]:
    expected = label.get("expected")
    if expected is None:
        return label["correct"], None
    if isinstance(action.output, dict) and not isinstance(expected, dict):
        fields = ", ".join(action.output)
        raise ErrataError(f"`expected` of {action.action_id} must be an object with fields from: {fields}.")
    return merge_patch(action.output, expected) == action.output, expected
