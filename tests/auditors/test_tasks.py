"""A classification is recognised with no set-up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.auditors.memory.casebook import Casebook
from errata.auditors.night.cache import open_cache
from errata.auditors.tasks import Classification, Task, infer, text_of
from errata.schemas.events.audit import Verdict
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


def small_night(world, night, extra=lambda number: {}):
    """Five of 20 queues, so that none recurs within a night."""
    rows = [
        world.ticket(f"t{n}", f"text {n}", f"q{n % 20}", 0.9, day=night)
        for n in range(5 * night, 5 * night + 5)
    ]
    world.add(
        *(row | {"action_type": "triage", "output": row["output"] | extra(n)} for n, row in enumerate(rows))
    )


def asked(world):
    judge = world.judge()
    judge.reply = lambda case: {"stance": "unsure"}
    world.audit(judge)
    return judge.asked


@pytest.mark.parametrize("extra", [lambda n: {}, lambda n: {"urgent": n % 2 == 0}])
def test_small_nights_add_up_to_a_classification(make_world, extra):
    world = make_world()
    for night in range(6):
        small_night(world, night, extra)
        world.audit()
    small_night(world, 6, extra)
    cases = asked(world)
    assert {case.kind for case in cases} == {"classification"}
    assert {choice for case in cases for choice in case.choices} <= {f"q{n}" for n in range(20)}


def test_a_classifier_with_over_500_labels_is_one_too():
    form = infer([{"queue": f"q{n % 600}"} for n in range(1200)], "triage", None)
    assert form.label_field == "queue"


def test_the_actions_that_waited_are_judged_too(make_world):
    world = make_world(memory=True)
    for night in range(6):
        small_night(world, night)
        world.audit()
    assert {verdict.action_id for verdict in world.events(Verdict)} == set(world.truth)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_decision_from_before_the_task_was_told_teaches_its_label(make_world, rebuilt):
    world = make_world()
    small_night(world, 0)
    world.truth["t0"] = "rare"
    world.answer("t0")
    for night in range(1, 6):
        world.audit()
        small_night(world, night)
    if rebuilt:
        world.home.path("audit", "cache.sqlite").unlink()
    world.audit()
    with open_cache(world.home) as database:
        cases = Casebook(database, world.home.settings.audit).cases(Task("desk", "triage"))
    assert [(case.text, case.label) for case in cases if case.by_person] == [("text 0", "rare")]
