"""What was stored with a release still opens, and what was written against it still works."""

import base64
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from errata.gate import Gate
from errata.ingest.appending import ingest_rows
from errata.schemas.codec import Codec
from tests.releases.freeze import FORGOTTEN
from tests.releases.surface import surface
from tests.support.coding import shell

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_its_names_flags_routes_settings_and_columns_are_all_still_there(release, home):
    assert set((release / "surface.txt").read_text().splitlines()) - set(surface(home)) == set()


@each_release
def test_its_events_decode_whole(release):
    for stored in map(json.loads, (release / "events.jsonl").read_text().splitlines()):
        event = Codec().decode(base64.b64decode(stored["avro"]))
        assert type(event).__name__ == stored["kind"]
        assert event.model_dump(mode="json", include=set(stored["event"])) == stored["event"]


@each_release
def test_its_data_folder_opens_whole(release, home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress((release / "log.sqlite.gz").read_bytes()))
    assert Counter(type(e).__name__ for e in home.store.events()) == json.loads(
        (release / "log.json").read_text()
    )
    assert cli("worker", "--until-idle").status == cli("snapshot").status == 0
    sql = "SELECT action_id, output->>'team', corrected_by FROM current_actions WHERE corrected_by NOT NULL"
    assert {tuple(row.values()) for row in cli("query", sql, "--format", "jsonl").rows} == {
        ("billing-0", "refunds", "stream"),
        ("shipping-0", "returns", "human"),
    }
    assert "hardcoded_path" in cli("lessons", "--all").out
    assert not Gate(home).check(shell("ls", agent="deployer")).allowed


@pytest.mark.parametrize(
    "release", [each for each in RELEASES if (each / "seal.txt").exists()], ids=lambda path: path.name
)
def test_its_seal_holds_its_sessions_stay_judged_and_whom_it_forgot_stays_forgotten(release, home, cli):
    home.path("log.sqlite").write_bytes(gzip.decompress((release / "log.sqlite.gz").read_bytes()))
    ingest_rows(home, FORGOTTEN)
    assert cli("worker", "--until-idle").status == cli("snapshot").status == 0
    assert cli("seal", "--check", (release / "seal.txt").read_text().strip()).status == 0
    sql = """SELECT session_id, success, (SELECT count(*) FROM session_findings f
        WHERE f.session_id = s.session_id AND rule = 'false_claim') AS false_claims
        FROM sessions s WHERE session_id IN ('lied', 'gone')"""
    assert cli("query", sql, "--format", "jsonl").rows == [
        {"session_id": "lied", "success": False, "false_claims": 1}
    ]
