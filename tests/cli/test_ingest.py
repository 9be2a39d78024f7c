import gzip
import io

from errata.schemas.events.actions import Action
from errata.schemas.events.delivery import DeadLetter

ROW = {
    "agent": "router",
    "action_type": "route",
    "input": {"q": "hi"},
    "output": {"to": "sales", "confidence": 0.4},
}


def test_a_bad_line_is_reported_and_kept_and_the_good_ones_go_in(cli, jsonl, home):
    path = jsonl([ROW, {"action_type": "route"}, ROW])
    path.write_text(path.read_text() + "{oops\n")
    result = cli("ingest", path)
    assert result.status == 1
    assert f"{path}:2: agent: Field required" in result.err
    assert f"{path}:4: " in result.err
    assert home.store.count(Action) == 2
    assert sorted(letter.position for letter in home.store.events(DeadLetter)) == [2, 4]


def test_a_second_import_adds_only_what_is_new_and_identical_retries_stay_apart(cli, jsonl, home):
    assert cli("ingest", jsonl([ROW, ROW])).status == 0
    assert "1 new" in cli("ingest", jsonl([ROW, ROW, ROW])).err
    assert home.store.count(Action) == 3


def test_folders_gzip_and_stdin(cli, jsonl, home, tmp_path, monkeypatch):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl.gz").write_bytes(gzip.compress(jsonl([ROW | {"action_id": "a"}]).read_bytes()))
    piped = io.BufferedReader(io.BytesIO(jsonl([ROW | {"action_id": "b"}]).read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert cli("ingest", "logs", "-").status == 0
    assert [action.action_id for action in home.store.events(Action)] == ["a", "b"]


def test_a_missing_file_stops_the_command_before_anything_goes_in(cli, jsonl, home):
    result = cli("ingest", jsonl([ROW]), "gone.jsonl")
    assert (result.status, home.store.count(Action)) == (2, 0)
    assert "gone.jsonl" in result.err
