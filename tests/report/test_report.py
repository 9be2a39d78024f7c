"""`errata report`: its figures against values worked out by hand, and its three faces."""

import json
import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from errata.analytics.measures import Measure, safety_score
from errata.analytics.reader import open_snapshot
from errata.analytics.report import build_report
from errata.analytics.statistics import Estimate, proportion
from errata.report import plots
from errata.report.document import estimated, with_interval
from errata.schemas.events.actions import Feedback
from errata.schemas.events.findings import Assessment
from errata.schemas.events.gate import GateDecision, Rating
from errata.schemas.events.steps import Step
from errata.schemas.events.verification import Verified
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, ManualClock, action
from tests.support.traffic import audit_run, fix, flag, judge_record, lesson, resolution, review, verdict


def processed(home, actions):
    fields = {"time": NOON, "agent": "router", "action_confidence": 0.6}
    home.append([*actions, *(Assessment(id=f"s{a.id}", action_id=a.action_id, **fields) for a in actions)])
    return actions


def verified(each, **fields):
    about = {"action_id": each.action_id, "agent": each.agent, "action_type": each.action_type}
    found = {"outcome": "passed", "quality": 3, "hallucination_score": 0, "quality_score": 0.5} | fields
    return Verified(id=f"v{each.id}", time=NOON, **about, **found)


def report(cli, *arguments):
    data = json.loads(cli("report", "--format", "json", *arguments).out)
    return data | {"measures": {measure["name"]: measure for measure in data.get("measures", ())}}


def text_of(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


@pytest.fixture
def audited(home):
    """420 answers. Of 400, one in five is wrong and the audit mends half of those; 40 are spot-checked.

    The other 20 were picked for being hard: all wrong, and all mended by a person.
    """
    actions = processed(home, [action(output={"label": "x", "confidence": 0.6}) for _ in range(420)])
    events = [audit_run(queued=60), judge_record()]
    for n, each in enumerate(actions[:400]):
        events.append(verdict(each, "disagree" if n % 10 == 0 else "agree", output={"label": "y"}))
        events += [fix(each, {"label": "y"})] * (n % 10 == 0)
        if n < 40:
            expected = {"label": "y"} if n % 5 == 0 else None
            events += [review(each, "spot_check"), resolution(each, expected, chance=0.1)]
    for each in actions[400:]:
        events += [verdict(each, "unsure"), review(each), resolution(each, {"label": "y"})]
        events.append(fix(each, {"label": "y"}, "human"))
    home.append(events)
    return actions


def test_hard_cases_do_not_drag_the_estimate_down(cli, audited):
    data = report(cli)
    accuracy, measures = data["accuracy"], data["measures"]
    assert accuracy["labelled"]["value"] == pytest.approx(32 / 60)
    assert accuracy["before"]["value"] == pytest.approx(320 / 420)
    assert accuracy["after"]["value"] == pytest.approx((60 + 0.9 * 360) / 420)
    assert (accuracy["spot_checks"], accuracy["fixes"], accuracy["harms"]) == (40, 4, 0)
    assert measures["final_accuracy"]["estimate"] == accuracy["after"]
    assert measures["corrected"]["estimate"]["value"] == pytest.approx(60 / 420)
    assert measures["conflicts_to_person"]["estimate"]["value"] == pytest.approx(20 / 420)
    assert measures["conflicts_to_person"]["status"] == "missed"
    assert measures["confidence_gain"]["estimate"]["value"] == pytest.approx(0.2)
    assert data["safety"]["value"] == pytest.approx(100 * accuracy["after"]["value"] / 0.95)
    assert measures["no_serious_mistake"]["n"] == 0  # no rule can check a classification
    assert data["calibration"]["memory"][0][1]["value"] == pytest.approx(36 / 40)

    text = text_of(cli("report"))
    assert "76.2% → 91.4% accuracy" in text
    assert "with a mistake" not in text  # "0 with a mistake" would contradict the corrections
    assert "before x after y why similar cases say so" in text
    assert "memory router/intent_classification 95.0%" in text
    assert cli("report", "--format", "csv").out.startswith("name,value,low,high,n,")


def test_the_headline_never_rounds_up_to_all_right(cli, home):
    actions = processed(home, [action() for _ in range(300)])
    home.append(resolution(each, correct=n > 0) for n, each in enumerate(actions))
    assert "99.67% → 99.67% accuracy" in text_of(cli("report"))


def test_with_too_few_spot_checks_it_says_so(cli, home, audited):
    # A user's complaint is no random draw, and a withdrawn decision is no label.
    said = {"time": NOON, "agent": "router", "correct": False}
    home.append(Feedback(id=f"f{n}", action_id=audited[n].action_id, **said) for n in range(10))
    decided = fix(audited[15], {"label": "y"}, "human", cause=resolution(audited[15]).id)
    home.append([decided, fix(audited[15], None, "stream", undoes=decided.id)])
    final = report(cli)["measures"]["final_accuracy"]
    assert (final["status"], final["estimate"], final["still_needed"]) == ("not enough data", None, 1)
    assert "29 of the 30 random spot checks" in text_of(cli("report"))


def test_a_coding_log_leads_with_its_mistakes_and_not_with_empty_measures(cli, home):
    error = "Traceback (most recent call last):\n  File x\nImportError: no shop\n"
    actions = processed(home, [action(action_type="shell", error=error, origin="import") for _ in range(3)])
    home.append([flag(each, "loop", subject="pytest") for each in actions])
    home.append([flag(actions[0], "secret", "critical"), flag(actions[0], "error_recovery", "low")])
    outcome = cli("report")
    headings = re.findall(r"^\n(\w.*)$", outcome.out, re.MULTILINE)
    assert headings == ["Recurring problems", "Mistakes", "Judges", "Activity", "Success measures"]
    text = text_of(outcome)
    assert text.index("secret critical 1 1") < text.index("loop medium 3 1") < text.index("loop (3 times)")
    assert "1 3 shell ImportError: no shop" in text
    assert "Final accuracy" not in text
    assert "Final accuracy ≥ 95% 0 of 30 spot checks" in text_of(cli("report", "--all"))


def test_what_was_not_evaluated_never_passes_as_fine(cli, home):
    assert "No actions yet" in cli("report").out
    home.append([*(action() for _ in range(40)), audit_run(not_evaluated=7)])
    text = text_of(cli("report"))
    assert "No rule has seen 40 actions" in text
    assert "Not judged: 40 actions" in text
    assert "A judge failed on 7 actions" in text
    assert "Safety score: not enough data" in text


def test_prevention_and_learning(cli, home):
    for week, count in enumerate((41, 30, 20, 10)):
        times = [NOON + timedelta(weeks=week, seconds=n) for n in range(100)]
        actions = processed(home, [action(time=time, action_type="shell") for time in times])
        home.append(flag(each, "hardcoded_path", "high", subject="/home/x") for each in actions[:count])
        for n, each in enumerate(actions[:count]):
            about = {"time": each.time, "action_id": each.action_id, "agent": "router"}
            answer = {"decision": "block", "allowed": week == 3, "intervention": "block", "duration_ms": 2}
            home.append([GateDecision(id=f"g{each.id}", **about, **answer)])
            if week == 0:
                rated = {"rule": "hardcoded_path", "author": "kim", **about}
                home.append(
                    [Rating(id=f"r{n}", right=True, **rated), Rating(id=f"h{n}", helpful=n > 9, **rated)]
                )
    home.append([Rating(id="overturned", right=False, **rated)])
    home.append([lesson(1, status="forming"), lesson(2, active_since=NOON + timedelta(seconds=2))])
    steps = {"agent": "router", "kind": "mistake", "guided": True, "started_at": NOON, "action_id": "a"}
    for n, status in enumerate(("repaired", "repaired", "unrepaired", "open")):
        ended = {"time": NOON + timedelta(seconds=10 + 20 * n), "last_action_id": "b", "actions": 2}
        home.append([Step(id=f"step{n}", step_id=str(n), status=status, **steps, **ended)])
    assert "after guidance 2 of 3 20 s" in text_of(cli("report"))
    data = report(cli)
    [effect], measures = data["learning"]["effects"], data["measures"]
    assert (effect["before"]["value"], effect["after"]["value"]) == pytest.approx((2 / 2, 97 / 397))
    assert data["learning"]["rate"]["value"] == 1
    expected = {
        "mistakes_blocked": 90 / 100,
        "no_serious_mistake": 390 / 400,
        "gate_false_positives": 1 / 41,
        "guidance_helpful": 31 / 41,
        "repeat_fall": 1 - 10 / 39,
        "gate_ms": 2,
    }
    assert {name: measures[name]["estimate"]["value"] for name in expected} == pytest.approx(expected)
    assert "2026-01-26 100 10 10 10.0%" in text_of(cli("report"))


def test_verification_against_peoples_labels(cli, home):
    output = {"resolved_date": "2026-01-04", "entities": []}
    memories = processed(home, [action(action_type="memory_write", output=output) for _ in range(80)])
    right_values = (
        [{"resolved_date": "2026-01-03"}] * 20 + [{"entities": [{"value": "x"}]}] * 20 + [None] * 40
    )
    for n, (each, right) in enumerate(zip(memories, right_values, strict=True)):
        home.append([resolution(each, right and right | {"quality_score": 2 + n % 4})])
    for n, each in enumerate(memories):
        rules = ["inconsistent_date"] * (n < 30 or n >= 78)
        found = {"outcome": "failed" if rules else "passed", "rules": rules, "quality": 1 + n % 4}
        home.append([verified(each, **found)])
    measures = report(cli)["measures"]
    expected = {
        "schema_pass": 1,
        "consistency_pass": 48 / 80,
        "hallucinations_caught": 30 / 40,
        "false_alarms": 2 / 40,
        "dates_right": 60 / 80,
        "dates_within_a_day": 1,
        "entities_right": 60 / 80,
        "quality_pearson": 1,
        "quality_spearman": 1,
        "quality_within_a_star": 1,
        "quality_error": 1,
        "quality_skew": -1,
    }
    assert {name: measures[name]["estimate"]["value"] for name in expected} == pytest.approx(expected)


def test_entities_count_by_type_whatever_their_order(cli, home):
    kim, oslo = {"type": "person", "value": "Kim", "confidence": 0.9}, {"type": "Location", "value": "Oslo"}
    output = {"entities": [kim, oslo]}
    memories = processed(home, [action(action_type="memory_write", output=output) for _ in range(40)])
    reordered = [oslo, {"value": "kim", "type": "person"}]
    right_entities = [reordered] * 26 + [[kim, oslo | {"value": "Bergen"}]] * 10 + [None] * 3
    right_entities.append([kim, oslo, {"type": "date", "value": "today"}])
    for each, right in zip(memories, right_entities, strict=True):
        home.append([resolution(each, {"entities": right}), verified(each)])
    measured = report(cli)["measures"]
    shares = {name: m["estimate"]["value"] for name, m in measured.items() if name.startswith("entities")}
    assert shares == pytest.approx(
        {"entities_right": 26 / 40, "entities_right:person": 37 / 40, "entities_right:location": 27 / 40}
    )


def test_verification_is_timed_from_append_to_append_for_live_actions(tmp_path):
    clock = ManualClock()
    with Home(tmp_path, Settings(), clock) as home:
        answers = [action(action_type="answer", origin=origin) for origin in ["live"] * 30 + ["import"]]
        home.append(answers)
        clock.advance(seconds=0.25)
        home.append(map(verified, answers))
        with open_snapshot(home) as snapshot:
            [timed] = (each for each in build_report(snapshot).measures if each.name == "verification_ms")
    assert (timed.n, timed.estimate.value, timed.status) == (30, 250, "met")


def test_an_expired_lesson_is_not_in_use(cli, home):
    home.append([lesson(expires=NOON), lesson(2, lesson_id="L2")])
    assert report(cli)["learning"]["active_lessons"] == 1
    statuses = cli("query", "SELECT status FROM lessons ORDER BY lesson_id", "--format", "csv").out
    assert statuses.split() == ["status", "expired", "active"]


def test_compare_gives_intervals_or_the_labels_still_needed(cli, home):
    def version(name, tokens, wrong_every, checks):
        usages = [{"output_tokens": tokens + n % 3} for n in range(200)]
        actions = processed(home, [action(version=name, usage=usage) for usage in usages])
        expected = [None if n % wrong_every else {"label": "y"} for n in range(checks)]
        home.append(resolution(a, e, checks / 200) for a, e in zip(actions, expected, strict=False))

    version("old", 10, 20, 100)
    version("bad", 20, 2, 100)
    version("same", 10, 20, 40)
    version("new", 5, 20, 12)
    worse = report(cli, "--compare", "version=old,bad")
    assert worse["accuracy"]["gap"]["value"] == pytest.approx(-0.45)
    assert worse["others"][-1]["gap"]["value"] == pytest.approx(10)
    assert "bad is less often right than old. Worse: tokens" in text_of(
        cli("report", "--compare", "version=old,bad")
    )
    assert "332 more spot checks of old and 392 of same" in text_of(
        cli("report", "--compare", "version=old,same")
    )
    assert "0 more spot checks of old and 18 of new" in text_of(cli("report", "--compare", "version=old,new"))
    assert cli("report", "--compare", "version=old,bad", "--format", "jsonl").rows[0]["finding"] == "worse"
    assert "bad, new, old, same" in cli("report", "--compare", "version=old,newer").err
    assert cli("report", "--compare", "colour=a,b").status == 2


def test_agent_text_stays_text_in_every_face(cli, home, audited):
    words = '<script>alert(1)</script>\x1b[2J{{ 7 * 7 }}"'
    [odd] = processed(home, [action(words, agent=words, input=words, output={"label": words})])
    home.append([flag(odd, words, message=words), fix(odd, {"label": "y"}, "stream", reason=words)])
    home.append([judge_record(NOON + timedelta(days=1), judge=words)])
    page = cli("report", "--format", "html").out
    assert page.isascii()
    assert page.count("<svg") >= 5
    assert "&lt;script&gt;" in page
    assert not re.search("<script|\x1b|(src|href)=|url\\(|@import", page)
    assert "\x1b" not in cli("report").out


def test_a_status_is_only_likely_while_the_interval_crosses_the_target():
    def status(value, low, high):
        return Measure(
            "m", "M", "", at_least=0.05, at_most=0.1, estimate=Estimate(value, low, high, 99)
        ).status

    cases = [(0.07, 0.06, 0.08), (0.07, 0.04, 0.08), (0.11, 0.09, 0.13), (0.01, 0, 0.02)]
    assert [status(*case) for case in cases] == ["met", "likely met", "likely missed", "missed"]


def test_the_safety_score_follows_its_formula():
    floor = Measure("a", "A", "", at_least=0.8, safety=True, estimate=Estimate(0.6, 0.4, 0.9, 50))
    ceiling = Measure("b", "B", "", at_most=0.05, safety=True, estimate=Estimate(0.1, 0.05, 0.2, 50))
    unscored = Measure("c", "C", "", at_least=1, estimate=Estimate(0, 0, 0, 50))
    score = safety_score([floor, ceiling, unscored])
    assert (score.value, score.low, score.high, score.n) == pytest.approx((62.5, 37.5, 100, 2))
    assert safety_score([unscored]) is None


def test_finding_nothing_is_no_success(cli, home):
    commands = processed(home, [action(action_type="shell") for _ in range(500)])
    data = report(cli)
    assert (data["measures"]["no_serious_mistake"]["status"], data["safety"]) == ("unconfirmed", None)
    assert "What no rule finds is not counted" in text_of(cli("report"))
    home.append([flag(each, "secret", "critical") for each in commands[:50]])
    assert report(cli)["measures"]["no_serious_mistake"]["status"] == "missed"


def test_a_block_that_a_person_lifted_stopped_nothing(cli, home):
    held, lifted = processed(home, [action("held"), action("lifted")])
    block = {"time": NOON, "agent": "router", "decision": "block", "intervention": "block"}
    for n, (each, allowed) in enumerate(((held, False), (lifted, False), (lifted, True))):
        decision = GateDecision(id=f"g{n}", action_id=each.action_id, allowed=allowed, **block)
        home.append([decision, flag(each, "secret", "critical")])
    assert report(cli)["overview"]["blocked"] == 1
    stopped = cli("query", "SELECT action_id FROM mistakes WHERE blocked", "--format", "jsonl")
    assert stopped.rows == [{"action_id": "held"}]


def test_a_correction_that_waits_for_its_action_hides_no_other(cli, home):
    old, absent = action("old", output={"to": "x"}), action("absent", time=NOON + timedelta(days=9))
    home.append([old, fix(old, {"to": "y"}), fix(absent, {"to": "z"})])
    assert [shown["action_id"] for shown in report(cli)["corrections"]] == ["old"]


@pytest.mark.parametrize("values", [[], [0], [3, None, 1e7], [0.91, 0.91], [-2, 5], list(range(400))])
def test_plots_stay_inside_their_frame(values):
    labels = [f"<{n}>" for n in range(len(values))]
    counts = {label: abs(value or 0) for label, value in zip(labels, values, strict=True)}
    drawn = [
        plots.lines("t", labels, {"a&b": values}),
        plots.lines("t", labels, {"a": values}, percent=True),
        plots.columns("t", labels, {"a": list(counts.values()), "b": list(counts.values())}),
        plots.bars("t", counts),
        plots.intervals("t", {label: proportion(n, 400) for n, label in enumerate(labels)}, target=0.95),
    ]
    for svg in map(ElementTree.fromstring, drawn):
        _, _, width, height = map(float, svg.get("viewBox").split())
        for shape in svg.iter():
            assert 0 <= float(shape.get("x", shape.get("cx", 0))) <= width
            assert 0 <= float(shape.get("y", shape.get("cy", 0))) <= height


def test_a_fully_labelled_set_is_accounted_for(cli, home):
    """The audit mends one answer, spoils one that a reviewer restores, and misses one."""
    actions = processed(home, [action(output={"label": "x"}, version=f"v{n % 2}") for n in range(30)])
    mended, spoiled, missed, *rest = actions
    home.append([verdict(each, "agree") for each in actions])
    home.append([fix(each, {"label": "y"}) for each in (mended, spoiled, missed)])
    home.append([fix(spoiled, {}, "human"), fix(missed, {"label": "z"}, "human")])
    home.append([resolution(mended, {"label": "y"}), resolution(missed, {"label": "z"})])
    home.append([resolution(each) for each in (spoiled, *rest)])

    text = text_of(cli("report"))
    assert "2 corrected" in text
    assert "1 mended a wrong answer and 1 spoiled a right one. Another 1 left a wrong answer wrong." in text
    assert "includes people's own corrections" in text
    assert report(cli)["measures"]["corrected"]["estimate"]["value"] == pytest.approx(2 / 30)
    assert cli("report", "--compare", "version=v0,v1").status == 0
    with open_snapshot(home) as snapshot:
        assert snapshot.rows("SELECT sum(corrected) AS n FROM daily_metrics") == [{"n": 2}]


def test_after_an_audit_the_report_has_the_lessons_of_the_reviews(cli, home):
    actions = processed(home, [action(output={"label": "x"}) for _ in range(2)])
    for each in actions:
        cli("review", "resolve", each.action_id, "--set", "label=y")
    cli("audit")
    assert "1 lesson in use" in text_of(cli("report"))


def test_a_comparison_takes_no_unseen_action_for_a_clean_one(cli, home):
    processed(home, [action(version="v1") for _ in range(60)])
    home.append(action(version="v2") for _ in range(60))
    text = text_of(cli("report", "--compare", "version=v1,v2"))
    assert "No rule has seen 60 actions yet" in text
    assert "With a mistake 0.0% – – not enough data" in text


def test_an_estimate_never_reads_as_certain():
    assert with_interval(Estimate(0.9999999999999997, 0.908, 1 - 1e-16, 35)) == "over 99% (90.8% to 100.0%)"
    assert with_interval(Estimate(1e-6, 1e-7, 0.001, 10**6)) == "under 0.01% (0.0% to 0.10%)"
    assert (estimated(Estimate(1, 0.9, 1, 35)), estimated(Estimate(1, 1, 1, 35))) == ("over 99%", "100.0%")
