"""The real model: `make test-nli`."""

import pytest

from errata.schemas.events.audit import Verdict
from tests.support.memories import answer_row

pytestmark = pytest.mark.nli

CONTEXT = ["The museum is open on Sundays. Admission is free for children. The cafe is on the top floor."]
ROWS = [
    answer_row("Admission is free for children.", CONTEXT),
    answer_row("The cafe is on the ground floor.", CONTEXT),
    answer_row("Admission is free.", None),
]


def outcomes(done):
    return [row["outcome"] for row in done.rows]


def test_the_model_catches_what_shared_words_hide(cli, jsonl, tmp_path):
    assert outcomes(cli("verify", jsonl(ROWS), "--format", "jsonl")) == ["passed", "failed", "not_evaluated"]
    (tmp_path / "errata.yml").write_text("verification: {entailment: {enabled: false}}")
    assert outcomes(cli("verify", jsonl(ROWS), "--format", "jsonl")) == ["passed", "passed", "not_evaluated"]


def test_the_audit_asks_it_and_queues_its_objection(cli, jsonl, home):
    cli("run", jsonl(ROWS))
    home.sync()
    verdicts = {verdict.action_id: verdict.outcome for verdict in home.store.events(Verdict)}
    assert [verdicts[row["action_id"]] for row in ROWS] == ["agree", "disagree", "not_evaluated"]
    assert cli("review", "list", "--format", "jsonl").rows[0]["action_id"] == ROWS[1]["action_id"]


def test_a_missing_model_is_named_with_its_cure_and_passes_nothing(cli, jsonl, home, tmp_path):
    (tmp_path / "errata.yml").write_text("verification: {entailment: {folder: nowhere}}")
    done = cli("verify", jsonl(ROWS))
    assert (done.status, "verification.entailment.folder" in done.err) == (2, True)
    cli("run", jsonl(ROWS))
    home.sync()
    assert {verdict.outcome for verdict in home.store.events(Verdict)} == {"not_evaluated"}
