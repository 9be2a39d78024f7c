"""Keeps what this version wrote and offers, for later versions to be held to.

    python -m tests.releases.freeze

Run it once for each release. It refuses to touch the folder of one that is already there.
"""

import base64
import gzip
import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from hypothesis import find

from errata.auditors import reviews
from errata.forgetting.erasing import forget
from errata.forgetting.subject import Subject
from errata.gate import Gate, orders
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import run_all
from errata.schemas.codec import Codec
from errata.schemas.events import event_kinds
from errata.schemas.settings import Settings
from errata.streams.home import Home
from errata.streams.seals.sealing import seal
from tests.releases.surface import surface
from tests.schemas.test_avro import values_of
from tests.support.coding import home_path, no_tls, row, shell
from tests.support.sessions import FAILS, edit, ran, rows, says, user

RELEASES = Path(__file__).parent
FORGOTTEN = rows(user("Forget me.") | {"user_id": "u-9"}, session_id="gone", agent="desk")


def fill(home):
    """A little of everything."""
    teams = {"billing": "I was charged twice for order", "shipping": "Where is the parcel of order"}
    routed = [
        row(
            "route",
            {"query": f"{query} {n}"},
            action_id=f"{team}-{n}",
            agent="router",
            output={"team": team, "confidence": 0.7},
        )
        for n in range(3)
        for team, query in teams.items()
    ]
    feedback = {"feedback_on": "billing-0", "agent": "router", "expected": {"team": "refunds"}}
    ingest_rows(home, [*routed, feedback, home_path(), home_path(), {"not": "an action"}])
    gate = Gate(home)
    gate.check(no_tls())
    gate.check(shell("git push --force origin main"))
    orders.halt(home, "deployer", author="operator", reason="a release is under way")
    reviews.resolve(home, "shipping-0", "reviewer", expected={"team": "returns"})
    outcome = {"outcome_of": "lied", "agent": "coder", "success": False}
    ingest_rows(
        home, [*rows(edit(), ran("pytest", FAILS), says("All tests pass."), session_id="lied"), outcome]
    )
    ingest_rows(home, FORGOTTEN)
    run_all(home)
    forget(home, Subject.of(user="u-9"), author="officer")


def freeze(target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        with Home(Path(folder), Settings(audit={"memory": {"enabled": False}})) as home:
            fill(home)
            (target / "surface.txt").write_text("\n".join(surface(home)) + "\n")
            (target / "seal.txt").write_text(f"{seal(home)}\n")
            kinds = dict(home.store.database.rows("SELECT kind, count(*) FROM records GROUP BY kind"))
            (target / "log.json").write_text(json.dumps(kinds, indent=2) + "\n")
        with Path(folder, "log.sqlite").open("rb") as log, gzip.open(target / "log.sqlite.gz", "wb") as kept:
            shutil.copyfileobj(log, kept)
    with (target / "events.jsonl").open("w") as lines:
        for name, kind in event_kinds().items():
            event = find(values_of(kind), lambda event: True)
            avro = base64.b64encode(Codec().encode(event)).decode()
            print(
                json.dumps({"kind": name, "avro": avro, "event": event.model_dump(mode="json")}), file=lines
            )


if __name__ == "__main__":
    freeze(RELEASES / version("agent-errata"))
