import json

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.schemas.errors import BadMessage
from errata.schemas.intake import Intake
from errata.schemas.jsons import dump_json, merge_patch
from errata.schemas.settings import Settings
from tests.support.builders import NOON


def event(settings=None, **row):
    return Intake(Settings(**settings or {})).event(
        {"agent": "a", "action_type": "t", **row}, origin="live", now=NOON, new_id=lambda: "new"
    )


def test_only_agent_and_type_are_required():
    assert (event().action_id, event().time, event().phase) == ("new", NOON, "completed")


def test_unknown_fields_are_kept_even_where_errata_has_one_of_that_name():
    kept = event(colour="red", id="theirs", origin="mars", usage={"input_tokens": 3, "audio_tokens": 4})
    assert kept.extra == {"colour": "red", "id": "theirs", "origin": "mars", "usage": {"audio_tokens": 4}}
    assert (kept.origin, kept.usage.input_tokens) == ("live", 3)


@pytest.mark.parametrize(
    "timestamp",
    ["2026-01-05T12:00:00Z", "2026-01-05 12:00", "2026-01-05T21:00:00+09:00", 1767614400, 1767614400000],
)
def test_timestamps(timestamp):
    assert event(timestamp=timestamp).time == NOON


def test_the_actions_own_time_zone_is_kept():
    assert event(timestamp="2026-01-05T23:30:00-08:00").local_time.day == 5


def test_loose_types_are_taken():
    taken = event(action_id=17, reasoning_trace="because", error={"code": 5})
    assert (taken.action_id, taken.reasoning_trace, taken.error) == ("17", ["because"], '{"code":5}')


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"agent": None}, "agent: Field required"),
        ({"timestamp": "soon"}, "timestamp"),
        ({"usage": 3}, "usage"),
    ],
)
def test_a_bad_row_names_its_field(row, message):
    with pytest.raises(BadMessage, match=message):
        event(**row)


DOCUMENTS = st.recursive(
    st.none() | st.integers(0, 3) | st.lists(st.integers(0, 3), max_size=2),
    lambda inner: st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from("abc"), DOCUMENTS), st.dictionaries(st.sampled_from("abc"), DOCUMENTS))
def test_a_correction_applies_alike_in_python_and_in_sql(original, patch):
    (in_sql,) = duckdb.execute(
        "SELECT json_merge_patch(?, ?)", [dump_json(original), dump_json(patch)]
    ).fetchone()
    assert merge_patch(original, patch) == json.loads(in_sql)


def test_a_long_output_is_cut_with_a_mark_and_its_action_kept():
    text = event(output={"text": "start" + "x" * 3_000_000 + "end"}).output["text"]
    assert (text[:5], text[-3:]) == ("start", "end")
    assert "characters cut" in text
    assert len(text) <= 65_536


def test_past_a_limit_the_item_is_refused_and_the_limit_named():
    with pytest.raises(BadMessage, match=r"limits\.action_bytes"):
        event(input="x" * 3_000_000)
    with pytest.raises(BadMessage, match=r"limits\.nesting"):
        event(input=json.loads("[" * 65 + "]" * 65))
    assert len(event(input=[{}] * 1000).input) == 1000


def test_what_json_cannot_hold_is_made_plain():
    taken = event(input={1: {"a\ud800"}, "big": 2**80, "when": NOON, "error": KeyError("k")})
    assert taken.input == {"1": ["a?"], "big": str(2**80), "when": NOON.isoformat(), "error": "'k'"}
