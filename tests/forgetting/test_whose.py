"""What counts as theirs, and what stays."""

import pytest

from errata.auditors.learning import learn
from errata.auditors.learning.briefing import brief
from errata.forgetting.erasing import Unknown, forget, preview
from errata.forgetting.search import Search
from errata.forgetting.subject import Subject
from errata.gate import Gate
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import JudgeRecord, Trial, Verdict
from errata.schemas.events.erasure import Erasure
from errata.schemas.events.findings import Correction
from errata.schemas.settings import Settings
from errata.streams.home import Home
from tests.support.builders import NOON, action
from tests.support.coding import home_path, shell
from tests.support.policies import look_up, policy, refund
from tests.support.traces import traces
from tests.support.traffic import judge_record, verdict

KIM = Subject.of(user="kim")


def found(home, *actions, subject=KIM):
    home.append(action(name, **fields) for name, fields in actions)
    return Search(home.store, subject).actions


def test_a_session_that_names_its_user_once_is_all_theirs(home):
    assert found(
        home,
        ("before", {}),
        ("named", {"user_id": "kim"}),
        ("subagent", {"session_id": "s-1/helper"}),
        ("another agent's", {"agent": "coder"}),
        ("another session", {"session_id": "s-10"}),
        ("no session", {"session_id": None}),
    ) == {"before", "named", "subagent"}


def test_in_a_shared_session_an_action_is_the_last_named_users(home):
    turns = [("lee's", {"user_id": "lee"}), ("to lee", {}), ("kim's", {"user_id": "kim"}), ("to kim", {})]
    assert found(home, *turns, ("lee's again", {"user_id": "lee"})) == {"kim's", "to kim"}
    assert "shared with other people" in forget(home, KIM, author="ada").notes[0]
    assert [each.action_id for each in home.store.events(Action)] == ["lee's", "to lee", "lee's again"]
    assert home.append([action("lee's late one", user_id="lee"), action("to lee, late")])[1:]


def test_an_id_is_matched_whole_and_in_its_own_case(home, cli):
    names = ["kim", "Kim", "kim2", "kim@example.com", " kim "]
    assert found(home, *((name, {"user_id": name, "session_id": None}) for name in names)) == {"kim", " kim "}
    assert preview(home, KIM).notes == ["Users whose id differs only in letter case, and who stay: Kim."]
    told = cli("forget", "--user", "KIM", "--yes")
    assert (told.status, "is unknown" in told.err, "kim, Kim" in told.err) == (2, True, True)
    assert not home.store.count(Erasure)


@pytest.mark.parametrize("name", ["7", "Zoë", "李", 'CORP\\kim "K"'])
def test_a_memory_names_its_user_in_its_input(home, name):
    mine = {"action_type": "memory_write", "input": {"user": 7 if name == "7" else name}, "session_id": None}
    about = mine | {"action_type": "tool_call"}
    assert found(home, ("mine", mine), ("about me", about), subject=Subject.of(user=name)) == {"mine"}


def test_a_session_takes_its_subagents_and_can_be_narrowed_to_an_agent(home):
    places = [("a", "eu"), ("a", "eu/helper"), ("b", "eu"), ("c", "eu/17"), ("a", "eu-2")]
    home.append(action(f"{agent} {name}", agent=agent, session_id=name) for agent, name in places)
    assert found(home, subject=Subject.of(session="eu")) == {"a eu", "a eu/helper", "b eu"}
    assert found(home, subject=Subject.of(session="eu", agent="b")) == {"b eu"}
    assert "a, b" in preview(home, Subject.of(session="eu")).notes[0]


@pytest.mark.parametrize(
    ("name", "payload", "is_theirs"),
    [
        ("kim@x.io", '{"user_id": "kim@x.io", "inp', True),
        ("kim@x.io", '{"input": "{\\"user\\": \\"kim@x.io\\"}"}', True),
        ("kim@x.io", "desk;kim@x.io;hello", True),
        ("kim@x.io", '{"session_id": "s-1", "agent": "router"}', True),
        ("kim@x.io", '{"feedback_on": "theirs"}', True),
        ("kim@x.io", '{"session_id": "s-1", "agent": "coder"}', False),
        ("kim@x.io", '{"user_id": "lee", "input": "write to kim@x.io"}', False),
        ("kim@x.io", "desk;joakim@x.io;hello", False),
        ("7", '{"user_id": 7}', True),
        ("7", "desk,7,hello", True),
        ("7", '{"amount": 7}', False),
        ("7", "it has 7 lines", False),
    ],
)
def test_whose_a_dead_letter_is(home, name, payload, is_theirs):
    home.append([action("theirs", user_id=name)])
    assert Search(home.store, Subject.of(user=name)).has_bytes(payload.encode()) == is_theirs


def test_feedback_on_anothers_action_goes_with_its_correction(home):
    said = {"feedback_on": "lee's", "agent": "router", "expected": {"queue": "quokka"}, "comment": "Quokka!"}
    home.append([action("lee's", user_id="lee", output={"queue": "cards"})])
    ingest_rows(home, [said | {"user_id": "kim"}, said | {"expected": {"queue": "loans"}, "comment": None}])
    work(home)
    forget(home, KIM, author="ada")
    assert traces(home, "quokka") == set()
    assert [each.output for each in home.store.events(Correction)] == [{"queue": "loans"}]
    assert home.store.action("lee's")


def test_an_outcome_that_names_no_agent_is_not_kept_as_a_dead_letter_afterwards(home, cli, jsonl):
    outcomes = jsonl([{"outcome_of": "s-1", "success": False, "comment": "quokka"}])
    ingest_rows(home, [shell("ls", user_id="kim")])
    cli("ingest", outcomes)
    forget(home, KIM, author="ada")
    assert "Left out 1 " in cli("ingest", outcomes).err
    assert traces(home, "quokka") == set()


def test_a_lesson_lives_on_by_other_peoples_evidence_without_their_words(home):
    def slips(user, task, times):
        context = {"cwd": "/srv/app", "task": task}
        return [home_path(user_id=user, session_id=f"{user}{n}", context=context) for n in range(times)]

    def briefed():
        return [x for x in brief(home, "Mend it", "coder").lessons if x.rule == "hardcoded_path"]

    filler = [
        shell("ls", session_id=f"f{n}", context={"task": f"Chore {chr(97 + n) * 4}"}) for n in range(20)
    ]
    ingest_rows(home, [*filler, *slips("kim", "Mend quokka", 3), *slips("lee", "Mend numbat", 2)])
    work(home)
    [lesson] = [each for each in learn(home) if each.rule == "hardcoded_path"]
    assert (lesson.auto_block, "quokka" in lesson.cues) == (True, True)
    assert briefed() == [lesson]
    forget(home, KIM, author="ada")
    [lesson] = briefed()
    assert (len(lesson.evidence), lesson.status, lesson.auto_block) == (2, "active", False)
    assert ("numbat" in lesson.cues, traces(home, "quokka")) == (True, set())

    forget(home, Subject.of(user="lee"), author="ada")
    assert not briefed()
    ingest_rows(home, slips("ida", "Mend bilby", 2))
    work(home)
    learn(home)
    assert [each.revision for each in briefed()] == [1]


def test_an_action_id_made_from_their_own_leaves_other_peoples_verdicts_and_the_judges_record(home):
    theirs, other = action("quokka-1", user_id="quokka"), action("lee's", user_id="lee", session_id=None)
    trial = Trial(action_id="quokka-1", time=NOON, right=True, by_person=True, confidence=1)
    cites = verdict(other, "agree", evidence=["quokka-1", "a-9"], reason="Such as quokka-1.")
    home.append([theirs, other, cites, judge_record().model_copy(update={"trials": [trial]})])
    forget(home, Subject.of(user="quokka"), author="ada")
    assert traces(home, "quokka") == set()
    assert [each.evidence for each in home.store.events(Verdict)] == [["a-9"]]
    assert [len(each.trials) for each in home.store.events(JudgeRecord)] == [1]


def test_a_running_gate_forgets_the_sessions_history(tmp_path):
    with Home(tmp_path / "home", Settings(policies=[policy()])) as home:
        gate = Gate(home)
        ingest_rows(home, [look_up("quokka", user_id="kim"), look_up(session_id="s-2")])
        assert (
            gate.check(refund("quokka")).decision == gate.check(refund(session_id="s-2")).decision == "allow"
        )
        forget(home, KIM, author="ada")
        assert gate.check(refund(session_id="s-2")).decision == "allow"
        assert "quokka" not in repr(gate._history)
        assert gate.check(refund("quokka")).decision == "not_evaluated"


def test_the_record_holds_no_plain_hash_of_the_id(home, tmp_path):
    with Home(tmp_path / "another", Settings()) as another:
        for each in (home, another):
            each.append([action(user_id="kim")])
            forget(each, KIM, author="ada")
        [ours], [theirs] = (each.store.events(Erasure) for each in (home, another))
    assert (ours.author, ours.actions) == ("ada", 1)
    assert {ours.subject, *ours.names}.isdisjoint(theirs.names)
    with pytest.raises(Unknown):
        preview(home, Subject.of(session="kim"))


def test_a_session_in_another_letter_case_is_pointed_out(home, cli):
    home.append([action(session_id="Chat-1")])
    assert "letter case, and who stay: Chat-1." in cli("forget", "--session", "chat-1").err


@pytest.mark.parametrize(("flag", "name"), [("--session", "kim@example.com"), ("--user", "chat-1")])
def test_an_id_of_the_other_sort_is_not_called_forgotten(home, cli, flag, name):
    ids = {"user_id": "kim@example.com", "session_id": "chat-1"}
    ingest_rows(home, [shell("ls", **ids), *({key: value} for key, value in ids.items())])
    told = cli("forget", flag, name, "--yes")
    assert (told.status, "unless you forget it as a" in told.err) == (2, True)
    assert not home.store.count(Erasure)


def test_the_same_rows_in_a_table_bring_nothing_back(home, cli, jsonl, tmp_path):
    said = {"agent": "desk", "session_id": "s", "user_id": "kim", "input": {"text": "quokka"}}
    outcome = {"outcome_of": "s", "agent": "desk", "success": False, "comment": "quokka"}
    cli("ingest", jsonl([said | {"action_type": "user_message"}, said, outcome]))
    forget(home, KIM, author="ada")
    (table := tmp_path / "again.csv").write_text(
        "action_type,input.text,user_id,session_id,agent,outcome_of,success,comment\n"
        "user_message,quokka,kim,s,desk,,,\n,quokka,kim,s,desk,,,\n,,,,desk,s,FALSE,quokka\n"
    )
    assert "Left out 3 " in cli("ingest", str(table)).err
    assert traces(home, "quokka") == set()


@pytest.mark.parametrize("whose", [{"user_id": "kim"}, {"session_id": "s-1"}])
def test_a_bad_row_is_refused_if_it_is_from_before_the_erasure(home, whose):
    home.append([action(user_id="kim", agent="desk")])
    forget(home, KIM, author="ada")
    early = {"agent": "desk", "timestamp": "2020-01-01T00:00:00Z"}
    rows = [early | whose, early | whose | {"timestamp": "2999-01-01"}, early | whose | {"user_id": "lee"}]
    assert [ingest_rows(home, [row]).forgotten for row in rows] == [1, 0, 0]
