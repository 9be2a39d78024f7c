"""Finding in a store all that is one user's or one session's. Nothing is changed here."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import PurePath

from errata.forgetting.subject import SHORTEST_TELLING_ID, Subject, texts_in, values_under
from errata.schemas.clock import from_micros
from errata.schemas.events.actions import Action, Feedback, session_key
from errata.schemas.events.audit import SESSION, Precedent, Review, SessionVerdict
from errata.schemas.events.base import Event
from errata.schemas.events.delivery import DeadLetter, DeadLetterClosed
from errata.schemas.events.sessions import SessionJudgement, SessionOutcome, parent_of
from errata.schemas.progress import Progress, silent
from errata.streams.erased import Name, bytes_name, event_name, users_of
from errata.streams.ownership import Attributed, lasting_action_ids, owners, root_of
from errata.streams.retention import Removal
from errata.streams.store import Store

_QUOTED_CHARS = 40
_SHORTEST_QUOTE = 8
_REPORTED = ("Action", "Feedback", "SessionOutcome")
_OF_ACTION = "SELECT seq, kind FROM records INDEXED BY by_action WHERE action_id = ?"
_OF_SESSION = """SELECT seq, kind, event_id, action_id FROM records INDEXED BY by_session
    WHERE session_id = ? AND agent = ?"""
_WITH_SUBAGENTS = """SELECT DISTINCT agent, session_id FROM records INDEXED BY by_session
    WHERE session_id >= ?1 AND session_id < ?1 || '0' AND (session_id = ?1 OR session_id > ?1 || '/')"""
_SESSIONS = "SELECT DISTINCT agent, session_id FROM records WHERE kind = 'Action' AND session_id NOT NULL"

Session = tuple[str, str]
"""An agent, and a session's id."""


class Search:
    def __init__(self, store: Store, subject: Subject, progress: Progress = silent) -> None:
        self.store, self.subject = store, subject
        self.through_seq = store.last_seq()
        self.actions: set[str] = set()
        self.sessions: set[Session] = set()
        """Those that are wholly theirs."""
        self.shared: set[Session] = set()
        self.disputed: set[str] = set()
        """Other people's actions on which they gave feedback."""
        self.going: dict[int, str | None] = {}
        """The kind of each record that goes, by its `seq`."""
        self.mentions: dict[int, str] = {}
        """The same for each event with the id in any of its texts, whether it goes or not."""
        self.namesakes: Counter[str] = Counter()
        """Ids that differ only in letter case."""
        self._under_other_target: set[str] = set()
        self._attributed = Attributed(store, subject.name)
        self._names: set[Name] = set()
        self._named_in: set[tuple[str, str, tuple[str, ...]]] = set()
        self._feedback: list[tuple[int, Feedback]] = []
        self._unreadable: list[int] = []
        self._read_all(progress)
        self._find_sessions()
        self._find_pruned()
        self._take_stories()
        self._take_feedback()
        self._take_letters()

    @property
    def mistaken(self) -> int:
        """How many actions stay whose session has the id of this user, or whose user that of this session."""
        return len(self._under_other_target - self.actions)

    def take(self, seq: int, event: Event) -> None:
        self.going[seq] = type(event).__name__
        self._names.add(event_name(event))

    def removal(self) -> Removal:
        removal = Removal(by="forget")
        for seq in sorted(self.going):
            removal.add(seq, self.going[seq])
        return removal

    def names(self) -> Iterator[Name]:
        """Enough for `Erased` to know each record that goes."""
        yield from self._names
        yield from (("action", action_id) for action_id in self.actions)
        yield from (("shared session", session_key(*each)) for each in self.shared)
        if self.subject.target == "session":
            yield from (("session", session_key(*each)) for each in self.sessions)
        else:
            yield from (("own session", session_key(*each)) for each in self.sessions)
            yield self.subject.name

    def event_at(self, seq: int) -> Event:
        return self.store.codec.decode(next(self._values([seq]))[1])

    def first_appended(self) -> datetime | None:
        sql = "SELECT appended_ms FROM records WHERE seq = ?"
        rows = self.store.database.rows(sql, [min(self.going, default=0)])
        return from_micros(rows[0][0] * 1000) if rows else None

    def has_session(self, agent: str, session_id: str | None) -> bool:
        """Also one that was pruned."""
        subject = self.subject
        if subject.target == "user":
            keys = {session_key(agent, each) for each in (session_id, parent_of(session_id or ""))}
            was_theirs = any(("session", key) in self._attributed for key in keys)
            return was_theirs or (agent, session_id) in self.sessions or subject.is_in(session_id)
        return subject.agent in (None, agent) and f"{session_id or ''}/".startswith(f"{subject.id}/")

    def has_bytes(self, data: bytes, source: str = "") -> bool:
        """Of something that could not be read. What names only other users is never theirs."""
        text, subject = data.decode(errors="replace"), self.subject
        is_user = subject.target == "user"
        if is_user and subject.id in (users := values_under("user_id|user", text)):
            return True
        if is_user and users and values_under("user_id", text):
            return False
        if not self.actions.isdisjoint(values_under("action_id|feedback_on", text)):
            return True
        agents = values_under("agent", text)
        ids = {session_id for agent, session_id in self.sessions if not agents or agent in agents}
        if not is_user and (not agents or subject.agent in (None, *agents)):
            ids.add(subject.id)
        named = values_under("session_id|sessionId|outcome_of|end_of", text)
        if self.mistaken and not self.actions:  # then the id by itself stands for the other one
            return not ids.isdisjoint(named)
        if named:
            return not ids.isdisjoint(named) or (is_user and self._tells(text))
        words = {word for word in re.split(r"""[\s"',;|]+""", text) if len(word) >= SHORTEST_TELLING_ID}
        return self._tells(text) or not {subject.id, *ids}.isdisjoint([*words, PurePath(source).stem or None])

    def _tells(self, text: str) -> bool:
        """A short id counts only as a whole cell of a table's row."""
        if len(self.subject.id) >= SHORTEST_TELLING_ID:
            return self.subject.stands_in(text)
        return "{" not in text and self.subject.id in re.split(r'"?[,;\t\r\n]"?', text)

    def _read_all(self, progress: Progress) -> None:
        """A look at the bytes of a million actions takes seconds, so the log needs no index of users."""
        needle = self.subject.needle
        is_telling = len(self.subject.id) >= SHORTEST_TELLING_ID
        for rows in self.store.records():
            for seq, kind, value in rows:
                if kind is None:
                    self._unreadable += [seq] if value else []
                elif (is_telling or kind in _REPORTED) and needle in value.lower():
                    self._read(seq, self.store.codec.decode(value))
            progress("search", rows[-1][0], self.through_seq)

    def _read(self, seq: int, event: Event) -> None:
        subject = self.subject
        if subject.is_in(event):
            self.mentions[seq] = type(event).__name__
        users = users_of(event)
        sessions = {event.session_id or ""} if isinstance(event, Action) else set()
        own, other = (users, sessions) if subject.target == "user" else (sessions, users)
        self.namesakes.update(each for each in own - {subject.id} if each.casefold() == subject.id.casefold())
        if isinstance(event, Action) and subject.id in other:
            self._under_other_target.add(event.action_id)
        if subject.target != "user":
            return
        match event:
            case Action() if subject.id in users:
                self.actions.add(event.action_id)
                if event.session_id:
                    self._named_in.add(
                        (event.agent, event.session_id, ("subagent",) * ("subagent" in event.tags))
                    )
            case Feedback() if subject.id in users:
                self._feedback.append((seq, event))
            case SessionOutcome() if subject.id == event.author:
                self.take(seq, event)

    def _find_sessions(self) -> None:
        store, subject = self.store, self.subject
        if subject.target == "user":
            for agent, root in {(each[0], root_of(store, *each)) for each in self._named_in}:
                self._divide(agent, root, unnamed_too=False)
            return
        for agent, session_id in store.database.rows(_WITH_SUBAGENTS, [subject.id]):
            if subject.agent in (None, agent) and self._is_part_of_subject(agent, session_id):
                self.sessions.add((agent, session_id))

    def _is_part_of_subject(self, agent: str, session_id: str) -> bool:
        """`eu/17` is no part of a session `eu` that never was."""
        first = next(self.store.scan(Action, agent=agent, session_id=session_id), None)
        root = root_of(self.store, agent, session_id, first[1].tags if first else ())
        return len(root) <= len(self.subject.id)

    def _divide(self, agent: str, root: str, *, unnamed_too: bool) -> None:
        found = owners(self.store, agent, root)
        self.actions |= {
            x.action_id for x in found if self.subject.id in x.users or (unnamed_too and not x.users)
        }
        theirs = {(agent, each.session_id) for each in found if each.action_id in self.actions}
        others = {(agent, each.session_id) for each in found if each.action_id not in self.actions}
        if theirs:  # a subagent's work is judged under its parent's name
            theirs.add((agent, root))
            others |= {(agent, root)} if others else set()
        self.sessions |= theirs - others
        self.shared |= theirs & others

    def _find_pruned(self) -> None:
        store, attributed = self.store, self._attributed
        if not attributed:
            return
        self.actions |= {each for each in lasting_action_ids(store) if ("action", each) in attributed}
        for seq, precedent in store.scan(Precedent):
            if ("cause", precedent.cause or "") in attributed:
                self.take(seq, precedent)
                self.disputed.add(precedent.action_id)
        for agent, session_id in store.database.rows(_SESSIONS):
            if ("own session", session_key(agent, session_id)) in attributed:
                self._divide(agent, root_of(store, agent, session_id), unnamed_too=True)

    def _take_stories(self) -> None:
        rows = self.store.database.rows
        for agent, session_id in self.sessions:
            for seq, kind, event_id, action_id in rows(_OF_SESSION, [session_id, agent]):
                self.going[seq] = kind
                if kind == "Action":
                    self.actions.add(action_id)
                elif action_id not in self.actions:
                    self._names.add(("event", event_id))
        for action_id in self.actions:
            self.going.update(rows(_OF_ACTION, [action_id]))
        kinds: list[type[Event]] = [SessionJudgement, SessionVerdict, Review]
        for agent, session_id in self.shared:
            for seq, event in self.store.scan(*kinds, agent=agent, session_id=session_id):
                if self._may_quote_them(event):
                    self.take(seq, event)

    def _may_quote_them(self, of_shared_session: Event) -> bool:
        match of_shared_session:
            case SessionJudgement(last_action_id=last, findings=findings):
                return last in self.actions or any(self.actions.intersection(f.evidence) for f in findings)
            case Review(reason=reason):
                return reason == SESSION
        return True

    def _take_feedback(self) -> None:
        for seq, feedback in self._feedback:
            self._take_cause(seq, feedback)
            if feedback.action_id in self.actions:
                continue
            self.disputed.add(feedback.action_id)
            quote = (feedback.comment or "")[:_QUOTED_CHARS]
            causes = {feedback.id}
            later: Iterator[tuple[int, Event]] = self.store.scan(action_id=feedback.action_id, after_seq=seq)
            for later_seq, event in later:
                quotes = len(quote) >= _SHORTEST_QUOTE and any(quote in text for text in texts_in(event))
                is_made_from_it = quotes or not causes.isdisjoint([event.cause, vars(event).get("undoes")])
                if is_made_from_it and not isinstance(event, Action | Feedback):
                    self.take(later_seq, event)
                    causes.add(event.id)

    def _take_letters(self) -> None:
        store = self.store
        closings = {closed.cause: (seq, closed) for seq, closed in store.scan(DeadLetterClosed)}
        for seq, letter in store.scan(DeadLetter):
            closing = closings.get(letter.id)
            if (closing and closing[0] in self.going) or self.has_bytes(letter.payload, letter.source):
                self._take_cause(seq, letter)
                self._names.add(bytes_name(letter.payload))
                if closing:
                    self.take(*closing)
        for seq, value in self._values(self._unreadable):
            if self.has_bytes(value):
                self.going[seq] = None
                self._names.add(bytes_name(value))

    def _take_cause(self, seq: int, event: Event) -> None:
        self.take(seq, event)
        self._names.add(("cause", event.id))

    def _values(self, seqs: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        for seq in seqs:
            yield from self.store.database.rows("SELECT seq, value FROM records WHERE seq = ?", [seq])
