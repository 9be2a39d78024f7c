"""What is new since the last audit: days with work to do, people's decisions, and the latest records."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from errata.auditors.dossier import Dossier, day_of, in_pages, load_dossier, pages_of
from errata.auditors.memory.casebook import Casebook
from errata.auditors.tasks import ENOUGH_TO_TELL, Task, text_of
from errata.auditors.trust.records import AGENT
from errata.schemas.events.actions import Action, Feedback
from errata.schemas.events.audit import AgentRecord, AuditRun, JudgeRecord, Precedent, Resolution
from errata.schemas.events.base import Event, derived_id
from errata.schemas.events.findings import Correction, Flag
from errata.schemas.jsons import merge_patch
from errata.streams.home import Home

_KINDS = (Action, Flag, Feedback, Resolution, Correction, Precedent, AuditRun, JudgeRecord, AgentRecord)
_PAGE_EVENTS = 5000
_MAX_EARLY = 200  # of one task: the actions that wait until it can be told what they are
_OF_TASK = "agent = ? AND action_type = ?"
_MAX_AWAITED = 10_000  # decisions whose action has not arrived
_TRIM_AWAITED = (
    "DELETE FROM decided WHERE rowid IN (SELECT rowid FROM decided ORDER BY 1 DESC LIMIT -1 OFFSET ?)"
)


class Backlog:
    def __init__(self, home: Home, database: sqlite3.Connection, casebook: Casebook) -> None:
        self._home = home
        self._database = database
        self._casebook = casebook
        self._heard: list[int] = []

    def catch_up(self) -> None:
        """Read what the store has gained. Each page commits together with the position after it."""
        (seq,) = self._database.execute("SELECT seq FROM state").fetchone()
        pages: Iterator[list[tuple[int, Event]]]
        pages = self._home.store.batches(*_KINDS, after_seq=seq, most=_PAGE_EVENTS)
        for page in pages:
            with self._database:
                self._take_actions([event for _, event in page if isinstance(event, Action)])
                for _, event in page:
                    self._take(event)
                self._database.execute("UPDATE state SET seq = ?", [page[-1][0]])

    def decided(self) -> Iterator[list[Dossier]]:
        """The actions that people have spoken on since the last audit, a page at a time."""
        rows = self._database.execute("SELECT rowid, action_id FROM decided ORDER BY rowid").fetchall()
        return in_pages(self._hear(row, action_id) for row, action_id in rows)

    def precedents(self, dossiers: Sequence[Dossier]) -> list[Precedent]:
        return [precedent for dossier in dossiers if (precedent := self._precedent(dossier))]

    def days(self, tiers: Sequence[int], tonight: date) -> list[date]:
        """Those that changed or have work left, and recent ones that a newly configured tier hasn't seen."""
        sql = "SELECT day, changed OR is_open FROM days ORDER BY day"
        oldest = tonight - timedelta(self._home.settings.audit.wait_nights)
        days = []
        for text, has_work in self._database.execute(sql).fetchall():
            day = date.fromisoformat(text)
            run = self.last_run(day) if tiers or has_work else None
            has_new_tier = run and run.night >= oldest and not set(tiers) <= set(run.tiers)
            if has_new_tier or (has_work and not (run and self._is_given_up(run))):
                days.append(day)
        return days

    def action_types(self, day: date) -> set[str]:
        sql = "SELECT action_type FROM types WHERE day = ?"
        return {action_type for (action_type,) in self._database.execute(sql, [str(day)])}

    def last_run(self, day: date) -> AuditRun | None:
        row = self._database.execute("SELECT run_id FROM days WHERE day = ?", [day.isoformat()]).fetchone()
        run = self._home.store.get(row[0]) if row and row[0] else None
        return run if isinstance(run, AuditRun) else None

    def record(self, task: Task, judge: str) -> JudgeRecord | AgentRecord | None:
        sql = "SELECT event_id FROM records WHERE agent = ? AND action_type = ? AND judge = ?"
        row = self._database.execute(sql, (*task, judge)).fetchone()
        record = self._home.store.get(row[0]) if row else None
        return record if isinstance(record, JudgeRecord | AgentRecord) else None

    def mark_done(self, days: Sequence[date]) -> None:
        """Mark these days and the decisions read as done, once all that follows from them is on the log."""
        with self._database as database:
            database.executemany("UPDATE days SET changed = 0 WHERE day = ?", [(str(day),) for day in days])
            database.executemany("DELETE FROM decided WHERE rowid = ?", [(row,) for row in self._heard])
            database.execute(_TRIM_AWAITED, [_MAX_AWAITED])

    def _hear(self, row: int, action_id: str) -> Dossier | None:
        if dossier := load_dossier(self._home.store, action_id):
            self._heard.append(row)
        return dossier

    def _is_given_up(self, run: AuditRun) -> bool:
        """Only a late action opens such a day again; a rebuilt cache must not."""
        settings = self._home.settings
        if run.nights <= settings.audit.wait_nights or not run.not_audited:
            return False
        return sum(map(len, pages_of(self._home.store, run.day, settings.timezone))) <= run.actions

    def _take_actions(self, actions: Sequence[Action]) -> None:
        by_task = defaultdict(list)
        for action in actions:
            by_task[Task.of(action)].append(action)
        for task, of_task in by_task.items():
            earlier = self._tell(task, of_task) if self._casebook.is_untold(task) else []
            self._casebook.add_actions(task, [*earlier, *of_task])
            for action in earlier:
                self._recall_decision(action.action_id)
            for day in {day_of(each.time, self._home.settings.timezone) for each in [*earlier, *of_task]}:
                self._mark_changed(day)
                self._database.execute("INSERT OR IGNORE INTO types VALUES (?, ?)", (str(day), task[1]))

    def _tell(self, task: Task, new: Sequence[Action]) -> list[Action]:
        """Find out whether a task is a classification. If it is, returns its actions that waited for that.

        A few new actions can't show that values recur, so they are taken together with the earlier ones.
        """
        sql = f"SELECT action_id FROM early WHERE {_OF_TASK} ORDER BY rowid"
        waiting = [action_id for (action_id,) in self._database.execute(sql, task)]
        new_ids = dict.fromkeys(action.action_id for action in new)
        earlier = [action_id for action_id in waiting if action_id not in new_ids]
        pools = len(new) < ENOUGH_TO_TELL and len(waiting) < _MAX_EARLY
        pooled = [action.output for action in self._actions(earlier if pools else [])]
        if self._casebook.infer(task, [*pooled, *(action.output for action in new)]):
            self._database.execute(f"DELETE FROM early WHERE {_OF_TASK}", task)
            return list(self._actions(earlier))
        if pools:
            rows = [(*task, action_id) for action_id in new_ids]
            self._database.executemany("INSERT OR IGNORE INTO early VALUES (?, ?, ?)", rows)
        return []

    def _actions(self, action_ids: Iterable[str]) -> Iterator[Action]:
        return filter(None, map(self._home.store.action, action_ids))

    def _take_precedent(self, precedent: Precedent) -> None:
        """One from before its task was known for a classification holds "right" or "wrong", not a label."""
        task, answer = Task(precedent.agent, precedent.action_type), precedent.label or ""
        is_stale = answer.partition(": ")[0] in ("right", "wrong") and self._casebook.form(task)
        if is_stale and answer not in self._casebook.labels(task):
            self._recall_decision(precedent.action_id)
        else:
            self._casebook.add_precedent(precedent)

    def _recall_decision(self, action_id: str) -> None:
        dossier = load_dossier(self._home.store, action_id)
        if dossier and (precedent := self._precedent(dossier)):
            self._casebook.add_precedent(precedent)

    def _take(self, event: Event) -> None:
        execute = self._database.execute
        match event:
            case Flag():  # the worker may be behind the audit
                if action := self._home.store.action(event.action_id):
                    self._mark_changed(day_of(action.time, self._home.settings.timezone))
            case Feedback() | Resolution() | Correction(corrected_by="human"):
                execute("INSERT OR REPLACE INTO decided (action_id) VALUES (?)", [event.action_id])
            case Precedent():
                self._take_precedent(event)
            case AuditRun():
                row = (str(event.day), event.id, bool(event.waiting or event.sessions_waiting))
                update = "ON CONFLICT DO UPDATE SET run_id = excluded.run_id, is_open = excluded.is_open"
                execute(f"INSERT INTO days VALUES (?, ?, 0, ?) {update}", row)
            case JudgeRecord() | AgentRecord():
                judge = event.judge if isinstance(event, JudgeRecord) else AGENT
                key = (event.agent, event.action_type, judge)
                execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", (*key, event.id))

    def _mark_changed(self, day: date) -> None:
        sql = "INSERT INTO days VALUES (?, NULL, 1, 0) ON CONFLICT DO UPDATE SET changed = 1"
        self._database.execute(sql, [str(day)])

    def _precedent(self, dossier: Dossier) -> Precedent | None:
        action, undo = dossier.action, dossier.last(Correction)
        cause = dossier.decision.source if dossier.decision else undo if undo and undo.undoes else None
        if cause is None:
            return None
        return Precedent(
            id=derived_id(cause.id, "precedent", len(dossier.undone_by_people())),
            time=action.time,
            origin=action.origin,
            cause=cause.id,
            action_id=action.action_id,
            agent=action.agent,
            action_type=action.action_type,
            text=self._casebook.text(action),
            label=self._settled_answer(dossier),
        )

    def _settled_answer(self, dossier: Dossier) -> str | None:
        decision, action = dossier.decision, dossier.action
        if decision is None:
            return None
        if form := self._casebook.form(Task.of(action)):
            if decision.correct:
                return form.label_in(action.output)
            return form.label_in(merge_patch(action.output, decision.expected))
        remarks = filter(None, [decision.expected and text_of(decision.expected), decision.source.comment])
        return ": ".join(["right" if decision.correct else "wrong", *remarks])[:500]
