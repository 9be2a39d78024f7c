"""Holding the log against its seals. It only reads, and takes no lock.

A removal puts itself on record, then deletes, then drops the salts. So the check reads salts, then
records, then the record of removals, and never mistakes one that is under way for a loss.
"""

import os
import sqlite3
from collections import Counter

from errata.schemas.errors import Unavailable
from errata.schemas.progress import Progress, silent
from errata.streams.database import Damaged
from errata.streams.home import Home
from errata.streams.seals.broker import Broker
from errata.streams.seals.chain import NO_SALT, ORIGIN, Chain, Leaf, Link, Range, leaves_hash, ranges_hash
from errata.streams.seals.digests import Row, is_compacted, rows_between
from errata.streams.seals.report import MAX_LISTED, SealReport, named, when
from errata.streams.seals.seal import LAST_SEAL, Seal, last_seal
from errata.streams.seals.sealing import SEALED_TOPICS

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
_ABOUT = """SELECT CAST(printf('%s %s', kind, coalesce(action_id, event_id)) AS BLOB) FROM records
    WHERE topic = ? AND part = ? AND position = ?"""
_UNSEALED = """SELECT count(*), min(position) FILTER (WHERE seq <= ?4) FROM records INDEXED BY by_position
    WHERE topic = ?1 AND part = ?2 AND position >= ?3"""
# Checkpoints are not sealed, so nothing else may pose as one.
_OUTSIDE = """SELECT seq, CAST(printf('%s partition %s, offset %s', topic, part, position) AS BLOB) FROM (
        SELECT seq, topic, part, position FROM records INDEXED BY by_position
        LEFT JOIN ends USING (topic, part)
        WHERE next_position IS NULL OR position NOT BETWEEN 0 AND next_position - 1
            OR instr(?1, printf('"%s"', topic)) = 0 AND topic != 'checkpoints'
        UNION SELECT seq, topic, part, position FROM records INDEXED BY by_position
        WHERE topic = 'checkpoints' AND kind != 'Checkpoint') LIMIT ?2"""


def check(
    home: Home, seal: Seal | None = None, progress: Progress = silent, *, indexes: bool = False
) -> SealReport:
    """With `seal`, the chain must also reach it. Comparing SQLite's `indexes` too takes one long read."""
    report = SealReport()
    if home.on_kafka and os.access(home.store.database.path, os.W_OK):
        home.sync(progress)
    try:
        _Check(home, report).run(seal, progress)
        for (problem,) in home.store.database.rows("PRAGMA integrity_check(5)") if indexes else ():
            if problem != "ok":
                report.add_break(f"{home.store.database.path} is damaged: {problem}.")
    except Damaged as error:
        if home.on_kafka and str(home.store.database.path) in str(error):
            raise  # a mirror is only a cache
        report.add_break(str(error))
    except Unavailable as error:
        if not _is_a_misfit(error.__cause__):
            raise
        report.add_break(f"The tables of the log or of its seals were changed: {error.__cause__}.")
    return report


def _is_a_misfit(error: BaseException | None) -> bool:
    """A table or column that isn't there, or text that isn't text; and not a disk or a broker that fails."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
    return isinstance(error, sqlite3.OperationalError) and code == sqlite3.SQLITE_ERROR


class _Check:
    def __init__(self, home: Home, report: SealReport) -> None:
        self._home, self._report, self._chain = home, report, Chain(home)
        self._broker = Broker(home) if home.on_kafka else None
        self._last_read = ORIGIN
        self._link_breaks: list[str] = []
        self._removed_bits: Counter[int] = Counter()
        self._sealed_seq = 0
        self._sealed_ends: dict[tuple[str, int], int] = {}
        self._last_seqs: dict[tuple[str, int], int] = {}
        self._first_kept: dict[tuple[str, int], tuple[int, Leaf]] = {}

    def run(self, seal: Seal | None, progress: Progress) -> None:
        report, noted = self._report, last_seal(self._home)
        self._read_links()
        report.head = self._last_read
        if seal:
            self._reach(seal, "the seal that you gave", "")
        if noted and noted != seal:
            path = self._home.folder / LAST_SEAL
            cure = f" If you restored a backup or changed logs on purpose, delete {path}."
            self._reach(noted, "the last seal that was made here", cure)
        for text in self._link_breaks:
            report.add_break(text)
        for link in self._chain.links(after=report.anew.number if report.anew else 0):
            if link.number <= report.head.number:
                self._check_link(link, progress)
        self._check_the_rest()
        self._check_broker()

    def _read_links(self) -> None:
        """Those that have not been read yet."""
        for link in self._chain.links(after=self._last_read.number):
            expected, self._last_read = self._last_read.followed_by(link.body), link
            try:
                self._take_in(link, is_sound=link == expected)
            except _MALFORMED:
                self._link_breaks.append(f"The chain itself: link {link.number} makes no sense.")

    def _take_in(self, link: Link, *, is_sound: bool) -> None:
        report = self._report
        if not is_sound:
            problem = "was changed, or the one before it was changed or removed"
            self._link_breaks.append(f"The chain itself: {named(link)} {problem}.")
        elif "anew" in (facts := link.facts):
            report.anew, self._link_breaks = link, []
            self._removed_bits.clear()
        elif removed := facts.get("removed"):
            report.removed[removed["by"]] += removed["unsealed"]
            report.last_removed[removed["by"]] = link.time
            for range_id, bits in removed["ranges"].items():
                new_bits = int(bits, 16) & ~self._removed_bits[int(range_id)]  # a crash makes one repeat
                self._removed_bits[int(range_id)] |= new_bits
                report.removed[removed["by"]] += new_bits.bit_count()

    def _reach(self, seal: Seal, which: str, cure: str) -> None:
        head, anew = self._report.head, self._report.anew
        if seal.number > head.number:
            ends = f"It ends at {named(head)}" if head.number else "It has no seals"
            problem = f"{ends}, so it is an older copy, or was cut short."
        elif not seal.is_on(self._chain):
            problem = (
                "It has another there, so it was rewritten, restored and sealed again, or is another log."
            )
        elif anew and 0 < seal.number < anew.number:
            problem = f"The chain was begun anew on {when(anew.time)}, so older seals vouch for nothing."
        else:
            return
        what = f"{which}, number {seal.number} of {when(seal.time)}"
        self._report.add_break(f"The log doesn't reach {what}. {problem}{cure}")

    def _check_link(self, link: Link, progress: Progress) -> None:
        try:
            if not (sealed := link.facts.get("sealed")):
                return
            ranges, last_seq = self._chain.ranges_of(link), int(sealed["last_seq"])
            is_sound = ranges_hash(ranges) == sealed["hash"]
        except _MALFORMED:
            is_sound = False
        if not is_sound:
            self._report.add_break(f"The chain itself: the ranges of {named(link)} were changed or removed.")
            return
        for each in ranges:
            self._check_range(each, link)
            progress("check", self._report.intact, None)
        self._sealed_seq = max(self._sealed_seq, last_seq)

    def _check_range(self, sealed: Range, link: Link) -> None:
        where = sealed.topic, sealed.partition
        name = f"{sealed.topic} partition {sealed.partition}"
        if sealed.start != self._sealed_ends.get(where, 0):
            self._report.add_break(f"{name}: no sound seal covers the offsets just before {sealed.start}.")
        self._sealed_ends[where] = sealed.stop
        if len(sealed.gaps) % 8 or (
            sealed.digests and leaves_hash(sealed.gaps, sealed.digests) != sealed.hash
        ):
            span = f"offsets {sealed.start} to {sealed.stop - 1}"
            self._report.add_break(f"{name}, {span}: their digests were changed ({named(link)}).")
            return
        leaves = {leaf.position: leaf for leaf in sealed.leaves()}
        problems = {}
        for row in rows_between(self._home, *where, sealed.start, sealed.stop):
            if problem := self._problem(sealed, row, leaves.pop(row.position, None)):
                problems[row.position] = f"{self._about(sealed, row)} {problem}"
        for leaf in leaves.values():
            is_excused = self._is_on_record(sealed.id, leaf) or (
                self._broker and self._broker.explains_absence(sealed, leaf)
            )
            if not is_excused:
                problems[leaf.position] = "removed, and not by prune or forget, or changed before they did"
        if problems:
            self._report.add_records(name, problems, named(link))

    def _problem(self, sealed: Range, row: Row, leaf: Leaf | None) -> str | None:
        where = sealed.topic, sealed.partition
        if leaf is None or leaf.salt == NO_SALT:
            return None if self._broker and self._broker.holds(sealed, row) else "was put in afterwards"
        if row.digest(leaf.salt) != leaf.digest:
            return "is not what was sealed there"
        # A mirror's `seq` is not sealed, but must follow the offsets.
        seq_before = self._last_seqs.get(where, 0) if self._broker else self._sealed_seq
        self._last_seqs[where] = row.seq
        if row.seq <= seq_before:
            return "is out of order"
        self._report.intact += 1
        if self._broker and where not in self._first_kept and not self._removed_bits[sealed.id] & leaf.bit:
            self._first_kept[where] = sealed.id, leaf
        return None

    def _is_on_record(self, range_id: int, leaf: Leaf) -> bool:
        if not self._removed_bits[range_id] & leaf.bit:
            self._read_links()
        return bool(self._removed_bits[range_id] & leaf.bit)

    def _about(self, sealed: Range, row: Row) -> str:
        found = self._home.store.database.rows(_ABOUT, [sealed.topic, sealed.partition, row.position])
        text: str = found[0][0].decode(errors="replace").strip()[:120] if found else ""
        return f"seq {row.seq}, {text}," if text else f"seq {row.seq}"

    def _check_the_rest(self) -> None:
        """What no range covers must look as if it had been appended since."""
        store, report = self._home.store, self._report
        for topic in SEALED_TOPICS:
            for partition in store.ends(topic):
                where = topic.value, partition
                start = self._sealed_ends.get(where, 0)
                [(count, early)] = store.database.rows(_UNSEALED, [*where, start, self._sealed_seq])
                report.unsealed += count
                if early is not None:
                    place = f"{topic} partition {partition}, offset {early}"
                    report.add_break(f"{place}: no sound seal covers it, though it lies among sealed events.")
        topics = "".join(f'"{topic}"' for topic in SEALED_TOPICS)
        for seq, place in store.database.rows(_OUTSIDE, [topics, MAX_LISTED + 1]):
            report.add_break(f"{place.decode(errors='replace')}: seq {seq} is where the log puts no event.")

    def _check_broker(self) -> None:
        """Records can be deleted from the front of a partition, and the mirror would never tell."""
        for (topic, partition), (range_id, leaf) in self._first_kept.items():
            if self._broker and topic != "dead-letters" and not is_compacted(True, topic):
                first = self._broker.first_position(topic, partition)
                if first > leaf.position and not self._is_on_record(range_id, leaf):
                    self._report.add_break(
                        f"{topic} partition {partition}, offsets {leaf.position} to {first - 1}: "
                        "deleted on the broker, and not by prune or forget. The mirror still has them."
                    )
