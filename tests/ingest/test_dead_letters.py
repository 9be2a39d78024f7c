import json

from errata.ingest import dead_letters
from errata.schemas.events.actions import Action

BAD = {"agent": "x", "input": 1}
MENDED = BAD | {"action_type": "count"}


def test_each_refusal_over_http_is_a_letter_of_its_own(server):
    def post():
        server.http.post("/v1/actions", json=[BAD])
        server.home.sync()
        return dead_letters.open_letters(server.home, 10)

    post()
    letters = post()
    assert len(letters) == 2
    for letter in letters:
        dead_letters.dismiss(server.home, letter.id, author="ada")
    assert len(post()) == 1


def test_a_row_mended_in_the_console_and_in_its_file_is_stored_once(cli, home, tmp_path):
    def ingest(row):
        (tmp_path / "log.jsonl").write_text(f"{json.dumps(row)}\n" * 2)
        cli("ingest", str(tmp_path / "log.jsonl"))
        home.sync()

    ingest(BAD)
    before, after = dead_letters.open_letters(home, 10)
    first = dead_letters.retry(home, before.id, MENDED, author="ada")
    ingest(MENDED)
    second = dead_letters.retry(home, after.id, MENDED, author="ada")
    assert [action.action_id for action in home.store.events(Action)] == [first, second]
    assert dead_letters.count_open(home) == 0
