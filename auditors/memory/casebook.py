"""The bounded working set of past cases: one row for each distinct text of a task."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from errata.auditors.tasks import FIXED_TYPES, Classification, Task, infer, text_of
from errata.schemas.clock import to_micros
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import Precedent
from errata.schemas.settings.audit import AgentSettings, AuditSettings

ASSUMED_ACCURACY = 0.8
"""Of an agent that reports no confidence, until spot checks have measured it."""

_VOTE_POWER = 6  # steep, so that one sure answer outweighs many guesses
_VOTE_FADING = 0.9  # with each new answer to the same text, so that an agent may change its mind
_MAX_VOTED_LABELS = 8

_OF_TASK = "agent = ? AND action_type = ?"
_REMEMBER = """INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET
    label = excluded.label, confidence = excluded.confidence, by_person = excluded.by_person,
    action_id = excluded.action_id, time_us = excluded.time_us, votes = excluded.votes"""
# Each label keeps its newest cases, so that a common label can't crowd out a rare one.
_TRIM = f"""DELETE FROM cases WHERE rowid IN (
    SELECT rowid FROM (
        SELECT rowid, time_us, action_id,
            row_number() OVER (PARTITION BY label, by_person ORDER BY time_us DESC, action_id) AS place
        FROM cases WHERE {_OF_TASK})
    ORDER BY place, time_us DESC, action_id LIMIT -1 OFFSET ?)"""


class PastCase(NamedTuple):
    """A text, with the surest answer of the label that it was mostly given."""

    text: str
    label: str
    confidence: float
    by_person: bool
    action_id: str
    time_us: int
    votes: Mapping[str, float] = {}
    """By label, the weight of all the answers to this text. Once a person has answered, only people's."""
    vector: bytes | None = None


_SELECT = f"SELECT {', '.join(PastCase._fields)} FROM cases WHERE {_OF_TASK}"


class Labelled(NamedTuple):
    """An action that is a classification."""

    form: Classification
    input: Any
    label: str

    @property
    def text(self) -> str:
        return self.form.text_in(self.input)


class Casebook:
    def __init__(self, database: sqlite3.Connection, settings: AuditSettings) -> None:
        self._database = database
        self._settings = settings
        self._forms: dict[Task, Classification | None] = {}

    def form(self, task: Task) -> Classification | None:
        if task not in self._forms:
            row = self._database.execute(f"SELECT label_field FROM tasks WHERE {_OF_TASK}", task).fetchone()
            declared = self._declared(task).classifications.get(task.action_type)
            details = (declared.text_fields, declared.choices) if declared else ()
            self._forms[task] = Classification(row[0], *details) if row else None
        return self._forms[task]

    def classifiers(self) -> list[str]:
        """The agents that have a classification among their tasks."""
        return [agent for (agent,) in self._database.execute("SELECT DISTINCT agent FROM tasks ORDER BY 1")]

    def labelled(self, action: Action) -> Labelled | None:
        form = self.form(Task.of(action))
        label = form.label_in(action.output) if form else None
        return Labelled(form, action.input, label) if form and label else None

    def text(self, action: Action) -> str:
        """What an action is compared by."""
        labelled = self.labelled(action)
        return labelled.text if labelled else text_of([action.input, action.output])

    def is_untold(self, task: Task) -> bool:
        """Whether the task may yet prove to be a classification."""
        declared = self._declared(task).classifications
        may_be = declared.get(task.action_type, task.action_type not in FIXED_TYPES)
        return bool(may_be) and self.form(task) is None

    def infer(self, task: Task, outputs: Sequence[Any]) -> bool:
        """Take an untold task for a classification, if these outputs show it to be one."""
        form = infer(outputs, task.action_type, self._declared(task).classifications.get(task.action_type))
        if form:
            self._database.execute("INSERT INTO tasks VALUES (?, ?, ?)", (*task, form.label_field))
            self._database.execute(f"DELETE FROM cases WHERE {_OF_TASK}", task)  # these weren't labels
            self._forms[task] = form
        return form is not None

    def add_actions(self, task: Task, actions: Sequence[Action]) -> None:
        for action in actions:
            if case := self.labelled(action):
                time_us = to_micros(action.time)
                self._remember(
                    task,
                    PastCase(case.text, case.label, confidence_of(action), False, action.action_id, time_us),
                )
        if self.form(task):
            self._trim(task)

    def add_precedent(self, precedent: Precedent) -> None:
        task = Task(precedent.agent, precedent.action_type)
        if precedent.label is None:
            self._database.execute("DELETE FROM cases WHERE action_id = ?", [precedent.action_id])
        else:
            time_us = to_micros(precedent.time)
            self._remember(
                task, PastCase(precedent.text, precedent.label, 1.0, True, precedent.action_id, time_us)
            )

    def cases(self, task: Task) -> list[PastCase]:
        self._trim(task)
        return list(map(_read, self._database.execute(f"{_SELECT} ORDER BY time_us, action_id", task)))

    def labels(self, task: Task) -> list[str]:
        form = self.form(task)
        if form and form.choices:
            return sorted(set(form.choices))
        sql = f"SELECT DISTINCT label FROM cases WHERE {_OF_TASK} ORDER BY label"
        return [label for (label,) in self._database.execute(sql, task)]

    def unembedded(self, task: Task) -> list[str]:
        self._trim(task)
        sql = f"SELECT text FROM cases WHERE {_OF_TASK} AND vector IS NULL"
        return [text for (text,) in self._database.execute(sql, task)]

    def keep_vectors(self, vectors: Iterable[tuple[Task, str, bytes]]) -> None:
        with self._database:
            self._database.executemany(
                f"UPDATE cases SET vector = ? WHERE {_OF_TASK} AND text = ?",
                [(vector, *task, text) for task, text, vector in vectors],
            )

    def has(self, task: Task, text: str) -> bool:
        sql = f"SELECT 1 FROM cases WHERE {_OF_TASK} AND text = ?"
        return self._database.execute(sql, (*task, text)).fetchone() is not None

    def agents_cases(self) -> list[str]:
        """The ids of the actions whose text is here on no person's word."""
        return [id_ for (id_,) in self._database.execute("SELECT action_id FROM cases WHERE NOT by_person")]

    def forget(self, action_ids: Iterable[str]) -> None:
        with self._database:
            self._database.executemany(
                "DELETE FROM cases WHERE action_id = ?", [(id_,) for id_ in action_ids]
            )

    def _declared(self, task: Task) -> AgentSettings:
        return self._settings.agents.get(task.agent) or AgentSettings()

    def _remember(self, task: Task, answer: PastCase) -> None:
        row = self._database.execute(f"{_SELECT} AND text = ?", (*task, answer.text)).fetchone()
        *columns, votes, _ = _merged(_read(row) if row else answer, answer)
        self._database.execute(_REMEMBER, (*task, *columns, json.dumps(votes)))

    def _trim(self, task: Task) -> None:
        most = self._settings.memory.max_cases
        if self._database.execute(f"SELECT count(*) FROM cases WHERE {_OF_TASK}", task).fetchone()[0] > most:
            self._database.execute(_TRIM, (*task, most))


def confidence_of(action: Action) -> float:
    return ASSUMED_ACCURACY if action.confidence is None else action.confidence


def _read(row: Sequence[Any]) -> PastCase:
    case = PastCase._make(row)
    return case._replace(by_person=bool(case.by_person), votes=json.loads(row[-2]))


def _merged(known: PastCase, answer: PastCase) -> PastCase:
    """What is known of a text after one more answer to it. A person's word beats the agent's."""
    if known.by_person > answer.by_person:
        return known
    earlier = known.votes if known.by_person == answer.by_person else {}
    votes = {label: weight * _VOTE_FADING for label, weight in earlier.items()}
    if known.action_id == answer.action_id:  # decided anew
        votes.pop(known.label, None)
    votes[answer.label] = votes.get(answer.label, 0) + answer.confidence**_VOTE_POWER
    if answer.label == known.label:
        replaces = (answer.by_person, answer.confidence) >= (known.by_person, known.confidence)
    else:
        replaces = votes[answer.label] >= votes.get(known.label, 0)
    heaviest = sorted(votes.items(), key=lambda vote: -vote[1])[:_MAX_VOTED_LABELS]
    return (answer if replaces else known)._replace(votes=dict(heaviest))
