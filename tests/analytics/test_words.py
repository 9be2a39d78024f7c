import random
import re

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.analytics.words import may_match
from tests.support.builders import action
from tests.support.traffic import fix


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr("errata.analytics.words.STRETCH_ACTIONS", 3)


def left_to_read(snapshot, text):
    condition = may_match(snapshot, "(?i)" + re.escape(text))
    return {row["action_id"] for row in snapshot.rows(f"SELECT action_id FROM raw.action WHERE {condition}")}


def test_a_search_reads_only_the_stretches_with_its_word_or_such_a_correction_and_the_newest(home):
    actions = [action(str(n), input={"text": f"the Größe{n}, please"}) for n in range(10)]
    for some in (actions[:4], actions[4:], [fix(actions[7], {"team": "refunds"})]):
        home.append(some)
        publish(home)
    with open_snapshot(home) as snapshot:
        assert left_to_read(snapshot, "xylophonist") == set("9")
        assert left_to_read(snapshot, "RÖßE4") == set("3459")
        assert left_to_read(snapshot, "refund") == set("6789")
        assert left_to_read(snapshot, "please") == set("0123456789")


@pytest.mark.parametrize("most_bytes", [0, 2**20])
def test_no_piece_of_any_text_is_ruled_out(home, monkeypatch, most_bytes):
    monkeypatch.setattr("errata.analytics.words._MOST_BYTES", most_bytes)
    dice = random.Random(1)
    texts = ["".join(dice.choices('abcdéß中{}:,. "\\', k=30)) for _ in range(12)]
    fields = dice.choices(["input", "output", "error", "tool", "user_id"], k=12)
    home.append([action(str(n), **{fields[n]: texts[n]}) for n in range(12)])
    publish(home)
    with open_snapshot(home) as snapshot:
        for n, text in enumerate(texts):
            assert str(n) in left_to_read(snapshot, max(re.split(r'["\\ ]', text), key=len))
