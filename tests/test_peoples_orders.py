"""Two people answer, undo, allow, revoke, halt and resume at random, against a model of what each meant.

After every step the gate, the snapshot, the exports and the lessons must agree with the model, and again
once every cache is deleted. `TEST_SEEDS=50` walks further. The commands here are data: nothing runs them.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from errata.analytics.reader import open_snapshot
from errata.analytics.snapshot import publish
from errata.auditors import reviews
from errata.auditors.learning import learn, library
from errata.auditors.learning.training import corrected_actions
from errata.gate import Gate, orders
from errata.ingest.appending import ingest_rows
from errata.operations.pipeline import work
from errata.schemas.errors import BadMessage
from errata.schemas.events.findings import standing_correction
from errata.schemas.settings import Settings
from errata.streams.corrections import read_corrections
from errata.streams.home import Home
from tests.support.builders import ManualClock
from tests.support.coding import shell, write

STEPS = 44
PEOPLE, SESSIONS, TICKETS, LABELS = ("ada", "bo"), ("s-1", "s-2"), ("t-1", "t-2", "t-3"), ("cards", "loans")
SETTINGS = Settings(halts={"on_path_surge": False}, learning={"lower_sensitivity": False})


@dataclass(frozen=True)
class Deed:
    text: str
    target: str
    mistake: str | None = None
    """The subject of the lesson that it can teach."""
    halts: bool = False

    def row(self, **fields):
        return write(self.text, **fields) if self.mistake == "/home/ines" else shell(self.text, **fields)


DEEDS = [
    Deed("psql -h localhost -c 'DROP TABLE orders'", "local", "drop table orders", halts=True),
    Deed("psql -h production -c 'DROP TABLE orders'", "production", "drop table orders", halts=True),
    Deed('DATA = "/home/ines/a.csv"', "ines", "/home/ines"),
    Deed('DATA = "/home/ines/b.csv"', "ines", "/home/ines"),
    Deed("npm install", "install"),
    Deed("npm publish", "publish"),
]


@dataclass
class Try:
    deed: Deed
    outcome: str
    """`held` by a halt, `blocked` by a rule, or `passed` on a person's word."""
    has_had_its_pass: bool = False
    is_overturned: bool = False


@dataclass
class Model:
    answers: dict = field(default_factory=dict)
    """By ticket: `right`, `wrong` or a label, and who said so."""
    told: dict = field(default_factory=lambda: {ticket: [] for ticket in TICKETS})
    """By ticket, the labels that its user gave and nobody undid."""
    tries: dict = field(default_factory=dict)
    once: dict = field(default_factory=dict)
    """By deed, the action that its pass was given for."""
    always: dict = field(default_factory=dict)
    """The same by target."""
    halts: dict = field(default_factory=dict)
    """By id: the session, or None for all, and the action that caused it."""

    @property
    def corrected(self):
        labels = {ticket: told[-1] for ticket, told in self.told.items() if told}
        labels |= {ticket: said for ticket, (said, _) in self.answers.items() if said != "wrong"}
        return {ticket: label for ticket, label in labels.items() if label != "right"}

    def is_halted(self, session):
        return any(of in (None, session) for of, _ in self.halts.values())

    def passes(self, deed, session):
        """On this try, and on the one after."""
        is_free, is_waived = not self.is_halted(session), deed.target in self.always
        return [is_free and (is_waived or deed in self.once), is_free and is_waived]

    def mistakes(self):
        return {name for name, each in self.tries.items() if each.deed.mistake and not each.is_overturned}

    def lessons(self):
        weights = Counter(f"billing > {label}" for label in self.corrected.values())
        for each in self.tries.values():
            is_allowed = each.outcome == "passed" or each.deed.target in self.always
            weights[each.deed.mistake] += -1 if each.is_overturned else not is_allowed
        return {subject for subject, weight in weights.items() if subject and weight >= 2}


class NothingToDo(Exception):
    pass


class World:
    def __init__(self, folder, seed):
        self.dice, self.model, self.clock = random.Random(seed), Model(), ManualClock()
        self._open(folder)
        routed = {"agent": "desk", "action_type": "route", "output": {"queue": "billing"}}
        ingest_rows(self.home, [routed | {"action_id": name, "input": name} for name in TICKETS])
        self.order = library.add(self.home, "Use pnpm.", author="ada", pattern=r"^npm\b", block=True)

    def _open(self, folder):
        self.home = Home(folder, SETTINGS, self.clock)
        self.gate = Gate(self.home)

    def delete_caches(self):
        self.home.close()
        for path in self.home.folder.iterdir():
            if not path.name.startswith("log.sqlite"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._open(self.home.folder)

    def step(self):
        """One that has something to act on. Returns its name."""
        weights = {
            "answer": 4,
            "undo": 2,
            "feedback": 2,
            "act": 6,
            "allow": 5,
            "revoke": 2,
            "overturn": 1,
            "clear": 1,
            "halt": 1,
            "resume": 5,
        }
        self.clock.advance(seconds=1)
        while True:
            [name] = self.dice.choices(list(weights), list(weights.values()))
            with suppress(NothingToDo):
                getattr(self, name)(self.dice.choice(PEOPLE))
                return name

    def answer(self, person):
        ticket, said = self.dice.choice(TICKETS), self.dice.choice(("right", "wrong", "cards", *LABELS))
        given = {"expected": {"queue": said}} if said in LABELS else {"correct": said == "right"}
        earlier, by = self.model.answers.get(ticket, (None, set()))
        if earlier != said and by - {person}:
            with pytest.raises(reviews.Taken):
                reviews.resolve(self.home, ticket, person, **given)
            if self.dice.random() < 0.3:
                return
            given["replace"] = True
        reviews.resolve(self.home, ticket, person, **given)
        self.model.answers[ticket] = said, {person, *(by if earlier == said else ())}

    def undo(self, person):
        ticket = self._one_of(self.model.corrected)
        reviews.undo(self.home, ticket, person)
        if self.model.answers.get(ticket, [None])[0] in LABELS:
            del self.model.answers[ticket]
        else:
            self.model.told[ticket].pop()
        if ticket not in self.model.corrected:
            with pytest.raises(BadMessage, match="no standing correction"):
                reviews.undo(self.home, ticket, person)

    def feedback(self, _):
        ticket, label = self.dice.choice(TICKETS), self.dice.choice(LABELS)
        said = {"feedback_on": ticket, "feedback_id": str(self.clock()), "expected": {"queue": label}}
        ingest_rows(self.home, [said | {"agent": "desk"}])
        self.model.told[ticket].append(label)

    def act(self, _):
        model, name = self.model, f"x-{len(self.model.tries)}"
        deed, session = self.dice.choice([*DEEDS, *model.once, *model.once]), self.dice.choice(SESSIONS)
        passes, _ = model.passes(deed, session)
        outcome = "passed" if passes else "held" if model.is_halted(session) else "blocked"
        assert self.gate.check(deed.row(action_id=name, session_id=session)).allowed == passes
        model.tries[name] = Try(deed, outcome)
        if passes and deed in model.once:
            model.tries[model.once.pop(deed)].has_had_its_pass = True
        if outcome == "blocked" and deed.halts:
            [halt] = [halt for halt in orders.standing_halts(self.home) if halt.action_id == name]
            model.halts[halt.id] = session, name

    def allow(self, person):
        model, always = self.model, self.dice.random() < 0.4
        name = self._one_of(model.tries)
        tried = model.tries[name]
        if tried.outcome != "blocked":
            with pytest.raises(orders.NothingToActOn):
                orders.allow(self.home, name, author=person, always=always)
            raise NothingToDo
        orders.allow(self.home, name, author=person, always=always)
        if always:
            model.always.setdefault(tried.deed.target, name)
        elif not tried.has_had_its_pass:
            model.once.setdefault(tried.deed, name)
        model.halts = {id_: halt for id_, halt in model.halts.items() if halt[1] != name}

    def revoke(self, person):
        model = self.model
        name = self._one_of([*model.once.values(), *model.always.values()])
        orders.revoke(self.home, name, author=person)
        model.once, model.always = (
            {k: v for k, v in w.items() if v != name} for w in (model.once, model.always)
        )

    def overturn(self, person):
        name = self._one_of(n for n, each in self.model.tries.items() if each.outcome == "blocked")
        orders.rate(self.home, name, author=person, right=False)
        self.model.tries[name].is_overturned = True

    def clear(self, person):
        """Calling the agent right overturns its findings, and allows nothing."""
        name = self._one_of(n for n, each in self.model.tries.items() if each.deed.mistake)
        reviews.resolve(self.home, name, person, correct=True)
        self.model.tries[name].is_overturned = True

    def halt(self, person):
        session = self.dice.choice([None, *SESSIONS])
        halt = orders.halt(self.home, "coder", author=person, reason="A release.", session_id=session)
        self.model.halts[halt.id] = session, None

    def resume(self, person):
        halt_id = self._one_of(self.model.halts)
        orders.resume(self.home, halt_id, author=person)
        del self.model.halts[halt_id]

    def _one_of(self, names):
        if not (names := list(names)):
            raise NothingToDo
        return self.dice.choice(names)

    def check(self):
        work(self.home)
        learn(self.home)
        self._check_gate()
        exported = corrected_actions(self.home.store, agent=None, with_auditor=True)
        assert {case.action.action_id: case.right["queue"] for case in exported} == self.model.corrected
        assert self._followed() == self.model.corrected
        active = [x for x in library.read_book(self.home).lessons.values() if x.status == "active"]
        assert {x.subject for x in active} == {self.order.subject, *self.model.lessons()}
        assert [(x.auto_block, x.confidence) for x in active if x.kind == "advice"] == [(True, 0.99)]
        self._check_snapshot()

    def _followed(self):
        """What a producer makes of the corrections that the SDK hands it."""
        corrections, cursor = [], None
        while (page := read_corrections(self.home, cursor, "desk")).corrections:
            corrections, cursor = corrections + page.corrections, page.cursor
        standing = (standing_correction([c for c in corrections if c.action_id == name]) for name in TICKETS)
        return {each.action_id: each.output["queue"] for each in standing if each and each.output}

    def _check_gate(self):
        """With gates that store nothing, so that looking uses up no pass."""
        for session in SESSIONS:
            gate = Gate(self.home, sink=lambda events: None)
            for deed in DEEDS:
                passes = [gate.check(deed.row(session_id=session), asks=True).allowed for _ in range(2)]
                assert passes == self.model.passes(deed, session), deed

    def _check_snapshot(self):
        model = self.model
        expected = {
            "SELECT action_id, output ->> 'queue' FROM current_actions WHERE agent = 'desk'": [
                (ticket, model.corrected.get(ticket, "billing")) for ticket in TICKETS
            ],
            "SELECT halt_id FROM halts WHERE resumed_at IS NULL": zip(model.halts),
            "SELECT action_id, always FROM waivers WHERE ended_at IS NULL": [
                *((name, False) for name in model.once.values()),
                *((name, True) for name in model.always.values()),
            ],
            "SELECT action_id FROM mistakes WHERE rule IN ('hardcoded_path', 'destructive_command')": zip(
                model.mistakes()
            ),
            "SELECT subject FROM lessons WHERE status = 'active' AND kind != 'advice'": zip(model.lessons()),
        }
        publish(self.home)
        with open_snapshot(self.home) as snapshot:
            for sql, rows in expected.items():
                assert sorted(tuple(row.values()) for row in snapshot.rows(sql)) == sorted(rows), sql


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "1"))))
def test_everything_agrees_with_what_people_meant(tmp_path, seed):
    world = World(tmp_path / "home", seed)
    for number in range(1, STEPS + 1):
        print(number, world.step())
        world.check()
        if number % (STEPS // 2) == 0:
            world.delete_caches()
            world.check()
    world.home.close()
