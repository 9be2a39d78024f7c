"""A classification is recognised with no set-up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.auditors.tasks import Classification, infer, text_of
from errata.schemas.jsons import merge_patch


@pytest.mark.parametrize(
    ("output", "field"),
    [
        (lambda n: {"queue": "abc"[n % 3], "confidence": n / 100, "why": f"because {n}"}, "queue"),
        (lambda n: {"result": {"team": "abc"[n % 3]}, "status": "xy"[n % 2]}, "result.team"),
        (lambda n: {"category": "ab"[n % 2], "language": "wxyz"[n % 4]}, "category"),
        (lambda n: "abc"[n % 3], ""),
        (lambda n: {"spam": n % 3 == 0}, "spam"),
        (lambda n: {"class_id": n % 5}, "class_id"),
        (lambda n: {"rows": n % 5}, None),
        (lambda n: {"label": f"free text {n}"}, None),
        (lambda n: {"status": "ok", "kind": "same"}, None),
        (lambda n: {"tags": ["ab"[n % 2]]}, None),
        (lambda n: None, None),
    ],
)
def test_the_label_is_a_short_field_whose_values_recur(output, field):
    form = infer([output(n) for n in range(60)], "step", None)
    assert (form and form.label_field) == field


def test_a_telling_name_is_believed_before_values_can_recur():
    outputs = [{"intent": f"intent_{n}"} for n in range(5)]
    assert infer(outputs, "step", None).label_field == "intent"
    assert infer([{"answer": "a"}], "classify_mail", None).label_field == "answer"
    assert infer([{"answer": "a"}], "step", None) is None


def test_text_leaves_out_ids_and_times():
    given = {"user_id": "u-1", "created_at": "today", "subject": "Late", "body": {"text": "Where is it?"}}
    assert text_of(given) == "Where is it? | Late"
    assert text_of({"amount": 3}) == '{"amount":3}'
    assert Classification("x", ["subject"]).text_in(given) == "Late"


@given(
    st.sampled_from([("a", {"a": "x"}), ("a.b", {"a": {"b": 1}}), ("a.b", {"a.b": True}), ("", "x")]),
    st.one_of(st.text(min_size=1, max_size=20), st.sampled_from(["true", "false", "7", "-1", "007", "-0"])),
)
def test_a_patched_output_holds_the_label(case, label):
    form, output = Classification(case[0]), case[1]
    assert form.label_in(merge_patch(output, form.patch(label, output))) == label


def test_declarations_beat_inference(make_world):
    declared = {"route": {"label_field": "team", "text_fields": ["b"], "choices": ["x", "y"]}, "sort": None}
    world = make_world(agents={"desk": {"classifications": declared}})
    row = {"input": {"a": "noise", "b": "words"}, "output": {"label": "p", "team": "x"}}
    world.add(row | {"action_id": "1"}, row | {"action_id": "2", "action_type": "sort"})
    judge = world.judge()
    judge.reply = lambda case: {"stance": "unsure"}
    world.audit(judge)
    cases = {case.id: (case.kind, case.text, case.choices) for case in judge.asked}
    assert cases == {"1": ("classification", "words", ("x", "y")), "2": ("step", "", ())}
