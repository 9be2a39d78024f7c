import pytest

from errata.schemas.settings import load_settings
from tests.support.memories import entity, memory_row


def figures(done):
    return {row["measure"]: row for row in done.rows}


def test_extraction_is_scored_by_the_stated_formula(cli, jsonl):
    me, lea, porto = entity("I", "ines"), entity("Lea"), entity("Porto", kind="location")
    apart = memory_row("We ran", entities=[entity("We", "ines")], resolved_date="2026-02-24")
    rows = [
        memory_row("a", entities=[me, lea], resolved_date="2026-02-25")
        | {"expected": {"resolved_date": "2026-02-25", "entities": [me, lea, porto]}},
        {"action_id": apart["action_id"], "expected": {"resolved_date": "2026-02-25"}},
        apart,
        memory_row("c", entities=[entity("I", "bruno"), entity("Rex")])
        | {"expected": {"resolved_date": "2026-02-20", "entities": [me]}},
        memory_row("d", resolved_date="2026-02-01") | {"expected": {"resolved_date": None}},
        {"action_id": "nobody", "expected": {"resolved_date": None}},
    ]
    done = cli("eval", "extraction", jsonl(rows), "--format", "jsonl")
    assert {name: row["value"] for name, row in figures(done).items()} == pytest.approx(
        {
            "dates_exact": 1 / 4,
            "dates_within_a_day": 2 / 4,
            "dates_resolved": 2 / 3,
            "pronouns_resolved": 1 / 2,
            "entity_precision": 3 / 4,
            "entity_recall": 3 / 4,
            "entity_f1": 3 / 4,
            "entity_f1:location": 0,
            "entity_f1:person": 6 / 7,
            "overall": 0.30 / 4 + 0.40 * 3 / 4 + 0.15 / 2 + 0.15 * 2 / 3,
        },
        abs=1e-4,
    )
    assert figures(done)["dates_exact"]["status"] == "not enough data"
    assert (done.status, "1 labels name no memory_write" in done.err) == (0, True)


def test_a_few_perfect_memories_leave_room_for_doubt(cli, jsonl):
    rows = [memory_row("I ran") | {"expected": {"entities": [entity("I", "ines")]}} for _ in range(5)]
    found = figures(cli("eval", "extraction", jsonl(rows), "--format", "jsonl"))
    for name in ("entity_f1", "overall"):
        assert [found[name][key] for key in ("value", "low", "high", "n")] == [1, 0.5655, 1, 5]


@pytest.mark.parametrize(
    ("subject", "good", "bad"),
    [
        ("extraction", {"expected": {"entities": []}}, {"expected": "x"}),
        ("extraction", {"expected": {"entities": []}}, {"expected": {"resolved_date": "soon"}}),
        ("extraction", {"expected": {"entities": []}}, {"expected": {"entities": [{"value": "x"}]}}),
        ("quality", {"expected": {"quality_score": 3}}, {"ratings": [4, 6]}),
        ("judge", {"correct": True}, {"correct": "yes"}),
    ],
)
def test_a_bad_label_is_named_by_its_line_and_no_label_is_an_error(cli, jsonl, subject, good, bad):
    done = cli("eval", subject, jsonl([memory_row("I ran") | good, memory_row("I ran") | bad]))
    assert (done.status, "actions.jsonl:2: `" in done.err) == (1, True)
    assert cli("eval", subject, jsonl([memory_row("I ran")])).status == 2


def rated():
    """Made-up raters who agree with the formula's order, and are much harsher."""
    kinds = [
        ("I met Lea", [entity("I", "ines"), entity("Lea", "Lea")], [4, 4]),
        ("I met a friend", [entity("I", "ines")], [3, 3]),
        ("Maybe some thing", [], [1, 1]),
    ]
    return [memory_row(text, entities=entities) | {"ratings": stars} for text, entities, stars in kinds * 12]


@pytest.mark.parametrize(
    "settings",
    [
        None,
        "timezone: UTC  # mine",
        "# mine\nverification:\n    # why\n    date_order: day_first\ntimezone: UTC\n",
        "verification:  # mine\n  quality_calibration: {slope: 9}\n",
    ],
)
def test_a_saved_calibration_is_used_by_later_scores(cli, jsonl, tmp_path, settings):
    path, labels = tmp_path / "errata.yml", jsonl(rated())
    if settings:
        path.write_text(settings)
    before = figures(cli("eval", "quality", labels, "--save", "--format", "jsonl"))
    after = figures(cli("eval", "quality", labels, "--format", "jsonl"))
    assert (before["mean_error"]["status"], after["mean_error"]["high"]) == ("missed", None)
    assert before["refitted_mean_error"]["value"] == after["mean_error"]["value"] == 0
    assert (after["pearson"]["status"], after["spearman"]["value"], after["rater_agreement"]["value"]) == (
        "met",
        1,
        1,
    )
    assert [row["quality"] for row in cli("verify", labels, "--format", "jsonl").rows[:3]] == [4, 3, 1]
    assert ("# mine" in path.read_text()) == bool(settings)


def test_a_calibration_is_not_saved_where_it_would_do_harm(cli, jsonl, tmp_path):
    backwards = [row | {"ratings": [6 - row["ratings"][0]]} for row in rated()]
    for rows in (rated()[:29], backwards):
        assert cli("eval", "quality", jsonl(rows), "--save").status == 2
    (tmp_path / "errata.yml").write_text("verification: {date_order: day_first}\n")
    done = cli("eval", "quality", jsonl(rated()), "--save")
    assert (done.status, "yourself: quality_calibration" in done.err) == (2, True)
    assert load_settings().verification.quality_calibration is None
