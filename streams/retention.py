"""Removing events from either log. What may go is decided elsewhere, once its summaries are written."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Literal

from errata.schemas.clock import to_micros
from errata.schemas.errors import Unavailable
from errata.schemas.events.actions import session_key
from errata.schemas.events.base import Topic, derived_id
from errata.schemas.events.delivery import Forget
from errata.schemas.progress import Progress, silent
from errata.streams.disk import is_tight
from errata.streams.home import Home
from errata.streams.seals.chain import Chain
from errata.streams.seals.removals import drop_salts, on_record
from errata.streams.store import Store

_PAGE_ROWS = 2000
_FEW_PAGES = 50
_SCAN_ROWS = 50_000
_ACTIONS_A_FORGET = 50_000
_COMPACTED = (Topic.LEDGER, Topic.CONTROL)
_TRIMMED = (Topic.ACTIONS, Topic.FINDINGS, Topic.CORRECTIONS, Topic.DEAD_LETTERS)

# An action goes with all that is about it, once none of its own events is recent. What is about no
# action here goes by its own age.
_EXPIRED_DETAIL = """
    SELECT seq, kind FROM records AS r NOT INDEXED
    WHERE seq > ?1 AND seq <= ?2 AND CASE
        WHEN topic = 'dead-letters' THEN appended_ms < ?4
        WHEN topic IN ('ledger', 'control') THEN length(value) = 0  -- a tombstone, mirrored from Kafka
        WHEN topic IN ('actions', 'findings', 'corrections') THEN ?3 > coalesce(
            (SELECT max(appended_ms) FROM records INDEXED BY by_action
                WHERE action_id = r.action_id AND kind = 'Action'),
            appended_ms)
    END"""


@dataclass
class Removal:
    """Records of the store that are to go, for whatever reason, at eight bytes each."""

    seqs: "array[int]" = field(default_factory=lambda: array("q"))
    kinds: Counter[str] = field(default_factory=Counter)
    by: Literal["prune", "forget"] = "prune"
    """The command that the chain of seals names for it."""

    def add(self, seq: int, kind: str | None) -> None:
        self.seqs.append(seq)
        self.kinds[kind or "other"] += 1

    def pages(self) -> Iterator[tuple[int, str]]:
        """For each page, how many records it ends after, and the SQL that picks its own."""
        for start in range(0, len(self.seqs), _PAGE_ROWS):
            page = self.seqs[start : start + _PAGE_ROWS]
            yield start + len(page), _among(page)


def expired_detail(store: Store, *, detail_before: datetime, dead_letters_before: datetime) -> Removal:
    """Both times are those of appending."""
    limits_ms = [to_micros(time) // 1000 for time in (detail_before, dead_letters_before)]
    removal, after = Removal(), 0
    # In pages, since one long read would keep SQLite from ever emptying its write-ahead log.
    page_end = "SELECT max(seq) FROM (SELECT seq FROM records WHERE seq > ? ORDER BY seq LIMIT ?)"
    while last := store.database.rows(page_end, [after, _SCAN_ROWS])[0][0]:
        for seq, kind in store.database.rows(_EXPIRED_DETAIL, [after, last, *limits_ms]):
            removal.add(seq, kind)
        after = last
    return removal


def remove(home: Home, removal: Removal, progress: Progress = silent) -> None:
    """Delete for good, in small steps, so that producers never wait long. Safe to repeat after a crash."""
    for event in _forgets(home, removal):  # first, since afterwards nothing says what went
        home.append([event])
    database, chain = home.store.database, Chain(home)
    with chain.writing():
        drop_salts(home, chain)
    for done, among in removal.pages():
        for topic in _COMPACTED if home.on_kafka else ():
            keys = f"SELECT part, key FROM records NOT INDEXED WHERE {among} AND topic = ? AND kind NOT NULL"
            home.kafka.forget(topic, database.rows(keys, [topic.value]))
        _delete(home, chain, removal, among)
        progress(removal.by, done, len(removal.seqs))
    if home.on_kafka:
        if removal.by == "forget":  # the salts must go from every corner of their own file
            chain.database.rewrite()
        chain.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        for topic in _TRIMMED:
            home.kafka.trim(topic, dict(_first_kept(home.store, topic)))


def _delete(home: Home, chain: Chain, removal: Removal, among: str) -> None:
    """On a full disk, as few at a time as there is room for. Each step makes room for the next."""
    database = home.store.database
    try:
        with on_record(home, chain, among, removal.by), database.transaction() as connection:
            connection.execute(f"DELETE FROM records WHERE {among}")
            connection.execute(
                "INSERT INTO meta VALUES ('removals', 1) ON CONFLICT DO UPDATE SET value = value + 1"
            )
    except Unavailable:
        seqs = [seq for (seq,) in database.rows(f"SELECT seq FROM records WHERE {among}")]
        if len(seqs) < 2 or not is_tight(home.folder):
            raise
        database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        for half in (seqs[: len(seqs) // 2], seqs[len(seqs) // 2 :]):
            _delete(home, chain, removal, _among(half))
    else:
        if is_tight(home.folder):
            give_back_space(home.store)


def _among(seqs: Sequence[int]) -> str:
    return f"seq IN ({','.join(map(str, seqs))})"


def removal_count(store: Store) -> int:
    """Grows whenever events are removed, so a cache can tell that it holds some that are gone."""
    return int(_only(store.database.rows("SELECT value FROM meta WHERE name = 'removals'"), 0))


def _forgets(home: Home, removal: Removal) -> Iterator[Forget]:
    """A session is named only if it wasn't since that action, so one that never ends is seldom reset."""
    store, hashed = home.store, Forget.hashed
    reset_at = {(each.partition, name): seq for seq, each in store.scan(Forget) for name in each.sessions}
    sql = """SELECT seq, part, action_id, agent, session_id FROM records NOT INDEXED
        WHERE kind IN ('Action', 'GateDecision') AND """
    rows = (row for _, among in removal.pages() for row in store.database.rows(sql + among))
    while batch := list(islice(rows, _ACTIONS_A_FORGET)):
        for partition in {row[1] for row in batch}:
            own = [(seq, id_, hashed(session_key(*of))) for seq, part, id_, *of in batch if part == partition]
            yield Forget(
                id=derived_id("forget", store.identity, store.last_seq(), partition),
                time=home.clock(),
                partition=partition,
                actions=sorted({hashed(id_) for _, id_, _ in own}),
                sessions=sorted({name for seq, _, name in own if seq > reset_at.get((partition, name), 0)}),
            )


def _first_kept(store: Store, topic: Topic) -> Iterator[tuple[int, int]]:
    """Kafka deletes only from the front, so it keeps all that follows the mirror's first record."""
    first = "SELECT position FROM records WHERE topic = ? AND part = ? ORDER BY position LIMIT 1"
    for partition, end in store.ends(topic).items():
        yield partition, _only(store.database.rows(first, [topic.value, partition]), end)


def give_back_space(store: Store) -> None:
    free_pages = None
    while free_pages != (free_pages := store.database.rows("PRAGMA freelist_count")[0][0]):
        if is_tight(store.database.path.parent):
            store.database.rows("PRAGMA wal_checkpoint(PASSIVE)")
            store.database.rows(f"PRAGMA incremental_vacuum({_FEW_PAGES})")
        else:
            store.database.rows(f"PRAGMA incremental_vacuum({_PAGE_ROWS})")
    store.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")  # or the deleted text would linger there


def _only(rows: Sequence[Sequence[int]], default: int) -> int:
    return rows[0][0] if rows else default
