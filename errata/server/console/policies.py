"""The team's own rules, each with its record."""

from importlib.resources import files

from fastapi import Response

from errata.analytics.reader import open_snapshot
from errata.processors.catalogue import rule_rows
from errata.server.console.page import Viewer, page_router

router = page_router()

_RECORDS = files("errata.analytics").joinpath("sql/report/policies.sql").read_text()


@router.get("/policies")
def list_policies(visit: Viewer) -> Response:
    settings, records = visit.home.settings, []
    if settings.policies:
        with open_snapshot(visit.home) as snapshot:
            records = snapshot.rows(_RECORDS, {"names": [policy.name for policy in settings.policies]})
    return visit.page(
        "policies",
        policies=settings.policies,
        records={record["policy"]: record for record in records},
        does={row["rule"]: row["does"] for row in rule_rows(settings)},
        observes=settings.gate.mode == "observe",
    )
