"""What a list of sessions can be asked for. It loads no engine, so that `errata --help` stays quick."""

from dataclasses import asdict, dataclass

SHOWING = {
    "all": "true",
    "ended": "ended_badly NOT NULL",
    "bad": "ended_badly",
    "with_findings": "sessions.findings != []",
    "failed": "NOT success",
    "succeeded": "success",
    "labelled": "success NOT NULL",
    "unlabelled": "success IS NULL",
    "unchecked": "NOT ended_badly AND success IS NULL AND sessions.not_evaluated != []",
    "interrupted": "ended_badly IS NULL AND status = 'interrupted'",
    "running": "ended_badly IS NULL AND status = 'in_progress'",
    "unjudged": "ended_badly IS NULL AND status IS NULL",
    "priced": "cost_usd NOT NULL",
    "unpriced": "cost_usd IS NULL",
}
"""Each is both a count of `tally` and a filter of `find_sessions`, so a figure and its list agree."""
ORDERS = {
    "worst": "coalesce(ended_badly, false) DESC, gravity DESC, mistakes DESC, errors DESC, ended DESC",
    "latest": "ended DESC",
    "costliest": "cost_usd DESC, ended DESC",
}
FIELDS = ("agent", "version", "model", "environment")


@dataclass(frozen=True)
class SessionFilter:
    show: str = ""
    rule: str = ""
    """It fired on the session, or on one of its actions."""
    problem: str = ""
    agent: str = ""
    version: str = ""
    model: str = ""
    environment: str = ""
    day: str = ""
    since: str = ""
    until: str = ""
    sort: str = ""

    def given(self, *, without: str = "") -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value and name != without}
