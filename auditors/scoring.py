"""Scoring the judges against known answers, on a data folder that holds nothing else."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from errata.analytics.statistics import wilson_bounds
from errata.auditors.dossier import Dossier, load_dossier
from errata.schemas.events.audit import Verdict
from errata.schemas.jsons import merge_patch
from errata.streams.home import Home

AGENT_ROW, AUDIT_ROW = "(the agent)", "(after the audit)"


def score_judges(home: Home, answers: Mapping[str, tuple[bool, Any]]) -> list[dict[str, Any]]:
    """A row for the agent, for each judge taken at its word, and for what the audit made of them.

    `answers` gives, by action id, whether the agent was right and the right values if it wasn't.
    """
    tallies: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for action_id, (correct, expected) in answers.items():
        if dossier := load_dossier(home.store, action_id):
            _tally(tallies[-1, AGENT_ROW], correct, correct)
            verdicts = {(verdict.tier, verdict.judge): verdict for verdict in dossier.all(Verdict)}
            for judge, verdict in verdicts.items():
                if verdict.outcome in ("unsure", "not_evaluated"):
                    tallies[judge][verdict.outcome] += 1
                else:
                    _tally(tallies[judge], correct, _is_right(dossier, verdict, correct, expected))
            changed = dossier.output != dossier.action.output
            _tally(tallies[3, AUDIT_ROW], correct, _holds(expected, dossier.output) if changed else correct)
    return [_row(name, tier, tally) for (tier, name), tally in sorted(tallies.items())]


def _holds(expected: Any, output: Any) -> bool:
    return expected is not None and bool(merge_patch(output, expected) == output)


def _is_right(dossier: Dossier, verdict: Verdict, correct: bool, expected: Any) -> bool:
    """A label must be the right one. Of free text, it is enough to have told right from wrong."""
    if verdict.outcome == "agree" or correct or verdict.label is None or expected is None:
        return (verdict.outcome == "agree") == correct
    return _holds(verdict.output, merge_patch(dossier.action.output, expected))


def _tally(tally: Counter[str], before: bool, after: bool) -> None:
    tally.update(answered=1, right=int(after), fixes=int(after > before), harms=int(before > after))


def _row(name: str, tier: int, tally: Counter[str]) -> dict[str, Any]:
    right, answered = tally["right"], tally["answered"]
    figures = (right / answered, *wilson_bounds(right / answered, answered)) if answered else (None,) * 3
    accuracy, low, high = (figure and round(figure, 3) for figure in figures)
    return {
        "judge": name,
        "tier": tier if 0 <= tier <= 2 else None,
        "answered": answered,
        "accuracy": accuracy,
        "low": low,
        "high": high,
        **{column: tally[column] for column in ("fixes", "harms", "unsure", "not_evaluated")},
    }
