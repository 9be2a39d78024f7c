"""Whose an action is. Producers often name the user only once in a session."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from errata.schemas.events.actions import Action, Feedback, session_key
from errata.schemas.events.audit import Precedent
from errata.schemas.events.base import derived_id
from errata.schemas.events.erasure import Attribution, Erasure
from errata.schemas.events.gate import Halt
from errata.schemas.events.lessons import Lesson
from errata.schemas.events.sessions import main_session, parent_of
from errata.streams.erased import Name, hashed, plain_id, users_of
from errata.streams.home import Home
from errata.streams.lookups import has_acted
from errata.streams.retention import Removal
from errata.streams.store import Store, in_batches

_PAIRS_AN_EVENT = 20_000
_LASTING = """SELECT DISTINCT action_id FROM records INDEXED BY by_position
    WHERE topic IN ('ledger', 'control') AND action_id NOT NULL"""


class Owned(NamedTuple):
    action_id: str
    session_id: str
    users: set[str]


def root_of(store: Store, agent: str, session_id: str, tags: Sequence[str] = ()) -> str:
    """The session whose work this is. As in the worker, an unmarked subagent is known by its parent."""
    root = main_session(agent, session_id, tags)
    while (parent := parent_of(root)) != root and has_acted(store, agent, parent):
        root = parent
    return root


def owners(store: Store, agent: str, root: str) -> list[Owned]:
    """Each action of a session and its subagents. One without a `user_id` is the last named user's."""
    actions = store.session(agent, root, Action, limit=sys.maxsize - 1) or ()
    facts = [(a.time, a.action_id, a.session_id or "", a.user_id, users_of(a)) for a in actions]
    facts.sort(key=lambda fact: fact[0])
    current = {session: {plain_id(user)} for _, _, session, user, _ in reversed(facts) if user}
    everyone = set().union(*current.values()) or set().union(*(named for *_, named in facts))
    sole = everyone if len(everyone) == 1 else set()
    found = []
    for _, action_id, session, user, named in facts:
        if user:
            current[session] = {plain_id(user)}
        found.append(Owned(action_id, session, named | current.get(session, current.get(root, sole))))
    return found


def log_key(store: Store) -> str:
    """One for the whole log, so that a reader hashes each id once, however many erasures there were."""
    earlier: list[Erasure | Attribution] = [*store.latest(Erasure), *store.latest(Attribution)]
    return earlier[0].key if earlier else os.urandom(16).hex()


def lasting_action_ids(store: Store) -> set[str]:
    """Those that an event of `ledger` or `control` is about. Such an event may outlive its action."""
    cited = (x.evidence + x.overturned + x.shadow_matches for _, x in store.scan(Lesson))
    return {action_id for (action_id,) in store.database.rows(_LASTING)}.union(*cited)


def note_owners(home: Home, removal: Removal, sessions: Iterable[tuple[str, str, str]]) -> None:
    """Before a prune: once the actions are gone, nothing else says whose a precedent or a summary is.

    `sessions` are the agent, the id and a user of each one that is summed up.
    """
    halted = {(halt.agent, halt.session_id) for halt in home.store.events(Halt)}
    lasting, passing = set(_outliving(home.store, removal)), set[tuple[Name, Name]]()
    for agent, session_id, user in sessions:
        pairs = lasting if (agent, session_id) in halted else passing
        pairs.add((("user", plain_id(user)), ("session", session_key(agent, session_id))))
    _attribute(home, lasting, is_lasting=True)
    _attribute(home, passing, is_lasting=False)


def _attribute(home: Home, pairs: Iterable[tuple[Name, Name]], *, is_lasting: bool) -> None:
    key, now = log_key(home.store), home.clock()
    hashes = sorted((hashed(key, owner), hashed(key, item)) for owner, item in pairs)
    for batch in in_batches(hashes, _PAIRS_AN_EVENT):
        owned = defaultdict(list)
        for owner, item in batch:
            owned[owner].append(item)
        event_id = derived_id("attribution", str(now.date()), *chain.from_iterable(batch))
        home.append([Attribution(id=event_id, time=now, key=key, owned=owned, is_lasting=is_lasting)])


class Attributed:
    """What prunes have noted as one user's or session's."""

    def __init__(self, store: Store, owner: Name) -> None:
        self._items: dict[str, set[str]] = defaultdict(set)
        for _, event in store.scan(Attribution):
            if items := event.owned.get(hashed(event.key, owner)):
                self._items[event.key].update(items)

    def __bool__(self) -> bool:
        return bool(self._items)

    def __contains__(self, name: Name) -> bool:
        return any(hashed(key, name) in items for key, items in self._items.items())


def _outliving(store: Store, removal: Removal) -> Iterator[tuple[Name, Name]]:
    lasting, going = lasting_action_ids(store), defaultdict(set)
    last_seqs: dict[tuple[str, str], int] = {}
    sql = "SELECT seq, action_id, agent, session_id FROM records NOT INDEXED WHERE kind = 'Action' AND "
    for seq, action_id, *of in (
        row for _, among in removal.pages() for row in store.database.rows(sql + among)
    ):
        agent, session_id = of
        last_seqs[agent, session_id] = max(seq, last_seqs.get((agent, session_id), 0))
        if action_id in lasting:
            going[agent, session_id].add(action_id)
    for (agent, session_id), seq in last_seqs.items():
        later = store.scan(Action, agent=agent, session_id=session_id, after_seq=seq)
        goes_on = bool(session_id) and any(later)
        if goes_on or (agent, session_id) in going:
            yield from _of_session(store, agent, session_id, going[agent, session_id], goes_on=goes_on)
    yield from _of_feedback(store, set().union(*going.values()))


def _of_session(
    store: Store, agent: str, session_id: str | None, action_ids: set[str], *, goes_on: bool
) -> Iterator[tuple[Name, Name]]:
    if not session_id:
        for action in filter(None, map(store.action, action_ids)):
            yield from ((("user", user), ("action", action.action_id)) for user in users_of(action))
        return
    root = root_of(store, agent, session_id)
    for action_id, session, users in owners(store, agent, root):
        if action_id in action_ids:
            yield from ((("user", user), ("action", action_id)) for user in users)
            yield from ((("session", each), ("action", action_id)) for each in (root, session))
        if goes_on and session == session_id:
            yield from ((("user", user), ("own session", session_key(agent, session))) for user in users)


def _of_feedback(store: Store, action_ids: Iterable[str]) -> Iterator[tuple[Name, Name]]:
    for action_id in action_ids:
        causes = {precedent.cause for precedent in store.events(Precedent, action_id=action_id)}
        for feedback in store.events(Feedback, action_id=action_id) if causes else ():
            if feedback.id in causes:
                yield from ((("user", user), ("cause", feedback.id)) for user in users_of(feedback))
