"""The report as JSON."""

from typing import Any

import orjson

from errata.analytics.compare import Comparison
from errata.analytics.measures import SAFETY_FORMULA
from errata.analytics.report import Report
from errata.analytics.statistics import Estimate

FORMAT_VERSION = 1


def as_data(report: Report | Comparison) -> dict[str, Any]:
    # Through orjson, which writes null where a sum overflowed; `json` would write Infinity.
    data = {"format_version": FORMAT_VERSION, **orjson.loads(orjson.dumps(report))}
    if isinstance(report, Report):
        data["safety_formula"] = SAFETY_FORMULA
        data["failures"] = [_failure(each) for each in report.problems if each["kind"] == "failure"]
        for row, measure in zip(data["measures"], report.measures, strict=True):
            row |= {"status": measure.status, "still_needed": max(0, measure.min_n - measure.n)}
    return data


def as_rows(report: Report | Comparison) -> list[dict[str, Any]]:
    """A flat row for each measure, or for each change."""
    if isinstance(report, Comparison):
        return [
            {
                "name": change.name,
                "first": change.first and change.first.value,
                "second": change.second and change.second.value,
                **_bounds(change.gap),
                "finding": change.finding,
            }
            for change in report.changes
        ]
    return [
        {
            "name": measure.name,
            **_bounds(measure.estimate),
            "n": measure.n,
            "at_least": measure.at_least,
            "at_most": measure.at_most,
            "status": measure.status,
        }
        for measure in report.measures
    ]


def _failure(problem: dict[str, Any]) -> dict[str, Any]:
    """Under the names that 0.1.0 gave it."""
    named = {"tool": problem["source"], "why": problem["cause"], "kinds": problem["kinds_of_failure"]}
    counts = {name: problem[name] for name in ("times", "sessions")}
    return named | counts | {"action_id": problem["example"]["action_id"]}


def _bounds(estimate: Estimate | None) -> dict[str, float | None]:
    return {name: getattr(estimate, name, None) for name in ("value", "low", "high")}
