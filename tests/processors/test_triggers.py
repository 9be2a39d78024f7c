from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errata.processors.stream import StreamProcessor
from errata.schemas.events.actions import Feedback
from errata.schemas.events.delivery import Tick
from errata.schemas.events.findings import Assessment, Correction, Flag
from errata.schemas.settings import Settings
from tests.support.builders import NOON, action


def outputs(*events, **triggers):
    processor = StreamProcessor(Settings(triggers=triggers))
    state, derived = processor.start(), []
    for event in events:
        state, more = processor.step(state, event)
        derived += more
    return derived


def flagged(rule, *events, **triggers):
    return [e.action_id for e in outputs(*events, **triggers) if isinstance(e, Flag) and e.rule == rule]


def timed(ms, action_id=None, **fields):
    return action(action_id, resource_usage={"processing_time_ms": ms}, **fields)


def feedback(**fields):
    return Feedback(id="f", time=NOON, action_id="x", agent="router", **fields)


@pytest.mark.parametrize(
    ("output", "fires"),
    [({"confidence": 0.749}, True), ({"confidence": 0}, True), ({"confidence": 0.75}, False), ({}, False),
     ({"confidence": False}, False), ({"confidence": "low"}, False), ("text", False)],
)  # fmt: skip
def test_low_confidence(output, fires):
    assert flagged("low_confidence", action("x", output=output)) == ["x"] * fires


def test_every_trigger_that_applies_fires():
    bad = timed(6000, output={"confidence": 0.1}, error="boom", consent_state={"required": True})
    assert {(e.rule, e.severity) for e in outputs(bad) if isinstance(e, Flag)} == {
        ("low_confidence", "medium"),
        ("timeout", "medium"),
        ("error_recovery", "low"),
        ("consent_missing", "high"),
    }


def test_a_trigger_can_be_switched_off():
    assert not flagged("timeout", timed(6000), disabled=["timeout"])


def test_inconsistency_needs_over_a_fifth_to_differ():
    def asked(labels, **fields):
        return [
            action(str(n), input="q", output={"label": x, "confidence": 1 - n / 99}, **fields)
            for n, x in enumerate(labels)
        ]

    assert flagged("inconsistency", *asked("aaaab")) == []
    assert flagged("inconsistency", *asked("aaaabb")) == ["5"]
    assert flagged("inconsistency", *asked("ab", action_type="shell")) == []


def test_inconsistency_ignores_key_order_and_other_agents():
    first = action(input={"a": 1, "b": 2}, output={"x": 1, "y": 2})
    same = action(input={"b": 2, "a": 1}, output={"y": 2, "x": 1})
    others = action(input={"a": 1, "b": 2}, output={"x": 9}, agent="other")
    differs = action("differs", input={"b": 2, "a": 1}, output={"x": 9})
    assert flagged("inconsistency", first, same, others, differs) == ["differs"]


@pytest.mark.parametrize(
    ("earlier_ms", "ms", "fires"),
    [([200] * 10, 301, True), ([200] * 10, 300, False), ([200] * 9, 900, False), ([2] * 10, 40, False),
     ([200] * 10 + [4000] * 3, 400, True)],
    ids=["over", "at the factor", "warming up", "jitter", "spikes don't hide the next"],
)  # fmt: skip
def test_resource_anomaly(earlier_ms, ms, fires):
    assert ("x" in flagged("resource_anomaly", *map(timed, earlier_ms), timed(ms, "x"))) is fires


@pytest.mark.parametrize("resource", ["memory_mb", "gpu_utilization"])
def test_each_resource_has_a_baseline_for_each_action_type(resource):
    usual = [action(resource_usage={resource: 40}) for _ in range(10)]
    heavy = [
        action(kind, resource_usage={resource: 90}, action_type=kind)
        for kind in ("other", usual[0].action_type)
    ]
    assert flagged("resource_anomaly", *usual, *heavy) == [usual[0].action_type]


def test_timeout_is_settable_for_an_action_type():
    actions = [timed(5000, "at"), timed(5001, "over"), timed(9000, "build", action_type="build")]
    assert flagged("timeout", *actions, timeout={"by_action_type": {"build": 10}}) == ["over"]


def test_an_action_that_never_completes_is_noticed_by_a_tick():
    def tick(seconds):
        return Tick(id=str(seconds), time=NOON + timedelta(seconds=seconds), partition=0)

    proposed, completed = action("x", phase="proposed"), action("x")
    assert flagged("timeout", proposed, tick(900)) == []
    assert flagged("timeout", proposed, tick(901), tick(999)) == ["x"]
    assert flagged("timeout", proposed, completed, tick(901)) == []
    assert flagged("timeout", completed, proposed, tick(901)) == []
    assert flagged("timeout", action("x", phase="proposed", origin="import"), tick(901)) == []


def test_only_its_own_session_tells_an_imported_action_that_time_has_passed():
    proposed, later = action("x", phase="proposed", origin="import"), NOON + timedelta(days=1)
    assert flagged("timeout", proposed, action(time=later, session_id="other")) == []
    assert flagged("timeout", proposed, action(time=later)) == ["x"]


def test_error_recovery_fires_on_the_failure_and_on_its_sessions_next_action():
    actions = [action("fails", error="boom"), action(session_id="other"), action("next"), action()]
    assert flagged("error_recovery", *actions) == ["fails", "next"]


@pytest.mark.parametrize("excuse", [{"required": False}, {"user_confirmed": True}, {"blocked": True}])
def test_consent_is_not_missing(excuse):
    assert not flagged("consent_missing", action(consent_state={"required": True, **excuse}))


def test_feedback_with_the_right_value_corrects_at_once_even_before_its_action():
    flag, correction = outputs(feedback(correct=False, expected={"label": "b"}))
    assert (flag.rule, flag.severity) == ("user_disagreement", "high")
    assert isinstance(correction, Correction)
    assert (correction.corrected_by, correction.output) == ("stream", {"label": "b"})


def test_other_feedback_corrects_nothing():
    assert [type(event) for event in outputs(feedback(correct=False))] == [Flag]
    assert outputs(feedback(correct=True, expected={"label": "a"})) == []
    assert outputs(feedback(comment="hm")) == []


@pytest.mark.parametrize(
    ("earlier", "fields", "expected"),
    [
        (0, {}, 0.6),
        (0, {"error": "boom"}, 0.5),
        (5, {"reasoning_trace": list("abc")}, 0.6),
        (6, {"reasoning_trace": list("abcd"), "consent_state": {"user_confirmed": True}}, 0.9),
        (0, {"resource_usage": {"processing_time_ms": 3001}}, 0.5),
        (10, {"resource_usage": {"processing_time_ms": 3001}}, 0.3),
    ],
)
def test_action_confidence(earlier, fields, expected):
    last = outputs(*(timed(100) for _ in range(earlier)), action(**fields))[-1]
    assert isinstance(last, Assessment)
    assert last.action_confidence == expected


ACTIONS = st.builds(
    lambda number, ms, label, **fields: timed(ms, str(number), output={"label": label}, **fields),
    st.integers(0, 40),
    st.sampled_from([100, 110, 900]),
    st.sampled_from("ab"),
    phase=st.sampled_from(["proposed", "completed", "completed"]),
    time=st.integers(0, 3).map(lambda hours: NOON + timedelta(hours=hours)),
    input=st.sampled_from("pq"),
    error=st.sampled_from([None, None, "boom"]),
)


@settings(max_examples=25)
@given(st.lists(ACTIONS, min_size=15, max_size=30))
def test_checkpoints_and_duplicates_change_no_output(actions):
    processor = StreamProcessor(Settings())
    state, derived = processor.start(), []
    for event in actions:
        for _ in range(2):
            state, more = processor.step(processor.load(processor.dump(state)), event)
            derived += more
    assert derived == outputs(*actions)
