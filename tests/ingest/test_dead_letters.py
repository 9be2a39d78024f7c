import json

import pytest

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


SECRET = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
FILES = {
    "redacted.jsonl": (
        '{"agent": "x", "input": "push with ' + SECRET + '", "action_type": "?"}\n',
        '""',
        '"run"',
    ),
    "no_type.csv": ("agent,action_type,input.text,output.n\nx,?,use " + SECRET + ",3\n", "", "run"),
    "bad_cell.csv": (
        "Agent;Action Type;Timestamp;Output Team;Confidence\nx;route;2026-03-02 10:00;cards;?\n",
        "#DIV/0!",
        "0,9",
    ),
}
MENDS = {"bad_cell.csv": lambda row: row | {"output": row["output"] | {"confidence": 0.9}}}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("console_first", [True, False])
def test_a_redacted_row_or_a_tables_is_stored_once_too(cli, home, tmp_path, name, console_first):
    text, bad, good = FILES[name]

    def ingest(cell):
        *header, row = text.replace('"?"', "?").replace("?", cell).splitlines(keepends=True)
        (tmp_path / name).write_text("".join([*header, row, row]))
        cli("ingest", str(tmp_path / name))

    def mend(letter):
        row = json.loads(letter.payload)
        row = MENDS[name](row) if name in MENDS else row | {"action_type": "run"}
        return dead_letters.retry(home, letter.id, row, author="ada")

    ingest(bad)
    one, other = dead_letters.open_letters(home, 10)
    sent = [mend(one)] if console_first else []
    ingest(good)
    sent += [mend(other)] if console_first else [mend(one), mend(other)]
    ingest(good)
    assert sorted(action.action_id for action in home.store.events(Action)) == sorted(sent)
